/* The K-cycle: each level is solved by up to two steps of flexible CG, preconditioned by red-black
 * Gauss-Seidel before and after the coarse-grid correction. The linear V- and W-cycles take steps
 * of length 1 instead. */
#include "core/timers.h"
#include "kernels/solvers/dense/dense_shared.h"
#include "kernels/solvers/multigrid/cycle_kernels.h"
#include "mpi/overlap.h"
#include "src/solvers/multigrid/multigrid.h"

/* The tiles of the interior or the border that a pass needs. Red rows come first, so a pass over
 * one colour takes the list up to the tile in which the colour changes, or from there on. */
static svx_tile_list tiles_for(const svx_level *level, svx_part part, svx_row_span span)
{
    size_t rows = level->halo.owned, red = level->view.reds / SVX_LEVEL_TILE;
    svx_tile_list list = svx_tiles_of(level->split, svx_divide_up(rows, SVX_LEVEL_TILE), part);
    if (!list.order) return list;
    red = part == SVX_BORDER ? level->red_border : red - level->red_border;
    if (span.first + span.count < rows) list.count = svx_min_size(list.count, red + 1);
    return span.first > 0 ? (svx_tile_list){list.order + red, list.count - red} : list;
}

static void run_part(const svx_level *level, svx_part part, svx_level_pass pass, const void *in)
{
    svx_context *ctx = level->memory.ctx;
    pass.level = level->view;
    pass.type = level->type;
    pass.in = in;
    pass.tiles = tiles_for(level, part, svx_pass_span(pass));
    if (pass.sums && part == SVX_BORDER) pass.sums += 2;
    SVX_TWIN(ctx, svx_level_pass)(ctx, pass);
}

static void exchange_and_run(const svx_level *level, svx_level_pass pass, void *in)
{
    SVX_OVERLAP_BYTES (part, &level->halo, svx_type_bytes(level->type), in)
        run_part(level, part, pass, in);
}

static void fill_ghosts(const svx_level *level, void *vector)
{
    svx_exchange_run(&level->halo, svx_type_bytes(level->type), vector);
}

/* The second half-sweep of a smoother. A hybrid one keeps the ghosts that it began with: those of
 * `start`, or zeros. */
static void relax_other_colour(const svx_level *level, svx_level_pass pass, const void *start,
                               void *in)
{
    if (!level->hybrid) {
        exchange_and_run(level, pass, in);
        return;
    }
    SVX_LAUNCH(level->halo.ctx, copy_ghosts, level->halo.ghosts, level->type, level->halo.owned,
               start, in);
    run_part(level, SVX_WHOLE, pass, in);
}

/* The vector that a step begins on. A mixed level's second linear step ends on the other one. */
static void *vector_for(const svx_level *level, int step)
{
    return level->correction.direction[level->linear ? level->mixed && level->steps > 1 : step];
}

/* Where a first half-sweep is written. Sweeps work in place on `x`, unless rows of one colour are
 * connected; then they alternate between it and `spare`. */
static void *guess_for(const svx_level *level, void *x)
{
    return level->inverse ? NULL : level->mixed ? level->spare : x;
}

static svx_level_pass relaxation(const svx_level *level, bool on_red, void *out)
{
    size_t reds = level->view.reds;
    return (svx_level_pass){.kind = SVX_RELAX,
                            .begin = on_red ? 0 : reds,
                            .end = on_red ? reds : level->halo.owned,
                            .out = out};
}

/* An aggregate that crosses ranks restricts from ghosts and prolongs to them, so their corrections
 * must be sent back to their owners. */
static void correct_across_ranks(svx_level *level, void *direction)
{
    const svx_exchange *halo = &level->halo;
    fill_ghosts(level, level->spare);
    SVX_LAUNCH(halo->ctx, copy_ghosts, halo->ghosts, level->type, halo->owned, NULL, direction);
    svx_multigrid_correct(level->coarser, level->spare, false, direction);
    svx_exchange_return(halo, level->type, SVX_SUM, direction);
    fill_ghosts(level, direction);
}

