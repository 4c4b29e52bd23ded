#include "src/grid/launch/links.h"

#include <sparvox/scan.h>

#include "kernels/grid/links/links_kernels.h"
#include "src/containers/offsets.h"
#include "src/grid/launch/wide_ghosts.h"

svx_ghost_set svx_ghosts_in(int reach)
{
    int radius = svx_radius_of(reach);
    if (radius > 1) return (SVX_NEAR_GHOSTS + 1) << (svx_is_star(reach) ? radius - 1 : 0);
    svx_ghost_set ghosts = 0;
    for (int line = 0; line < SVX_LINES; line++)
        if (svx_uses_line(reach, line))
            ghosts |= 1U << (SVX_LINES + 1 + line) | 1U << (SVX_LINES - 1 - line);
    return ghosts;
}

static svx_status refuse_size(svx_context *ctx)
{
    return svx_fail(ctx, SVX_ERR_LIMIT, "rank %d holds too many voxels; use twice as many ranks",
                    ctx->rank);
}

static svx_status start_links(svx_arena *arena, const svx_grid *grid, svx_grid_links **out)
{
    const svx_exchange *halo = &grid->voxels.halo;
    size_t batches = svx_divide_up(halo->owned, SVX_BATCH_ROWS);
    if (svx_exchange_size(halo) > UINT32_MAX - SVX_BATCH_ROWS) return refuse_size(grid->ctx);
    svx_grid_links *links = *out = SVX_NEW_HOST(arena, svx_grid_links, 1);
    uint32_t *words = SVX_NEW(arena, uint32_t, svx_divide_up(halo->owned, SVX_GROUP_ROWS));
    uint8_t *is_border = halo->ghosts ? SVX_NEW_ZEROS(arena, uint8_t, batches) : NULL;
    uint32_t *order = halo->ghosts ? SVX_NEW(arena, uint32_t, batches) : NULL;
    uint32_t *reached_by = SVX_NEW_ZEROS(arena, uint32_t, halo->ghosts);
    SVX_TRY(arena->status);
    SVX_LAUNCH(grid->ctx, find_group_words, svx_grid_owned_words(grid), grid->voxels.view.offsets,
               words);
    *links = (svx_grid_links){.view = {.rows = (uint32_t)halo->owned,
                                       .absent = (uint32_t)svx_exchange_size(halo),
                                       .words = words,
                                       .keys = grid->blocks.keys,
                                       .masks = grid->voxels.view.masks,
                                       .offsets = grid->voxels.view.offsets},
                              .reach = SVX_SELF,
                              .batches = batches,
                              .interior = batches,
                              .is_border = is_border,
                              .order = order,
                              .halo = *halo,
                              .first_ghost = halo->owned,
                              .reached_by = reached_by};
    return SVX_OK;
}

static svx_status add_line(svx_arena *arena, svx_line_draft draft, bool is_outer, svx_line *line)
{
    size_t groups = svx_divide_up(draft.links.rows, SVX_GROUP_ROWS), listed = 0;
    draft.codes = SVX_NEW(arena, uint16_t, groups * SVX_GROUP_ROWS);
    draft.counts = SVX_NEW(arena, uint32_t, groups + 1);
    SVX_TRY(arena->status);
    if (draft.is_wide)
        SVX_LAUNCH(arena->ctx, draft_wide_line, groups, draft);
    else
        SVX_LAUNCH(arena->ctx, draft_line, groups, draft);
    SVX_TRY(svx_counts_to_offsets(arena->ctx, groups, draft.counts, &listed));
    uint32_t *far = SVX_NEW(arena, uint32_t, listed);
    SVX_TRY(arena->status);
    SVX_LAUNCH(arena->ctx, close_lists, groups, draft.counts, draft.listed, far);
    *line = (svx_line){draft.codes, draft.counts, far, NULL};
    if (is_outer || arena->ctx->backend != SVX_BACKEND_CPU) return SVX_OK;

    uint16_t *seekers = SVX_NEW(arena, uint16_t, listed);
    SVX_TRY(arena->status);
    SVX_LAUNCH(arena->ctx, name_seekers, groups, *line, seekers);
    line->seekers = seekers;
    return SVX_OK;
}

/* Adds those lines of `links->reach` that it lacks. */
static svx_status add_lines(svx_arena *arena, const svx_grid *grid, svx_surroundings surroundings,
                            svx_grid_links *links)
{
    SVX_SCRATCH(scratch, grid->ctx);
    int reach = links->reach, radius = svx_radius_of(reach), edge = 2 * radius + 1;
    size_t groups = svx_divide_up(links->view.rows, SVX_GROUP_ROWS);
    svx_line_draft draft = {.links = links->view,
                            .near = surroundings,
                            .is_wide = radius > 1,
                            .listed = SVX_NEW(&scratch, uint32_t, groups * SVX_LIST_CAPACITY),
                            .is_border = links->is_border,
                            .reached_by = links->reached_by};
    SVX_TRY(scratch.status);
    svx_line outer[SVX_OUTER_LINES] = {{0}};
    for (int place = 0; place < edge * edge * edge; place++) {
        int dz = place / edge / edge - radius, dy = place / edge % edge - radius,
            dx = place % edge - radius, step = svx_step_in(reach, dz, dy, dx);
        if (!svx_reaches(reach, dz, dy, dx) || step <= 0) continue;
        int number = svx_line_of(step);
        svx_line *line =
            number < SVX_LINES ? &links->view.line[number] : &outer[number - SVX_LINES];
        draft.step[SVX_Z] = dz, draft.step[SVX_Y] = dy, draft.step[SVX_X] = dx;
        if (!line->codes) SVX_TRY(add_line(arena, draft, number >= SVX_LINES, line));
    }
    if (reach != SVX_BOX + SVX_WIDER) return SVX_OK;
    svx_line *on_backend = NULL;
    SVX_TRY(SVX_UPLOAD(arena, outer, SVX_OUTER_LINES, &on_backend));
    links->view.outer = on_backend;
    return SVX_OK;
}

