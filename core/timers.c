#include "core/timers.h"

static int running(const svx_timers *timers)
{
    return (int)timers->activity * SVX_TIMED_LEVELS + timers->level;
}

static void switch_to(svx_context *ctx, svx_activity activity, int level)
{
    svx_timers *timers = ctx->timers;
    (void)svx_synchronize(ctx); /* a fault stays on record */
    double now = svx_now();
    timers->table.times[running(timers)].all += now - timers->since;
    timers->since = now;
    timers->activity = activity;
    timers->level = level < SVX_TIMED_LEVELS ? level : SVX_TIMED_LEVELS - 1;
}

svx_mark svx_timers_enter(svx_context *ctx, svx_activity activity, int level, size_t rows)
{
    svx_timers *timers = ctx->timers;
    svx_mark outer = {ctx, timers->activity, timers->level};
    switch_to(ctx, activity, level);
    svx_counts *counts = &timers->table.counts[running(timers)];
    counts->visits += outer.activity != activity || outer.level != level;
    if ((int64_t)rows > counts->rows) counts->rows = (int64_t)rows;
    return outer;
}

void svx_timers_resume(svx_mark outer)
{
    switch_to(outer.ctx, outer.activity, outer.level);
}

void svx_timers_add_wait(svx_timers *timers, double seconds)
{
    timers->table.times[running(timers)].in_mpi += seconds;
}

void svx_count_exchange(const svx_context *ctx, int messages, size_t bytes)
{
    if (!ctx->timers || ctx->ranks == 1) return;
    svx_counts *counts = &ctx->timers->table.counts[running(ctx->timers)];
    counts->exchanges++;
    counts->messages += messages;
    counts->bytes += (int64_t)bytes;
}

void svx_count_collective(const svx_context *ctx, size_t bytes)
{
    if (!ctx->timers || ctx->ranks == 1) return;
    svx_counts *counts = &ctx->timers->table.counts[running(ctx->timers)];
    counts->collectives++;
    counts->collective_bytes += (int64_t)bytes;
}
