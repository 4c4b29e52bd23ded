/* Building the hierarchy of levels. */
#include "src/solvers/multigrid/multigrid.h"

#include <math.h>

#include "core/timers.h"
#include "kernels/backend/exchange_kernels.h"
#include "kernels/backend/plan_kernels.h"
#include "kernels/solvers/dense/dense_shared.h"
#include "kernels/solvers/multigrid/level_kernels.h"
#include "mpi/overlap.h"
#include "src/containers/offsets.h"

/* Once a level is visited this often in a cycle, only every other level doubles the visits. More
 * would save no iteration, and on a distributed level each one waits for the network. */
enum { MANY_VISITS = 16 };
/* A level that is visited this often takes steps of length 1, which need no dot products. */
enum { VISITS_WITHOUT_DOTS = 4 };
enum { FEWEST_DIRECT_ROWS = 64, MOST_DIRECT_ROWS = 2560 };

/* The most rows of the coarsest level. Inverting takes rows^3 operations: a few for each voxel on
 * the CPU. A GPU does a thousand for each faster than it could launch further levels. */
static size_t direct_rows(const svx_context *ctx, int64_t voxels)
{
    double rows = (ctx->backend == SVX_BACKEND_CUDA ? 10 : 2) * cbrt((double)voxels);
    return (size_t)fmin(fmax(rows, FEWEST_DIRECT_ROWS), MOST_DIRECT_ROWS);
}

static svx_status order_rows(svx_arena *scratch, const svx_graph *graph, svx_level *level,
                             uint32_t **is_red)
{
    svx_context *ctx = scratch->ctx;
    size_t rows = graph->halo.owned, size = svx_exchange_size(&graph->halo);
    uint32_t *lengths = SVX_NEW(scratch, uint32_t, rows);
    *is_red = SVX_NEW(scratch, uint32_t, size);
    SVX_TRY(scratch->status);
    level->place = SVX_NEW(&level->memory, uint32_t, size + 1);
    SVX_TRY(level->memory.status);

    SVX_LAUNCH(ctx, mark_reds, rows, graph->csr.cell, *is_red, level->place);
    if (!level->hybrid) SVX_TRY(svx_exchange_fill(&graph->halo, sizeof **is_red, *is_red));
    SVX_TRY(svx_counts_to_offsets(ctx, rows, level->place, &level->view.reds));
    SVX_LAUNCH(ctx, place_rows, rows, graph->csr, *is_red, level->view.reds, level->place, lengths);
    size_t both = level->view.reds - level->view.reds % SVX_STRIP_ROWS;
    SVX_LAUNCH(ctx, even_out_lengths, 1, svx_min_size(rows - both, SVX_STRIP_ROWS), lengths + both);
    SVX_TRY(svx_segments_create(ctx, rows, lengths, NULL, &level->segments));
    level->view.segments = svx_segments_get_view(level->segments);
    uint8_t *ranks = (uint8_t *)level->view.segments.ranks; /* no one else has these segments */
    SVX_LAUNCH(ctx, sort_strips, rows, ranks, level->place);
    SVX_LAUNCH(ctx, reset_ranks, rows, ranks);
    SVX_LAUNCH(ctx, shift_indices, graph->halo.ghosts, NULL, rows, level->place + rows);
    return svx_exchange_copy(&level->memory, &graph->halo, level->place, &level->halo);
}

static svx_status split_tiles(uint32_t *is_border, svx_level *level)
{
    uint32_t before = 0;
    SVX_TRY(svx_split_create(&level->memory, svx_divide_up(level->halo.owned, SVX_LEVEL_TILE),
                             is_border, &level->split));
    SVX_TRY(svx_copy(level->memory.ctx, &before, is_border + level->view.reds / SVX_LEVEL_TILE,
                     sizeof before));
    level->red_border = before;
    return SVX_OK;
}

