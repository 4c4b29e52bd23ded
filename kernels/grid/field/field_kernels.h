/* Work on whole fields, whatever their type. */
#ifndef SVX_KERNELS_GRID_FIELD_FIELD_KERNELS_H
#define SVX_KERNELS_GRID_FIELD_FIELD_KERNELS_H

#include <math.h>

#include <sparvox/detail/block.h>

#include "kernels/backend/launch/launch.h"
#include "kernels/backend/value_shared.h"

SVX_MAP(fill_values, svx_type type; double value; void *values;)
{
    svx_value_store(a.type, a.values, i, a.value);
}

SVX_TOTAL(count_unknown_phases, const uint8_t *phase; size_t phases;)
{
    return svx_terms(a.phase[i] >= a.phases, 0, 0);
}

/* Per block: the sum of its values, or NaN if one is negative. */
SVX_MAP(add_weights, const uint32_t *offsets; svx_type type; const void *values; double *sums;)
{
    double sum = 0;
    for (size_t v = a.offsets[i * SVX_BLOCK_WORDS]; v < a.offsets[(i + 1) * SVX_BLOCK_WORDS]; v++) {
        double weight = svx_value_load(a.type, a.values, v);
        sum += weight < 0 ? NAN : weight;
    }
    a.sums[i] = sum;
}

/* Whole numbers add up the same on any partition. The heaviest block gets 2^30. */
SVX_MAP(round_weights, const double *sums; double most; int64_t * weights;)
{
    a.weights[i] = a.sums[i] > 0 ? (int64_t)ceil(a.sums[i] / a.most * 0x1p30) : 0;
}

#endif
