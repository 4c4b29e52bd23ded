/* A field's values as plain bits. */
#ifndef SVX_KERNELS_GRID_FIELD_VALUES_KERNELS_H
#define SVX_KERNELS_GRID_FIELD_VALUES_KERNELS_H

#include <sparvox/detail/mix.h>

#include "kernels/backend/device/bits_shared.h"
#include "kernels/backend/launch/launch.h"
#include "kernels/containers/sort/sort.h"
#include "kernels/grid/word_shared.h"

SVX_MAP(pair_numbers, const uint32_t *numbers; svx_pairs pairs;)
{
    a.pairs.keys[i] = a.numbers[i];
    a.pairs.items[i] = (uint32_t)i;
}

/* Per pair, sorted by voxel. All items for a voxel but the last are sent to `nowhere`. */
SVX_MAP(void_overwritten, size_t count; svx_pairs pairs; uint32_t nowhere; uint32_t * numbers;)
{
    if (i + 1 < a.count && a.pairs.keys[i + 1] == a.pairs.keys[i])
        a.numbers[a.pairs.items[i]] = a.nowhere;
}

SVX_MAP(store_numbered, size_t bytes; const uint32_t *numbers; uint32_t nowhere; const void *from;
        void *values;)
{
    uint32_t to = a.numbers[i];
    if (to != a.nowhere) svx_bits_store(a.bytes, a.values, to, svx_bits_load(a.bytes, a.from, i));
}

/* One step of SplitMix64. */
SVX_FN uint64_t svx_scramble(uint64_t bits)
{
    return svx_hash_mix(bits + 0x9e3779b97f4a7c15);
}

/* Per word: the sum of a hash of each voxel's place and value. Users keep these: never change it.
 */
SVX_MAP(hash_values, const uint64_t *keys; svx_numbering_view voxels; size_t bytes;
        const void *values; uint64_t * hashes;)
{
    uint64_t first = svx_scramble(a.keys[i / SVX_BLOCK_WORDS]) + i % SVX_BLOCK_WORDS * 64, sum = 0;
    size_t next = a.voxels.offsets[i];
    for (uint64_t rest = a.voxels.masks[i]; rest; rest &= rest - 1)
        sum += svx_scramble(svx_scramble(first + (uint64_t)svx_lowest_bit(rest)) ^
                            svx_bits_load(a.bytes, a.values, next++));
    a.hashes[i] = sum;
}

#endif
