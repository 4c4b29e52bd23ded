/* The K-cycle: each level is solved by up to two steps of flexible CG, preconditioned by red-black
 * Gauss-Seidel before and after the coarse-grid correction. The linear V- and W-cycles take steps
 * of length 1 instead. */
#include "core/timers.h"
#include "kernels/solvers/dense/dense_shared.h"
#include "kernels/solvers/multigrid/cycle_kernels.h"
#include "src/solvers/multigrid/multigrid.h"

static void run_pass(const svx_level *level, svx_level_pass pass, double *in)
{
    svx_context *ctx = level->memory.ctx;
    pass.level = level->view;
    pass.in = in;
    SVX_TWIN(ctx, svx_level_pass)(ctx, pass);
}

static void fill_ghosts(const svx_level *level, double *vector)
{
    svx_exchange_run(&level->halo, sizeof *vector, vector);
}

/* Between the two half-sweeps of a smoother. A hybrid one keeps the ghosts that it began with:
 * those of `start`, or zeros. */
static void between_colours(const svx_level *level, const double *start, double *vector)
{
    const svx_exchange *halo = &level->halo;
    size_t bytes = halo->ghosts * sizeof *vector;
    if (!level->hybrid)
        fill_ghosts(level, vector);
    else if (start)
        svx_copy_async(halo->ctx, vector + halo->owned, start + halo->owned, bytes);
    else
        svx_fill(halo->ctx, vector + halo->owned, 0, bytes);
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
    svx_exchange_return_begin(halo, SVX_F64, direction);
    svx_exchange_return_end(halo, SVX_F64, SVX_SUM, direction);
    fill_ghosts(level, direction);
}

/* Smooth, correct and smooth; the correction includes the ghosts. Unless the level is mixed, a
 * half-sweep leaves no residual on its own colour, so the next pass can skip those rows. */
static void cycle(svx_level *level, int step)
{
    size_t rows = level->halo.owned, reds = level->view.reds;
    double *direction = level->correction.direction[step], *guess = guess_for(level, step);
    between_colours(level, NULL, guess);
    run_pass(level,
             (svx_level_pass){.kind = SVX_RELAX, .begin = reds, .end = rows, .out = direction},
             guess);
    fill_ghosts(level, direction);
    run_pass(level,
             (svx_level_pass){
                 .kind = SVX_RESIDUAL, .end = level->mixed ? rows : reds, .out = level->spare},
             direction);
    if (level->crosses_ranks)
        correct_across_ranks(level, direction);
    else
        svx_multigrid_correct(level->coarser, level->spare, false, direction);
    run_pass(level, (svx_level_pass){.kind = SVX_RELAX, .begin = reds, .end = rows, .out = guess},
             direction);
    between_colours(level, direction, guess);
    run_pass(level, (svx_level_pass){.kind = SVX_RELAX, .end = reds, .out = direction}, guess);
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
    run_pass(level, pass, level->correction.direction[step]);
}

/* On a distributed level, the second step went on from a first of length 1. The two directions
 * span the same space as with the best length, so both lengths can wait for one reduction. */
static void find_lengths_over_ranks(svx_level *level)
{
    svx_context *ctx = level->memory.ctx;
    svx_sums sums[2] = {{{0}}};
    size_t bytes = (size_t)level->steps * sizeof *sums;
    (void)svx_copy(ctx, sums, level->sums, bytes); /* a failure is reported later */
    svx_sum_unchecked(ctx, bytes / sizeof(double), (double *)sums);
    svx_step_lengths lengths = svx_update_lengths((svx_step_lengths){0}, 0, sums[0]);
    sums[1].of[1] += (1 - lengths.first) * sums[1].of[2];
    lengths = svx_update_lengths(lengths, 1, sums[1]);
    svx_copy_async(ctx, level->correction.lengths, &lengths, sizeof lengths);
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
        if (step + 1 < level->steps || level->corrects_ghosts)
            fill_ghosts(level, level->correction.direction[step]);
        if (!level->linear || step + 1 < level->steps) multiply_dots(level, step);
    }
    if (!level->linear && svx_exchange_is_spread(&level->halo)) find_lengths_over_ranks(level);
}

void svx_multigrid_correct(svx_level *level, const double *residual, bool replace, double *fine)
{
    svx_context *ctx = level->memory.ctx;
    SVX_TIMED_LEVEL(ctx, level->depth, level->halo.owned);
    svx_aggregates aggregates = level->aggregates;
    int64_t first = level->firsts ? level->firsts[ctx->rank] : 0;
    if (level->firsts) {
        SVX_LAUNCH(ctx, restrict_own, aggregates.count, aggregates, residual,
                   level->shared_rhs + first);
        (void)svx_synchronize(ctx); /* a failure is reported later */
        svx_share_unchecked(ctx, level->firsts, sizeof(double), level->shared_rhs);
        SVX_LAUNCH(ctx, set_shared_rhs, level->halo.owned, level->shared_rhs, level->place,
                   level->view, guess_for(level, 0));
    } else {
        SVX_LAUNCH(ctx, restrict_residual, aggregates.count, aggregates, residual, level->place,
                   level->view, guess_for(level, 0));
    }

    if (level->replayed)
        ctx->device->repeat(ctx, solve, level, &level->recording);
    else
        solve(level);
    SVX_LAUNCH(ctx, prolong, aggregates.count, aggregates, level->place + first, level->correction,
               replace, fine);
    if (level->corrects_ghosts)
        SVX_LAUNCH(ctx, prolong_ghosts, aggregates.ghosts.count, aggregates.ghosts, level->place,
                   level->correction, replace, fine);
}
