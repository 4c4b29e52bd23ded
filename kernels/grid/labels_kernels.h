/* Numbering the connected components, and writing those numbers to their voxels. */
#ifndef SVX_KERNELS_LABELS_KERNELS_H
#define SVX_KERNELS_LABELS_KERNELS_H

#include "kernels/backend/launch/launch.h"
#include "kernels/grid/field/value_shared.h"
#include "kernels/grid/word_shared.h"

/* Per owned piece. Only a component's first piece has its size. */
SVX_MAP(mark_first_pieces, const uint64_t *sizes; uint32_t * is_first;)
{
    a.is_first[i] = a.sizes[i] > 0;
}

SVX_MAP(label_first_pieces, const uint32_t *offsets; uint64_t first_label; uint64_t * labels;)
{
    a.labels[i] = a.offsets[i + 1] > a.offsets[i] ? a.first_label + a.offsets[i] : 0;
}

/* Per owned word. */
SVX_MAP(write_labels, svx_numbering_view voxels; const uint32_t *first, *root;
        const uint64_t *pieces, *labels; svx_type type; void *values;)
{
    size_t block = i / SVX_BLOCK_WORDS, z = i % SVX_BLOCK_WORDS;
    for (size_t piece = a.first[block]; piece < a.first[block + 1]; piece++)
        for (uint64_t rest = a.pieces[piece * SVX_BLOCK_WORDS + z]; rest; rest &= rest - 1)
            svx_value_store(a.type, a.values, svx_number_of(a.voxels, i, svx_lowest_bit(rest)),
                            (double)a.labels[a.root[piece]]);
}

#endif
