/* A coarse level as the cycle sees it: in BiEllpack, with its red rows before its black ones. */
#ifndef SVX_KERNELS_SOLVERS_MULTIGRID_LEVEL_SHARED_H
#define SVX_KERNELS_SOLVERS_MULTIGRID_LEVEL_SHARED_H

#include <sparvox/segments.h>

#include "kernels/backend/split_shared.h"
#include "kernels/solvers/multigrid/cycle_shared.h"
#include "kernels/solvers/multigrid/graph_shared.h"

enum { SVX_LEVEL_TILE = 256 }; /* the rows that are interior or border together */

/* Up to so many rows, a GPU takes longer to start a kernel than to compute. */
enum { SVX_SMALL_LEVEL = 200000 };
/* A GPU loads a fixed number of slots for each strip, so the arrays have this many to spare. */
enum { SVX_SPARE_SLOTS = 320 };

typedef struct svx_level_view {
    svx_segments_view segments;
    uint32_t *column;
    svx_bfloat *weight, *shift;
    float *inverse_diagonal;
    void *rhs;
    size_t reds;
} svx_level_view;

typedef enum svx_pass_kind {
    SVX_RELAX,    /* out = in after a Jacobi step */
    SVX_RESIDUAL, /* out = rhs - A in */
    SVX_MULTIPLY  /* out = A in, if given; sums = in . A in, in . rhs and earlier . A in */
} svx_pass_kind;

/* One pass over the matrix. It may work in place if no two rows in its range are connected. */
typedef struct svx_level_pass {
    svx_level_view level;
    svx_pass_kind kind;
    svx_type type;       /* of all vectors */
    size_t begin, end;   /* its range: the rows whose entries are read */
    svx_tile_list tiles; /* if it has an order, only these are computed */
    const void *in, *earlier;
    void *out;
    svx_sums *sums;
    svx_step_lengths *lengths; /* if given, it is updated from the sums */
} svx_level_pass;

SVX_DECLARE_TWINS(level_pass, svx_level_pass pass)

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
    bool all = pass.kind == SVX_MULTIPLY || (pass.kind == SVX_RELAX && pass.in != pass.out);
    size_t first = all ? 0 : pass.begin - pass.begin % SVX_STRIP_ROWS;
    size_t end = all ? SIZE_MAX : svx_divide_up(pass.end, SVX_STRIP_ROWS) * SVX_STRIP_ROWS;
    svx_row_span span = {first, svx_min_size(end, pass.level.segments.rows) - first};
    return span;
}

/* A pass has an item for each row of its span, or else of its tiles. */
SVX_FN size_t svx_pass_items(svx_level_pass pass, svx_row_span span)
{
    return pass.tiles.order ? pass.tiles.count * SVX_LEVEL_TILE : span.count;
}

/* It may lie outside the span. */
SVX_FN size_t svx_item_row(svx_level_pass pass, svx_row_span span, size_t item)
{
    if (!pass.tiles.order) return span.first + item;
    return (size_t)pass.tiles.order[item / SVX_LEVEL_TILE] * SVX_LEVEL_TILE + item % SVX_LEVEL_TILE;
}

SVX_FN void svx_finish_multiply(svx_level_pass pass)
{
    if (pass.lengths)
        *pass.lengths = svx_update_lengths(*pass.lengths, pass.earlier != NULL, *pass.sums);
}

typedef struct svx_row_state {
    double own, rhs, shift, inverse_diagonal;
} svx_row_state;

SVX_FN svx_row_state svx_row_state_of(svx_level_pass pass, size_t row)
{
    svx_row_state state = {svx_value_load(pass.type, pass.in, row),
                           svx_value_load(pass.type, pass.level.rhs, row),
                           svx_float_of(pass.level.shift[row]), pass.level.inverse_diagonal[row]};
    return state;
}

/* What a row of SVX_MULTIPLY adds to the sums. */
SVX_FN svx_sums svx_product_terms(svx_level_pass pass, size_t row, double product)
{
    svx_row_state state = svx_row_state_of(pass, row);
    double earlier = svx_value_load(pass.type, pass.earlier ? pass.earlier : pass.in, row);
    return svx_terms(state.own * product, state.own * state.rhs, earlier * product);
}

/* Rows outside a pass's range count as solved already. */
SVX_FN double svx_pass_over(svx_pass_kind kind, svx_row_state state)
{
    return kind == SVX_RELAX ? state.own : kind == SVX_MULTIPLY ? state.rhs : 0;
}

/* A row's result, given the sum over its entries of weight times (neighbour - own). */
SVX_FN double svx_pass_result(svx_level_pass pass, size_t row, svx_row_state state, double inflow)
{
    double outflow = state.shift * state.own - inflow, residual = state.rhs - outflow;
    double result = pass.kind == SVX_MULTIPLY ? outflow : residual;
    if (pass.kind == SVX_RELAX) result = state.own + residual * state.inverse_diagonal;
    bool inside = ((uint32_t)row - (uint32_t)pass.begin) < (uint32_t)(pass.end - pass.begin);
    return inside ? result : svx_pass_over(pass.kind, state);
}

#endif