/* Unless the level is mixed, a half-sweep leaves no residual on its own colour, so this skips those
 * rows. It corrects the ghosts of `x` too. */
static void correct(svx_level *level, void *x)
{
    svx_level_pass residual = {.kind = SVX_RESIDUAL,
                               .end = level->mixed ? level->halo.owned : level->view.reds,
                               .out = level->spare};
    exchange_and_run(level, residual, x);
    if (level->crosses_ranks)
        correct_across_ranks(level, x);
    else
        svx_multigrid_correct(level->coarser, level->spare, false, x);
}

static void correct_and_smooth(svx_level *level, void *x)
{
    void *guess = guess_for(level, x);
    if (level->only_smooths)
        fill_ghosts(level, x);
    else
        correct(level, x);
    /* Without a correction, the black rows are solved already unless they are connected. */
    if (!level->only_smooths || level->mixed)
        run_part(level, SVX_WHOLE, relaxation(level, false, guess), x);
    relax_other_colour(level, relaxation(level, true, x), x, guess);
}

/* One cycle from zero, whose red half-sweep came with the right-hand side. */
static void cycle(svx_level *level, void *x)
{
    relax_other_colour(level, relaxation(level, false, x), NULL, guess_for(level, x));
    correct_and_smooth(level, x);
}

/* The two cycles of a W share the red half-sweep between them, and a hybrid smoother keeps its
 * ghosts throughout. The sequence of passes still reads the same backwards, so it is symmetric. */
static void take_linear_steps(svx_level *level)
{
    void *x = vector_for(level, 0), *last = level->correction.direction[0];
    cycle(level, x);
    if (level->steps > 1) {
        if (level->hybrid)
            run_part(level, SVX_WHOLE, relaxation(level, false, last), x);
        else
            exchange_and_run(level, relaxation(level, false, last), x);
        correct_and_smooth(level, last);
    }
    if (level->refreshes_ghosts) fill_ghosts(level, last);
}

/* The step lengths of a level that one rank holds are found by its kernels, step by step. */
static svx_step_lengths *running_lengths(const svx_level *level)
{
    return svx_exchange_is_spread(&level->halo) ? NULL : level->correction.lengths;
}

static void multiply_dots(svx_level *level, int step)
{
    svx_level_pass pass = {.kind = SVX_MULTIPLY,
                           .begin = level->mixed ? 0 : level->view.reds,
                           .end = level->halo.owned,
                           .earlier = step > 0 ? level->correction.direction[0] : NULL,
                           .out = step + 1 < level->steps ? level->spare : NULL,
                           .sums = &level->sums[step],
                           .lengths = running_lengths(level)};
    exchange_and_run(level, pass, level->correction.direction[step]);
}

static void sum_over_ranks(void *argument, size_t steps)
{
    const svx_level *level = argument;
    svx_sums *sums = level->sums;
    (void)svx_synchronize(level->memory.ctx); /* a failure is reported later */
    for (size_t step = 0; step < steps; step++)
        for (int k = 0; k < 3; k++) sums[step].of[k] += sums[step + 2].of[k];
    svx_sum_unchecked(level->memory.ctx, 3 * steps, (double *)sums);
}

static void take_krylov_steps(svx_level *level)
{
    svx_context *ctx = level->memory.ctx;
    for (int step = 0; step < level->steps; step++) {
        void *direction = vector_for(level, step);
        if (step > 0)
            SVX_LAUNCH(ctx, set_second_rhs, level->halo.owned, level->type, level->view,
                       running_lengths(level), level->spare, guess_for(level, direction));
        cycle(level, direction);
        multiply_dots(level, step);
    }
    if (!svx_exchange_is_spread(&level->halo)) return;
    ctx->device->on_host(ctx, sum_over_ranks, level, (size_t)level->steps);
    SVX_LAUNCH(ctx, find_both_lengths, 1, level->sums, level->correction.lengths);
}

