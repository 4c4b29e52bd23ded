/* The K-cycle: each level is solved by up to two steps of conjugate gradients, preconditioned by
 * red-black Gauss-Seidel around the next level. The linear V- and W-cycles take steps of fixed
 * length instead. */
#include "core/timers.h"
#include "kernels/solvers/dense/dense_shared.h"
#include "kernels/solvers/multigrid/cycle_kernels.h"
#include "src/solvers/multigrid/multigrid.h"

static void correct(svx_level *level, const double *residual, bool replace, double *fine);

static void run_pass(const svx_level *level, svx_level_pass pass, double *in)
{
    svx_context *ctx = level->memory.ctx;
    pass.level = level->view;
    pass.in = in;
    svx_exchange_run(&level->halo, sizeof *in, in);
    SVX_TWIN(ctx, svx_level_pass)(ctx, pass);
}

/* Half-sweeps go to and fro between a trial and this, which holds the first. They work in place
 * unless rows of one colour are linked. */
static double *guess_for(const svx_level *level, int trial)
{
    return level->inverse ? NULL : level->mixed ? level->spare : level->answer.trial[trial];
}

/* An aggregate that crosses ranks reads its foreign members as ghosts, and their share of its
 * correction goes back the same way. */
static void correct_across_ranks(svx_level *level, double *trial)
{
    const svx_exchange *halo = &level->halo;
    svx_exchange_run(halo, sizeof(double), level->spare);
    svx_fill(halo->ctx, trial + halo->owned, 0, halo->ghosts * sizeof *trial);
    correct(level->coarser, level->spare, false, trial);
    svx_exchange_return_begin(halo, SVX_F64, trial);
    svx_exchange_return_end(halo, SVX_F64, SVX_SUM, trial);
}

/* Where no link stays within a colour, a half-sweep solves its rows exactly. The pass after it then
 * has only the other colour to read. */
static void cycle(svx_level *level, int step)
{
    size_t rows = level->halo.owned, reds = level->view.reds;
    double *trial = level->answer.trial[step], *guess = guess_for(level, step);
    run_pass(level, (svx_level_pass){.kind = SVX_RELAX, .begin = reds, .end = rows, .out = trial},
             guess);
    run_pass(level,
             (svx_level_pass){
                 .kind = SVX_RESIDUAL, .end = level->mixed ? rows : reds, .out = level->spare},
             trial);
    if (level->lends_rows)
        correct_across_ranks(level, trial);
    else
        correct(level->coarser, level->spare, false, trial);
    run_pass(level, (svx_level_pass){.kind = SVX_RELAX, .begin = reds, .end = rows, .out = guess},
             trial);
    run_pass(level, (svx_level_pass){.kind = SVX_RELAX, .end = reds, .out = trial}, guess);
}

static void measure(svx_level *level, int step)
{
    svx_context *ctx = level->memory.ctx;
    bool spread = svx_exchange_is_spread(&level->halo);
    svx_level_pass pass = {.kind = SVX_MEASURE,
                           .begin = level->mixed ? 0 : level->view.reds,
                           .end = level->halo.owned,
                           .earlier = step > 0 ? level->answer.trial[0] : NULL,
                           .out = step + 1 < level->trials ? level->spare : NULL,
                           .sums = level->sums,
                           .mix = level->linear || spread ? NULL : level->answer.mix};
    run_pass(level, pass, level->answer.trial[step]);
    if (level->linear || !spread) return;

    svx_sums total;
    (void)svx_copy(ctx, &total, level->sums, sizeof total); /* a fault stays on record */
    svx_sum_unchecked(ctx, 3, total.of);
    level->shared_mix = svx_improve_mix(level->shared_mix, step, total);
    svx_copy_async(ctx, level->answer.mix, &level->shared_mix, sizeof level->shared_mix);
}

static void solve(void *argument)
{
    svx_level *level = argument;
    svx_context *ctx = level->memory.ctx;
    size_t rows = level->halo.owned;
    double *first_trial = level->answer.trial[0];
    if (level->inverse)
        SVX_TWIN(ctx, svx_dense_multiply)(ctx, rows, level->inverse, level->view.rhs, first_trial);
    for (int step = 0; step < level->trials; step++) {
        if (step > 0)
            SVX_LAUNCH(ctx, pose_remainder, rows, level->view, level->answer.mix, level->spare,
                       guess_for(level, step));
        cycle(level, step);
        if (!level->linear || step + 1 < level->trials) measure(level, step);
    }
}

static void correct(svx_level *level, const double *residual, bool replace, double *fine)
{
    svx_context *ctx = level->memory.ctx;
    SVX_TIMED_LEVEL(ctx, level->depth, level->halo.owned);
    svx_aggregates aggregates = level->aggregates;
    int64_t first = level->firsts ? level->firsts[ctx->rank] : 0;
    if (level->firsts) {
        SVX_LAUNCH(ctx, restrict_own, aggregates.count, aggregates, residual,
                   level->shared_rhs + first);
        (void)svx_synchronize(ctx); /* a fault stays on record */
        svx_share_unchecked(ctx, level->firsts, sizeof(double), level->shared_rhs);
        SVX_LAUNCH(ctx, pose_shared, level->halo.owned, level->shared_rhs, level->place,
                   level->view, guess_for(level, 0));
    } else {
        SVX_LAUNCH(ctx, restrict_residual, aggregates.count, aggregates, residual, level->place,
                   level->view, guess_for(level, 0));
    }

    if (level->replayed)
        ctx->device->repeat(ctx, solve, level, &level->recording);
    else
        solve(level);
    SVX_LAUNCH(ctx, prolong, aggregates.count, aggregates, level->place + first, level->answer,
               replace, fine);
}

void svx_multigrid_correct(svx_level *first, double *on_red)
{
    correct(first, on_red, true, on_red);
}

void svx_multigrid_add(svx_level *first, const double *residual, double *on_red)
{
    correct(first, residual, false, on_red);
}
