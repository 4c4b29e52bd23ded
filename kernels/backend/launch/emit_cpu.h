/* The OpenMP loops behind launch.h. */
#ifndef SVX_KERNELS_BACKEND_LAUNCH_EMIT_CPU_H
#define SVX_KERNELS_BACKEND_LAUNCH_EMIT_CPU_H

#include "kernels/backend/launch/launch.h"

/* Items are dealt out in tiles whose bounds depend on their number alone, so that sums do not
 * depend on the thread count. */
enum { SVX_MAX_TILES = 1024, SVX_TILE_GRAIN = 1024 };

SVX_FN size_t svx_tile_size(size_t n)
{
    return SVX_TILE_GRAIN * (1 + n / ((size_t)SVX_TILE_GRAIN * SVX_MAX_TILES));
}

SVX_FN svx_sums svx_reduce_tiles(svx_operator op, const svx_sums *partial, size_t tiles)
{
    svx_sums sums = {{0}};
    for (size_t tile = 0; tile < tiles; tile++)
        for (int k = 0; k < 3; k++) sums.of[k] = svx_reduced(op, sums.of[k], partial[tile].of[k]);
    return sums;
}

/* Precedes a loop over `tiles` tiles. */
#define SVX_PARALLEL(ctx, tiles)                                                                   \
    SVX_PRAGMA(omp parallel for schedule(static) num_threads((ctx)->threads) if ((tiles) > 2))

/* Tuned sources include this header for the helpers above, where launch.h has left these empty. */
#undef SVX_EMIT_ITEMS
#undef SVX_EMIT_REDUCTION

#define SVX_EMIT_ITEMS(name, variants, awaits)                                                     \
    SVX_FN void svx_##name##_items(svx_##name##_args a, size_t begin, size_t end)                  \
    {                                                                                              \
        SVX_INDEPENDENT for (size_t i = begin; i < end; i++) svx_##name##_item(a, i);              \
    }                                                                                              \
    static void svx_##name##_tile(svx_##name##_args a, size_t begin, size_t end)                   \
    {                                                                                              \
        variants(svx_##name##_items(a, begin, end))                                                \
    }                                                                                              \
    void svx_##name##_cpu(svx_context *ctx, size_t n, svx_##name##_args a)                         \
    {                                                                                              \
        size_t size = svx_tile_size(n), tiles = svx_divide_up(n, size);                            \
        SVX_PARALLEL(ctx, tiles)                                                                   \
        for (size_t tile = 0; tile < tiles; tile++)                                                \
            svx_##name##_tile(a, (tile * size), svx_min_size(n, (tile + 1) * size));               \
    }

#define SVX_EMIT_REDUCTION(name, variants, op, in_openmp)                                          \
    SVX_FN svx_sums svx_##name##_items(svx_##name##_args a, size_t begin, size_t end)              \
    {                                                                                              \
        double first = 0, second = 0, third = 0;                                                   \
        for (; begin < end; begin += SVX_TILE_GRAIN) {                                             \
            size_t count = svx_min_size(SVX_TILE_GRAIN, end - begin);                              \
            double term[3][SVX_TILE_GRAIN];                                                        \
            SVX_INDEPENDENT for (size_t i = 0; i < count; i++)                                     \
            {                                                                                      \
                svx_sums terms = svx_##name##_item(a, begin + i);                                  \
                term[0][i] = terms.of[0], term[1][i] = terms.of[1], term[2][i] = terms.of[2];      \
            }                                                                                      \
            SVX_PRAGMA(omp simd reduction(in_openmp : first, second, third))                       \
            for (size_t i = 0; i < count; i++) {                                                   \
                first = svx_reduced(op, first, term[0][i]);                                        \
                second = svx_reduced(op, second, term[1][i]);                                      \
                third = svx_reduced(op, third, term[2][i]);                                        \
            }                                                                                      \
        }                                                                                          \
        return svx_terms(first, second, third);                                                    \
    }                                                                                              \
    static svx_sums svx_##name##_tile(svx_##name##_args a, size_t begin, size_t end)               \
    {                                                                                              \
        variants(return svx_##name##_items(a, begin, end))                                         \
    }                                                                                              \
    void svx_##name##_cpu(svx_context *ctx, size_t n, svx_##name##_args a)                         \
    {                                                                                              \
        size_t size = svx_tile_size(n), tiles = svx_divide_up(n, size);                            \
        svx_sums partial[SVX_MAX_TILES];                                                           \
        SVX_PARALLEL(ctx, tiles)                                                                   \
        for (size_t tile = 0; tile < tiles; tile++)                                                \
            partial[tile] =                                                                        \
                svx_##name##_tile(a, (tile * size), svx_min_size(n, (tile + 1) * size));           \
        *a.sums = svx_reduce_tiles(op, partial, tiles);                                            \
    }

#endif