static void solve(void *argument)
{
    svx_level *level = argument;
    svx_context *ctx = level->memory.ctx;
    size_t rows = level->halo.owned;
    void *x = level->correction.direction[0];
    if (level->inverse) {
        SVX_TWIN(ctx, svx_dense_multiply)
        (ctx, rows, level->inverse, level->type, level->view.rhs, x);
    } else if (level->linear) {
        take_linear_steps(level);
    } else {
        take_krylov_steps(level);
    }
}

static void solve_or_replay(void *argument, size_t unused)
{
    (void)unused;
    svx_level *level = argument;
    svx_context *ctx = level->memory.ctx;
    if (level->replayed)
        ctx->device->repeat(ctx, solve, level, &level->recording);
    else
        solve(level);
}

/* A distributed level stays out of the finer one's recording, where each visit would be a copy. */
static void visit(svx_level *level)
{
    svx_context *ctx = level->memory.ctx;
    if (svx_exchange_is_spread(&level->halo))
        ctx->device->on_host(ctx, solve_or_replay, level, 0);
    else
        solve_or_replay(level, 0);
}

static svx_aggregates aggregates_of(const svx_level *level, size_t nth)
{
    svx_aggregates part = level->aggregates;
    if (part.packed) part.packed += level->network_firsts[nth];
    part.count = level->network_firsts[nth + 1] - level->network_firsts[nth];
    return part;
}

void svx_multigrid_restrict(const svx_level *level, size_t nth, const void *residual)
{
    svx_context *ctx = level->memory.ctx;
    svx_aggregates part = aggregates_of(level, nth);
    size_t first = level->network_firsts[nth];
    if (level->gathering.values)
        SVX_LAUNCH(ctx, restrict_own, part.count << part.team_shift, level->type, part, residual,
                   svx_values_from(level->type, level->gathering.values, first));
    else
        SVX_LAUNCH(ctx, restrict_residual, part.count << part.team_shift, level->type, part,
                   residual, level->place + first, level->view,
                   guess_for(level, vector_for(level, 0)));
}

void svx_multigrid_solve(svx_level *level)
{
    svx_context *ctx = level->memory.ctx;
    const svx_gathering *way = &level->gathering;
    size_t rows = level->halo.owned;
    SVX_TIMED_LEVEL(ctx, level->depth, rows);
    if (!way->values) {
        visit(level);
        return;
    }
    svx_exchange_run(&way->up, svx_type_bytes(level->type), way->values);
    SVX_LAUNCH(ctx, set_gathered_rhs, rows, level->type, way->values, level->place, level->view,
               guess_for(level, vector_for(level, 0)));
    visit(level);
    SVX_LAUNCH(ctx, take_correction, rows, level->type, level->place, level->correction,
               way->values);
    svx_exchange_run(&way->down, svx_type_bytes(level->type), way->values);
}

void svx_multigrid_prolong(const svx_level *level, size_t nth, bool replace, void *fine)
{
    svx_context *ctx = level->memory.ctx;
    const svx_gathering *way = &level->gathering;
    svx_aggregates part = aggregates_of(level, nth);
    svx_correction gathered = {.overcorrection = 1, .direction = {way->values}};
    svx_correction correction = way->values ? gathered : level->correction;
    const uint32_t *place = way->values ? way->place : level->place;
    SVX_LAUNCH(ctx, prolong, part.count << part.team_shift, level->type, part,
               place + level->network_firsts[nth], correction, replace, fine);
    if (level->corrects_ghosts)
        SVX_LAUNCH(ctx, prolong_ghosts, part.ghosts.count, level->type, part.ghosts, place,
                   correction, replace, fine);
}

void svx_multigrid_correct(svx_level *level, const void *residual, bool replace, void *fine)
{
    svx_multigrid_restrict(level, 0, residual);
    svx_multigrid_solve(level);
    svx_multigrid_prolong(level, 0, replace, fine);
}