static svx_status store_matrix(const svx_graph *graph, svx_level *level)
{
    svx_context *ctx = level->memory.ctx;
    SVX_SCRATCH(scratch, ctx);
    uint32_t *is_red = NULL, *mixed = SVX_NEW_ZEROS(&scratch, uint32_t, 1), any_mixed = 0;
    /* Not the first level, the largest: being mixed would add half to its arithmetic. */
    level->hybrid = svx_exchange_is_spread(&graph->halo) && level->depth > 1;
    SVX_TRY(order_rows(&scratch, graph, level, &is_red));

    size_t rows = graph->halo.owned, slots = svx_segments_slots(level->segments);
    svx_level_view *view = &level->view;
    view->column = SVX_NEW(&level->memory, uint32_t, slots + SVX_SPARE_SLOTS);
    view->weight = SVX_NEW(&level->memory, svx_bfloat, slots + SVX_SPARE_SLOTS);
    view->shift = SVX_NEW(&level->memory, svx_bfloat, rows);
    view->inverse_diagonal = SVX_NEW(&level->memory, float, rows);
    SVX_TRY(level->memory.status);
    uint32_t *is_border = svx_overlap_is_worthwhile(&level->halo)
                              ? SVX_NEW_ZEROS(&scratch, uint32_t, rows / SVX_LEVEL_TILE + 2)
                              : NULL;
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, fill_level, rows, graph->csr, level->place, is_red,
               level->hybrid ? rows : SIZE_MAX, *view, mixed, is_border);
    SVX_TRY(svx_copy(ctx, &any_mixed, mixed, sizeof any_mixed));
    level->mixed = any_mixed != 0 || level->hybrid;
    return is_border ? split_tiles(is_border, level) : SVX_OK;
}

static svx_status invert(const svx_graph *graph, svx_level *level)
{
    svx_context *ctx = level->memory.ctx;
    size_t rows = graph->halo.owned, entries = rows * rows, index = 0;
    double *matrix[] = {SVX_NEW_ZEROS(&level->memory, double, entries),
                        SVX_NEW(&level->memory, double, entries)};
    level->place = SVX_NEW(&level->memory, uint32_t, rows);
    level->halo = svx_exchange_whole(ctx, rows);
    SVX_TRY(level->memory.status);
    SVX_LAUNCH(ctx, fill_dense, rows, graph->csr, rows, level->place, matrix[0]);
    for (size_t first = 0; first < rows; first += SVX_PIVOTS_AT_ONCE, index = !index)
        SVX_TWIN(ctx, svx_dense_pivots)(ctx, rows, first, matrix[index], matrix[!index]);
    level->inverse = matrix[index];
    svx_arena_drop(&level->memory, matrix[!index]);
    return SVX_OK;
}

static svx_status add_level(svx_context *ctx, int depth, svx_level **link)
{
    svx_arena memory = svx_arena_on(ctx);
    *link = SVX_NEW_HOST(&memory, svx_level, 1);
    SVX_TRY(memory.status);
    **link = (svx_level){.memory = memory, .depth = depth};
    return SVX_OK;
}

/* Unless a level is mixed, its black rows have no residual to restrict, and their next half-sweep
 * overwrites any correction. So the `aggregates` of such a level keep only their red members. */
static svx_status place_members(svx_arena *keep, const svx_level *level, svx_aggregates *aggregates)
{
    svx_context *ctx = keep->ctx;
    svx_aggregates all = *aggregates;
    if (level->mixed || level->crosses_ranks) {
        SVX_LAUNCH(ctx, pack, all.members, sizeof *level->place, all.member, level->place,
                   all.member);
        return SVX_OK;
    }
    aggregates->start = SVX_NEW(keep, uint32_t, all.count + 1);
    aggregates->member = NULL;
    SVX_TRY(keep->status);
    SVX_LAUNCH(ctx, place_members, all.count, all, *aggregates, level->place, level->view.reds);
    SVX_TRY(svx_counts_to_offsets(ctx, all.count, aggregates->start, &aggregates->members));
    aggregates->member = SVX_NEW(keep, uint32_t, aggregates->members);
    SVX_TRY(keep->status);
    SVX_LAUNCH(ctx, place_members, all.count, all, *aggregates, level->place, level->view.reds);
    svx_arena_drop(keep, all.start);
    svx_arena_drop(keep, all.member);
    return SVX_OK;
}

