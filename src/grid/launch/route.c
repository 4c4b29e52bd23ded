#include "src/grid/launch/route.h"

#include <string.h>

#include "kernels/backend/plan_kernels.h"
#include "src/containers/offsets.h"

struct svx_route {
    svx_route *next;
    size_t count, width;
    svx_ghost_set *wanted; /* in host memory */

    svx_exchange plan; /* of `packed`, whose own items are those to send */
    char *packed;
    svx_route_entry *sent, *received;
    svx_route_field *fields;
};

/* Lists the entries of one direction. `list` lacks only its offsets and entries. */
static svx_status list_entries(svx_arena *arena, svx_arena *scratch, size_t voxels,
                               svx_list_route_entries_args *list)
{
    svx_context *ctx = arena->ctx;
    size_t count = 0;
    list->offsets = SVX_NEW(scratch, uint32_t, voxels + 1);
    SVX_TRY(scratch->status);
    SVX_TWIN(ctx, svx_list_route_entries)(ctx, voxels, *list);
    SVX_TRY(svx_counts_to_offsets(ctx, voxels, list->offsets, &count));
    list->entries = SVX_NEW(arena, svx_route_entry, count);
    SVX_TRY(arena->status);
    SVX_TWIN(ctx, svx_list_route_entries)(ctx, voxels, *list);
    return SVX_OK;
}

static svx_status build(svx_arena *arena, const svx_grid_links *links, svx_route *route)
{
    svx_context *ctx = arena->ctx;
    SVX_SCRATCH(scratch, ctx);
    const svx_exchange *halo = &links->halo;
    uint32_t *wanted = NULL;
    uint32_t *reached_there = links->reached_by ? SVX_NEW(&scratch, uint32_t, halo->sent) : NULL;
    SVX_TRY(SVX_UPLOAD(&scratch, route->wanted, route->count, &wanted));
    if (links->reached_by) {
        SVX_TRY(svx_agree(ctx, SVX_OK));
        svx_exchange_return_packed(halo, sizeof *reached_there, links->reached_by, reached_there);
    }
    svx_list_route_entries_args out = {halo->sent_index, 0, reached_there, route->count,
                                       .wanted = wanted};
    svx_list_route_entries_args in = {NULL, links->first_ghost, links->reached_by, route->count,
                                      .wanted = wanted};
    SVX_TRY(list_entries(arena, &scratch, halo->sent, &out));
    SVX_TRY(list_entries(arena, &scratch, halo->ghosts, &in));
    route->sent = out.entries;
    route->received = in.entries;

    svx_exchange *plan = &route->plan;
    *plan = svx_exchange_whole(ctx, 0);
    SVX_TRY(svx_exchange_subdivide(arena, halo, 1, in.offsets, out.offsets, route->width, plan));
    plan->owned = plan->sent;
    SVX_LAUNCH(ctx, shift_indices, plan->sent, NULL, 0, plan->sent_index);
    route->packed = svx_take_zeros(arena, svx_exchange_size(plan), route->width);
    route->fields = SVX_NEW(arena, svx_route_field, route->count);
    return arena->status;
}

svx_status svx_route_for(svx_grid *grid, svx_grid_links *links, size_t count,
                         const svx_ghost_set *wanted, size_t width, const svx_route **out)
{
    for (*out = links->routes; *out; *out = (*out)->next)
        if ((*out)->count == count && (*out)->width == width &&
            memcmp((*out)->wanted, wanted, count * sizeof *wanted) == 0)
            return SVX_OK;

    SVX_SCRATCH(memory, grid->ctx);
    svx_route *route = SVX_NEW_HOST(&memory, svx_route, 1);
    svx_ghost_set *kept = SVX_NEW_HOST(&memory, svx_ghost_set, count);
    SVX_TRY(memory.status);
    *route = (svx_route){links->routes, count, width,
                         .wanted = memcpy(kept, wanted, count * sizeof *kept)};
    SVX_TRY(svx_agree(grid->ctx, build(&memory, links, route)));
    svx_arena_absorb(&grid->memory, &memory);
    *out = links->routes = route;
    return SVX_OK;
}

void svx_route_send(const svx_route *route, const svx_route_field *fields)
{
    const svx_exchange *plan = &route->plan;
    svx_copy_async(plan->ctx, route->fields, fields, route->count * sizeof *fields);
    SVX_LAUNCH(plan->ctx, move_entries, plan->sent, route->sent, route->fields, false, route->width,
               route->packed);
    svx_exchange_queue(plan, route->width, route->packed);
}

void svx_route_receive(const svx_route *route)
{
    const svx_exchange *plan = &route->plan;
    svx_exchange_end(plan, route->width, route->packed);
    SVX_LAUNCH(plan->ctx, move_entries, plan->ghosts, route->received, route->fields, true,
               route->width, route->packed + plan->owned * route->width);
}