static svx_status order_batches(svx_context *ctx, svx_grid_links *links)
{
    SVX_SCRATCH(scratch, ctx);
    size_t border = 0;
    uint8_t *is_interior = SVX_NEW(&scratch, uint8_t, links->batches);
    uint32_t *order = SVX_NEW(&scratch, uint32_t, links->batches);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, negate_flags, links->batches, links->is_border, is_interior);
    SVX_TRY(svx_compact_indices(ctx, links->batches, is_interior, order, &links->interior));
    SVX_TRY(svx_compact_indices(ctx, links->batches, links->is_border, order + links->interior,
                                &border));
    svx_copy_async(ctx, links->order, order, links->batches * sizeof *order);
    return SVX_OK;
}

/* The grid gets nothing until all has worked, so a failure leaves it as usable as it was. */
svx_status svx_links_require(svx_grid *grid, int reach)
{
    if (grid->links && grid->links->reach >= reach) return SVX_OK;
    SVX_SCRATCH(memory, grid->ctx);
    SVX_SCRATCH(scratch, grid->ctx);
    svx_grid_links *links = grid->links;
    if (!links) SVX_TRY(start_links(&memory, grid, &links));
    svx_grid_links wider = *links;
    wider.reach = reach;
    svx_surroundings surroundings = {.blocks = grid->blocks};
    if (reach > SVX_STAR)
        SVX_TRY(svx_grid_blocks_around(&scratch, grid, 0, grid->halo.owned, &surroundings.around));
    if (reach != SVX_SELF) {
        SVX_TRY(add_lines(&memory, grid, surroundings, &wider));
        if (wider.order) SVX_TRY(order_batches(grid->ctx, &wider));
    }
    svx_arena_absorb(&grid->memory, &memory);
    *links = wider;
    grid->links = links;
    return SVX_OK;
}

static svx_status build_wide(svx_arena *arena, const svx_grid *grid, int reach,
                             svx_grid_links *links)
{
    SVX_SCRATCH(scratch, grid->ctx);
    const svx_grid_links *near = grid->links;
    *links = (svx_grid_links){.next = near->next,
                              .view = near->view,
                              .reach = reach,
                              .batches = near->batches,
                              .interior = near->batches,
                              .first_ghost = (size_t)near->view.absent + 1};
    svx_surroundings surroundings;
    SVX_TRY(svx_wide_ghosts_find(arena, &scratch, grid, reach, &links->halo, &surroundings));
    if (links->first_ghost + links->halo.ghosts > UINT32_MAX - SVX_BATCH_ROWS)
        return refuse_size(grid->ctx);
    if (links->halo.ghosts > 0) {
        links->is_border = SVX_NEW_ZEROS(arena, uint8_t, links->batches);
        links->order = SVX_NEW(arena, uint32_t, links->batches);
        SVX_TRY(arena->status);
    }
    /* Without ghosts, any lines across faces that there are lead to the right rows already. */
    for (int line = 0; line < SVX_LINES; line++)
        if (links->halo.ghosts > 0 || !svx_uses_line(SVX_STAR, line))
            links->view.line[line] = (svx_line){0};
    SVX_TRY(add_lines(arena, grid, surroundings, links));
    return links->order ? order_batches(grid->ctx, links) : SVX_OK;
}

size_t svx_links_capacity(const svx_grid *grid)
{
    size_t capacity = svx_exchange_size(&grid->voxels.halo) + 1;
    for (const svx_grid_links *links = grid->links; links; links = links->next) {
        size_t needed = links->first_ghost + links->halo.ghosts;
        if (needed > capacity) capacity = needed;
    }
    return capacity;
}

svx_status svx_links_for(svx_grid *grid, int reach, svx_grid_links **out)
{
    bool is_wide = svx_radius_of(reach) > 1;
    SVX_TRY(svx_links_require(grid, is_wide ? SVX_SELF : reach));
    *out = grid->links;
    while (is_wide && *out && (*out)->reach != reach) *out = (*out)->next;
    if (*out) return SVX_OK;

    SVX_SCRATCH(memory, grid->ctx);
    svx_grid_links *links = SVX_NEW_HOST(&memory, svx_grid_links, 1);
    SVX_TRY(memory.status);
    SVX_TRY(svx_agree(grid->ctx, build_wide(&memory, grid, reach, links)));
    svx_arena_absorb(&grid->memory, &memory);
    *out = grid->links->next = links;
    return SVX_OK;
}
