#include "kernels/grid/field/carry.h"

#include <string.h>

#include "kernels/backend/launch/emit_cpu.h"

SVX_FN void carry_block(const svx_carry *carry, size_t block, size_t bytes, const char *from,
                        char *to)
{
    for (size_t z = 0; z < SVX_BLOCK_WORDS; z++) {
        size_t word = block * SVX_BLOCK_WORDS + z;
        size_t source = (size_t)carry->sources[block] * SVX_BLOCK_WORDS + z;
        uint64_t is = carry->newer.masks[word], was = carry->older.masks[source];
        char *next = to + carry->newer.offsets[word] * bytes;
        if (is == was) {
            memcpy(next, from + carry->older.offsets[source] * bytes, svx_popcount(is) * bytes);
            continue;
        }
        for (; is; is &= is - 1, next += bytes) {
            int bit = svx_lowest_bit(is);
            size_t at =
                was >> bit & 1 ? svx_number_of(carry->older, source, bit) : carry->background;
            memcpy(next, from + at * bytes, bytes);
        }
    }
}

void svx_carry_values_cpu(svx_context *ctx, const svx_carry *carry, size_t bytes, const void *from,
                          void *to)
{
    SVX_PARALLEL(ctx, carry->blocks / SVX_BLOCK_WORDS)
    for (size_t block = 0; block < carry->blocks; block++) {
        /* With a constant size, each value's memcpy is one move. */
        if (bytes == 8) carry_block(carry, block, 8, from, to);
        if (bytes == 4) carry_block(carry, block, 4, from, to);
        if (bytes == 1) carry_block(carry, block, 1, from, to);
    }
}