/* Replaces `*graph`, which lives in `*arena`, with the next coarser one. */
static svx_status descend(svx_arena *arena, svx_graph *graph, svx_level *level)
{
    SVX_TRY(add_level(arena->ctx, level->depth + 1, &level->coarser));
    SVX_ON_RETURN(svx_arena_release) svx_arena finer = svx_arena_keep(arena);
    svx_graph fine = *graph;
    svx_arena *keep = &level->coarser->memory;
    svx_aggregates *aggregates = &level->coarser->aggregates;
    SVX_TRY(svx_graph_coarsen(arena, keep, &fine, graph, aggregates, &level->crosses_ranks));
    if (level->crosses_ranks)
        SVX_TRY(svx_graph_coarsen_across_ranks(arena, keep, &fine, graph, aggregates));
    svx_arena_release(&finer);
    level->coarser->network_firsts[1] = aggregates->count;
    return place_members(keep, level, aggregates);
}

static svx_status build_levels(size_t count, const svx_network *networks, int64_t voxels,
                               svx_cycle_shape shape, svx_level *level)
{
    SVX_SCRATCH(scratch, level->memory.ctx);
    svx_graph graph;
    SVX_TRY(svx_graph_from_networks(&scratch, &level->memory, count, networks, shape.theta, &graph,
                                    &level->aggregates, level->network_firsts));
    for (;; level = level->coarser) {
        SVX_TIMED_LEVEL(scratch.ctx, level->depth, graph.halo.owned);
        svx_progress(scratch.ctx, "setting up", 1 - (double)graph.halo.total / (double)voxels);
        int64_t ranks = svx_graph_gathered_ranks(&graph, voxels);
        svx_graph distributed = graph;
        if (ranks > 0)
            SVX_TRY(svx_graph_gather(&scratch, &level->memory, &distributed, ranks, &graph,
                                     &level->gathering));
        SVX_TRY(svx_poll(scratch.ctx));
        if ((size_t)graph.halo.total <= direct_rows(scratch.ctx, voxels))
            return invert(&graph, level);
        SVX_TRY(store_matrix(&graph, level));
        graph.is_last = level->only_smooths = level->depth == shape.most_levels;
        SVX_TRY(descend(&scratch, &graph, level));
    }
}

static svx_status allocate_vectors(svx_level *level)
{
    svx_arena *memory = &level->memory;
    size_t size = svx_exchange_size(&level->halo);
    svx_correction *correction = &level->correction;
    bool has_two = level->steps == 2 && (!level->linear || level->mixed);
    level->view.rhs = SVX_NEW_VALUES(memory, level->type, level->halo.owned);
    level->spare = svx_take_zeros(memory, size, svx_type_bytes(level->type));
    correction->direction[0] = SVX_NEW_VALUES(memory, level->type, size);
    correction->direction[1] =
        has_two ? SVX_NEW_VALUES(memory, level->type, size) : correction->direction[0];
    if (level->linear || level->inverse) return memory->status;

    bool is_spread = svx_exchange_is_spread(&level->halo);
    correction->lengths = SVX_NEW(memory, svx_step_lengths, 1);
    level->sums = svx_arena_take(memory, is_spread ? SVX_MEMORY_PINNED : SVX_MEMORY_BACKEND, 4,
                                 sizeof *level->sums);
    SVX_TRY(memory->status);
    for (int k = 0; k < 4 && is_spread; k++) level->sums[k] = svx_terms(0, 0, 0);
    return SVX_OK;
}

/* With an exact solve below it, one step of the K-cycle does as well as two. */
static bool is_above_direct(const svx_level *level)
{
    return !svx_exchange_is_spread(&level->halo) && level->coarser && level->coarser->inverse;
}

