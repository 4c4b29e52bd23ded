#include <string.h>

#include "kernels/backend/launch/emit_cpu.h"
#include "kernels/containers/sparse/plan_shared.h"

enum { TILE = 1 << 14 };

/* Between two changes that add or drop a key, records move as one stretch. */
static void move_tile(const svx_move *move, size_t column, size_t begin, size_t end)
{
    const svx_flush_plan *plan = &move->plan;
    size_t change = svx_plan_changes_before(plan, 0, plan->changes, begin);
    for (; begin < end; change++) {
        int32_t growth = svx_plan_growth(plan, change);
        size_t stop = change < plan->changes ? svx_min_size(end, plan->ranks[change]) : end;
        if (stop < end && svx_plan_growth(plan, change + 1) == growth) continue;
        memcpy(svx_sparse_cell(&move->to, column, begin),
               svx_sparse_cell(&move->from, column, begin - (size_t)growth),
               (stop - begin) * move->to.bytes[column]);
        begin = stop;
    }
}

svx_status svx_move_stored_cpu(svx_context *ctx, const svx_move *move)
{
    size_t tiles = svx_divide_up(move->rows, TILE);
    SVX_PARALLEL(ctx, tiles)
    for (size_t tile = 0; tile < tiles; tile++)
        for (size_t column = 0; column < move->columns; column++)
            move_tile(move, column, tile * TILE, svx_min_size(move->rows, (tile + 1) * TILE));
    return SVX_OK;
}
