/* A coarse level as the cycle sees it: its links in BiEllpack, and its red rows before its black.
 */
#ifndef SVX_KERNELS_SOLVERS_MULTIGRID_LEVEL_SHARED_H
#define SVX_KERNELS_SOLVERS_MULTIGRID_LEVEL_SHARED_H

#include <sparvox/segments.h>

#include "kernels/solvers/multigrid/cycle_shared.h"

typedef struct svx_level_view {
    svx_segments_view segments;
    uint32_t *column;
    float *weight, *shift, *inverse_diagonal;
    double *rhs;
    size_t reds;
} svx_level_view;

typedef enum svx_pass_kind {
    SVX_RELAX,    /* out = in after a Jacobi step */
    SVX_RESIDUAL, /* out = rhs - A in */
    SVX_MEASURE   /* out = A in, if given; sums = in . A in, in . rhs and earlier . A in */
} svx_pass_kind;

/* One pass over the matrix. It may work in place if no two of the rows that it reads are linked. */
typedef struct svx_level_pass {
    svx_level_view level;
    svx_pass_kind kind;
    size_t begin, end; /* the rows whose links are read */
    const double *in, *earlier;
    double *out;
    svx_sums *sums;
    svx_step_lengths *lengths; /* if given, it is improved by the sums */
} svx_level_pass;

SVX_DECLARE_TWINS(level_pass, svx_level_pass pass)

SVX_FN double svx_link_inflow(svx_level_pass pass, size_t slot, double own)
{
    return pass.level.weight[slot] * (pass.in[pass.level.column[slot]] - own);
}

SVX_FN bool svx_pass_reads(svx_level_pass pass, size_t strip)
{
    return strip * SVX_STRIP_ROWS < pass.end && (strip + 1) * SVX_STRIP_ROWS > pass.begin;
}

typedef struct svx_row_span {
    size_t first, count;
} svx_row_span;

/* The rows that a pass writes, from the start of a strip on. Outside its range those of a residual
 * are zero already. */
SVX_FN svx_row_span svx_pass_span(svx_level_pass pass)
{
    bool all = pass.kind == SVX_MEASURE || (pass.kind == SVX_RELAX && pass.in != pass.out);
    size_t first = all ? 0 : pass.begin - pass.begin % SVX_STRIP_ROWS;
    size_t end = all ? SIZE_MAX : svx_divide_up(pass.end, SVX_STRIP_ROWS) * SVX_STRIP_ROWS;
    svx_row_span span = {first, svx_min_size(end, pass.level.segments.rows) - first};
    return span;
}

SVX_FN void svx_finish_measuring(svx_level_pass pass)
{
    if (pass.lengths)
        *pass.lengths = svx_update_lengths(*pass.lengths, pass.earlier != NULL, *pass.sums);
}

typedef struct svx_row_state {
    double own, rhs, shift, inverse_diagonal;
} svx_row_state;

SVX_FN svx_row_state svx_row_state_of(svx_level_pass pass, size_t row)
{
    svx_row_state state = {pass.in[row], pass.level.rhs[row], pass.level.shift[row],
                           pass.level.inverse_diagonal[row]};
    return state;
}

/* Rows outside a pass's range count as solved already. */
SVX_FN double svx_pass_over(svx_pass_kind kind, svx_row_state state)
{
    return kind == SVX_RELAX ? state.own : kind == SVX_MEASURE ? state.rhs : 0;
}

/* What a pass makes of a row, given the flow into it through its links. */
SVX_FN double svx_pass_result(svx_level_pass pass, svx_pass_kind kind, size_t row,
                              svx_row_state state, double inflow)
{
    double outflow = state.shift * state.own - inflow, residual = state.rhs - outflow;
    double result = kind == SVX_MEASURE ? outflow : residual;
    if (kind == SVX_RELAX) result = state.own + residual * state.inverse_diagonal;
    bool inside = ((uint32_t)row - (uint32_t)pass.begin) < (uint32_t)(pass.end - pass.begin);
    return inside ? result : svx_pass_over(kind, state);
}

#endif