/* Steps of fixed length suit a level that shrinks as a volume does. They fall short along thin
 * paths, which is only worth it to save a reduction. A single one falls short on any smooth error.
 * That does no harm once, above a level that is solved well, but level after level it would add up.
 */
static bool can_save_dots(const svx_level *level)
{
    if (is_above_direct(level)) return true;
    if (!svx_exchange_is_spread(&level->halo))
        return level->steps > 1 && level->halo.total >= 4 * level->coarser->halo.total;
    return level->steps > 1 || !svx_exchange_is_spread(&level->coarser->halo);
}

static double overcorrection_of(const svx_level *level, svx_cycle_shape shape)
{
    if (level->linear && !shape.linear)
        return level->steps > 1 ? SVX_W_OVERCORRECTION : shape.overcorrection;
    /* Successive over-corrections multiply. Past 2, they make a W-cycle above indefinite. */
    bool single_visit = shape.linear && level->steps == 1 && shape.visits > 1;
    return single_visit ? fmin(shape.overcorrection, 1) : shape.overcorrection;
}

static unsigned team_shift_of(const svx_level *level)
{
    enum { MOST_SHIFT = 3 };
    unsigned shift = 0;
    if (level->memory.ctx->backend != SVX_BACKEND_CUDA || level->aggregates.packed) return 0;
    while (shift < MOST_SHIFT && level->aggregates.count << (shift + 1) <= SVX_SMALL_LEVEL) shift++;
    return shift;
}

/* A second iteration doubles the visits to a level and to all coarser ones. It is allowed while the
 * level then costs little more than a pass over the voxels. */
static svx_status prepare_cycle(svx_level *level, int64_t voxels, svx_cycle_shape shape,
                                svx_type type)
{
    double visits = 1;
    for (bool skips_next = false; level; level = level->coarser) {
        bool affordable = 2 * visits * (double)level->halo.total <= 1.5 * (double)voxels;
        skips_next |= !shape.linear && visits >= VISITS_WITHOUT_DOTS && is_above_direct(level);
        level->type = type;
        level->steps = level->inverse ? 0 : affordable && !skips_next ? shape.visits : 1;
        level->linear = shape.linear || shape.visits == 1 ||
                        (visits >= VISITS_WITHOUT_DOTS && can_save_dots(level));
        level->corrects_ghosts = !shape.linear || level->depth > 1;
        level->refreshes_ghosts = level->corrects_ghosts && shape.linear;
        level->correction.overcorrection = overcorrection_of(level, shape);
        visits *= level->steps;
        skips_next = !shape.linear && level->steps > 1 && visits >= MANY_VISITS;
        level->replayed = svx_exchange_is_spread(&level->halo)
                              ? !level->split.order
                              : level->coarser && level->halo.total <= SVX_SMALL_LEVEL;
        level->aggregates.team_shift = team_shift_of(level);
        SVX_TRY(allocate_vectors(level));
    }
    return SVX_OK;
}

svx_status svx_multigrid_create(size_t count, const svx_network *networks, svx_cycle_shape shape,
                                svx_type type, svx_level **out)
{
    SVX_TIMED(networks->topology.ctx, SVX_SETTING_UP);
    int64_t voxels = 0;
    for (size_t k = 0; k < count; k++) voxels += svx_network_voxels(&networks[k]);
    SVX_TRY(add_level(networks->topology.ctx, 1, out));
    SVX_TRY(build_levels(count, networks, voxels, shape, *out));
    SVX_TRY(prepare_cycle(*out, voxels, shape, type));
    /* The cycle's kernels read the matrices and aggregates before they wait for earlier ones. */
    return svx_synchronize(networks->topology.ctx);
}

void svx_multigrid_release(svx_level **first)
{
    while (*first) {
        svx_level *level = *first;
        svx_context *ctx = level->memory.ctx;
        *first = level->coarser;
        ctx->device->forget(ctx, level->recording);
        svx_segments_destroy(level->segments);
        svx_arena_release(&level->memory);
    }
}
