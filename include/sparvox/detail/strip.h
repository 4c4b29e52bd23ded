/* The CPU's reduction over one strip of segments. Not part of the API.
 *
 *     SVX_FN float flow_term(level a, size_t slot, float own)
 *     {
 *         return a.weight[slot] * (a.x[a.column[slot]] - own);
 *     }
 *     SVX_DEFINE_STRIP_SUM(strip_flow, float, level, flow_term)
 *     ...
 *     strip_flow(view, strip, a, a.x + 32 * strip, flow);
 *
 * The last two arguments are indexed by the row within the strip, and are touched only for rows
 * that exist: the value that `term` sees as `own` (NULL for zeros), and the results. */
#ifndef SVX_DETAIL_STRIP_H
#define SVX_DETAIL_STRIP_H

#include <string.h>

#include <sparvox/segments.h>

SVX_FN bool svx_is_in_rank_order(const uint8_t *ranks)
{
    uint8_t in_order[SVX_STRIP_ROWS];
    SVX_UNROLL for (int r = 0; r < SVX_STRIP_ROWS; r++) in_order[r] = (uint8_t)r;
    return memcmp(ranks, in_order, sizeof in_order) == 0;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): some arguments are types. */

/* A full column-major strip, in rank order: each column of a group is one vector loop. The arrays
 * are set by loops since gcc turns an initialiser into `rep stos`, which costs a fifth of a strip.
 * `ranks` is NULL if the rows are in that order already. */
#define SVX_DEFINE_FULL_STRIP(name, T, Arguments, identity, combine, term)                         \
    SVX_FN void name(svx_strip strip, const uint8_t *ranks, Arguments a, const T *own, T *out)     \
    {                                                                                              \
        _Alignas(32) T mine[SVX_STRIP_ROWS], result[SVX_STRIP_ROWS];                               \
        SVX_UNROLL for (int p = 0; p < SVX_STRIP_ROWS; p++) mine[p] = 0, result[p] = identity;     \
        if (own)                                                                                   \
            SVX_UNROLL for (int r = 0; r < SVX_STRIP_ROWS; r++) mine[ranks ? ranks[r] : r] =       \
                own[r];                                                                            \
        size_t slot = strip.start;                                                                 \
        SVX_UNROLL for (int g = 0; g < SVX_STRIP_GROUPS; g++)                                      \
        {                                                                                          \
            size_t height = (size_t)SVX_STRIP_ROWS >> g;                                           \
            for (; slot < strip.start + strip.end[g]; slot += height) {                            \
                SVX_PRAGMA(omp simd)                                                               \
                for (size_t p = 0; p < height; p++)                                                \
                    result[p] = combine(result[p], term(a, slot + p, mine[p]));                    \
            }                                                                                      \
        }                                                                                          \
        SVX_UNROLL for (int r = 0; r < SVX_STRIP_ROWS; r++) out[r] = result[ranks ? ranks[r] : r]; \
    }

/* One row of any layout. Both forms combine a row's terms from first to last. */
#define SVX_DEFINE_SINGLE_ROW(name, T, Arguments, identity, combine, term)                         \
    SVX_FN T name(svx_segment segment, Arguments a, T own)                                         \
    {                                                                                              \
        T result = identity;                                                                       \
        for (int g = 0; g < SVX_STRIP_GROUPS; g++) {                                               \
            svx_slot_run run = svx_segment_run(segment, g);                                        \
            for (size_t j = 0; j < run.count; j++)                                                 \
                result = combine(result, term(a, run.first + j * run.step, own));                  \
        }                                                                                          \
        return result;                                                                             \
    }

#define SVX_DEFINE_STRIP_REDUCE(name, T, Arguments, identity, combine, term)                       \
    SVX_DEFINE_FULL_STRIP(name##_full, T, Arguments, identity, combine, term)                      \
    SVX_DEFINE_SINGLE_ROW(name##_row, T, Arguments, identity, combine, term)                       \
    SVX_FN void name(svx_segments_view view, size_t strip, Arguments a, const T *own, T *out)      \
    {                                                                                              \
        size_t first = strip << view.strip_shift;                                                  \
        size_t rows = svx_min_size(view.rows - first, (size_t)1 << view.strip_shift);              \
        bool full = rows == SVX_STRIP_ROWS && view.order == SVX_COLUMN_MAJOR;                      \
        if (full && svx_is_in_rank_order(view.ranks + first))                                      \
            name##_full(view.strips[strip], NULL, a, own, out);                                    \
        else if (full)                                                                             \
            name##_full(view.strips[strip], view.ranks + first, a, own, out);                      \
        else                                                                                       \
            for (size_t r = 0; r < rows; r++)                                                      \
                out[r] = name##_row(svx_segments_row(view, first + r), a, own ? own[r] : 0);       \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

#define SVX_PLUS(a, b) ((a) + (b))
#define SVX_DEFINE_STRIP_SUM(name, T, Arguments, term)                                             \
    SVX_DEFINE_STRIP_REDUCE(name, T, Arguments, 0, SVX_PLUS, term)

#endif
