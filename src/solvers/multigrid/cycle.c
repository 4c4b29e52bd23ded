/* The K-cycle: each level is solved by up to two steps of flexible CG, preconditioned by red-black
 * Gauss-Seidel before and after the coarse-grid correction. The linear V- and W-cycles take steps
 * of length 1 instead. */
#include "core/timers.h"
#include "kernels/solvers/dense/dense_shared.h"
#include "kernels/solvers/multigrid/cycle_kernels.h"
#include "mpi/overlap.h"
#include "src/solvers/multigrid/multigrid.h"

/* Those of a `part` that may have rows in the pass's span, which is one colour's or both. */
static svx_tile_list tiles_for(const svx_level *level, svx_part part, svx_row_span span)
{
    size_t rows = level->halo.owned, red = level->view.reds / SVX_LEVEL_TILE;
    svx_tile_list list = svx_tiles_of(level->split, svx_divide_up(rows, SVX_LEVEL_TILE), part);
    if (!list.order) return list;
    red = part == SVX_BORDER ? level->red_border : red - level->red_border;
    if (span.first + span.count < rows) list.count = svx_min_size(list.count, red + 1);
    return span.first > 0 ? (svx_tile_list){list.order + red, list.count - red} : list;
}

static void run_part(const svx_level *level, svx_part part, svx_level_pass pass, const double *in)
{
    svx_context *ctx = level->memory.ctx;
    pass.level = level->view;
    pass.in = in;
    pass.tiles = tiles_for(level, part, svx_pass_span(pass));
    if (pass.sums && part == SVX_BORDER) pass.sums += 2;
    SVX_TWIN(ctx, svx_level_pass)(ctx, pass);
}

static void exchange_and_run(const svx_level *level, svx_level_pass pass, double *in)
{
    SVX_OVERLAP (part, &level->halo, in) run_part(level, part, pass, in);
}

static void fill_ghosts(const svx_level *level, double *vector)
{
    svx_exchange_run(&level->halo, sizeof *vector, vector);
}

/* The second half-sweep of a smoother. A hybrid one keeps the ghosts that it began with: those of
 * `start`, or zeros. */
static void relax_other_colour(const svx_level *level, svx_level_pass pass, const double *start,
                               double *in)
{
    if (!level->hybrid) {
        exchange_and_run(level, pass, in);
        return;
    }
    SVX_LAUNCH(level->halo.ctx, copy_ghosts, level->halo.ghosts, level->halo.owned, start, in);
    run_part(level, SVX_WHOLE, pass, in);
}

/* Where the first half-sweep is written. Sweeps work in place on the search direction, unless rows
 * of one colour are connected; then they alternate between it and `spare`. */
static double *guess_for(const svx_level *level, int direction)
{
    return level->inverse ? NULL
           : level->mixed ? level->spare
                          : level->correction.direction[direction];
}

/* An aggregate that crosses ranks restricts from ghosts and prolongs to them, so their corrections
 * must be sent back to their owners. */
static void correct_across_ranks(svx_level *level, double *direction)
{
    const svx_exchange *halo = &level->halo;
    svx_exchange_run(halo, sizeof(double), level->spare);
    svx_fill(halo->ctx, direction + halo->owned, 0, halo->ghosts * sizeof *direction);
    svx_multigrid_correct(level->coarser, level->spare, false, direction);
    svx_exchange_return(halo, SVX_F64, SVX_SUM, direction);
    fill_ghosts(level, direction);
}

/* Smooth, correct and smooth; the correction includes the ghosts. Unless the level is mixed, a
 * half-sweep leaves no residual on its own colour, so the next pass can skip those rows. */
static void cycle(svx_level *level, int step)
{
    size_t rows = level->halo.owned, reds = level->view.reds;
    double *direction = level->correction.direction[step], *guess = guess_for(level, step);
    svx_level_pass on_black = {.kind = SVX_RELAX, .begin = reds, .end = rows, .out = direction};
    svx_level_pass on_red = {.kind = SVX_RELAX, .end = reds, .out = direction};
    svx_level_pass residual = {
        .kind = SVX_RESIDUAL, .end = level->mixed ? rows : reds, .out = level->spare};
    relax_other_colour(level, on_black, NULL, guess);
    exchange_and_run(level, residual, direction);
    if (level->crosses_ranks)
        correct_across_ranks(level, direction);
    else
        svx_multigrid_correct(level->coarser, level->spare, false, direction);
    on_black.out = guess;
    run_part(level, SVX_WHOLE, on_black, direction);
    relax_other_colour(level, on_red, direction, guess);
}

/* The step lengths of a level that one rank holds are found by its kernels, step by step. */
static svx_step_lengths *running_lengths(const svx_level *level)
{
    return level->linear || svx_exchange_is_spread(&level->halo) ? NULL : level->correction.lengths;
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

static void solve(void *argument)
{
    svx_level *level = argument;
    svx_context *ctx = level->memory.ctx;
    size_t rows = level->halo.owned;
    double *first_direction = level->correction.direction[0];
    if (level->inverse) SVX_TWIN(ctx, svx_dense_multiply)
    (ctx, rows, level->inverse, level->view.rhs, first_direction);
    for (int step = 0; step < level->steps; step++) {
        if (step > 0)
            SVX_LAUNCH(ctx, set_second_rhs, rows, level->view, running_lengths(level), level->spare,
                       guess_for(level, step));
        cycle(level, step);
        if (!level->linear || step + 1 < level->steps)
            multiply_dots(level, step);
        else if (level->corrects_ghosts)
            fill_ghosts(level, level->correction.direction[step]);
    }
    if (level->linear || !svx_exchange_is_spread(&level->halo)) return;
    ctx->device->on_host(ctx, sum_over_ranks, level, (size_t)level->steps);
    SVX_LAUNCH(ctx, find_both_lengths, 1, level->sums, level->correction.lengths);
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

/* Leaves the correction in the gathering's values. */
static void visit_gathered(svx_level *level, const double *residual)
{
    svx_context *ctx = level->memory.ctx;
    const svx_gathering *way = &level->gathering;
    size_t rows = level->halo.owned;
    SVX_LAUNCH(ctx, restrict_own, level->aggregates.count, level->aggregates, residual,
               way->values);
    svx_exchange_run(&way->up, sizeof(double), way->values);
    SVX_LAUNCH(ctx, set_gathered_rhs, rows, way->values, level->place, level->view,
               guess_for(level, 0));
    visit(level);
    SVX_LAUNCH(ctx, take_correction, rows, level->place, level->correction, way->values);
    svx_exchange_run(&way->down, sizeof(double), way->values);
}

void svx_multigrid_correct(svx_level *level, const double *residual, bool replace, double *fine)
{
    svx_context *ctx = level->memory.ctx;
    SVX_TIMED_LEVEL(ctx, level->depth, level->halo.owned);
    svx_aggregates aggregates = level->aggregates;
    svx_correction correction = level->correction;
    const uint32_t *place = level->place;
    if (level->gathering.values) {
        visit_gathered(level, residual);
        correction = (svx_correction){.direction = {level->gathering.values}};
        place = level->gathering.place;
    } else {
        SVX_LAUNCH(ctx, restrict_residual, aggregates.count, aggregates, residual, place,
                   level->view, guess_for(level, 0));
        visit(level);
    }
    SVX_LAUNCH(ctx, prolong, aggregates.count, aggregates, place, correction, replace, fine);
    if (level->corrects_ghosts)
        SVX_LAUNCH(ctx, prolong_ghosts, aggregates.ghosts.count, aggregates.ghosts, place,
                   correction, replace, fine);
}
