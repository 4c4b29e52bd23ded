#include "src/core/timers.h"

static svx_account *running(svx_timers *timers)
{
    return &timers->accounts[timers->activity][timers->level];
}

static void switch_to(svx_context *ctx, svx_activity activity, int level)
{
    svx_timers *timers = ctx->timers;
    (void)svx_synchronize(ctx); /* a fault stays on record */
    double now = svx_now();
    running(timers)->seconds += now - timers->since;
    timers->since = now;
    timers->activity = activity;
    timers->level = level < SVX_TIMED_LEVELS ? level : SVX_TIMED_LEVELS - 1;
}

svx_mark svx_timers_enter(svx_context *ctx, svx_activity activity, int level, size_t rows)
{
    svx_timers *timers = ctx->timers;
    svx_mark outer = {ctx, timers->activity, timers->level};
    switch_to(ctx, activity, level);
    svx_account *account = running(timers);
    account->visits++;
    if ((int64_t)rows > account->rows) account->rows = (int64_t)rows;
    return outer;
}

void svx_timers_resume(svx_mark outer)
{
    switch_to(outer.ctx, outer.activity, outer.level);
}
