/* Starting the ranks' timers, and merging what they have measured. */
#include <sparvox/timings.h>

#include <string.h>

#include "core/timers.h"
#include "mpi/collective.h"

enum { ACCOUNTS = SVX_ACTIVITIES * SVX_TIMED_LEVELS };

static const char *const names[SVX_ACTIVITIES] = {
    [SVX_READING] = "read",     [SVX_BUILDING] = "grid", [SVX_CONNECTING] = "components",
    [SVX_SETTING_UP] = "setup", [SVX_SOLVING] = "solve", [SVX_WRITING] = "write",
    [SVX_UNMARKED] = "other"};

svx_status svx_timings_start(svx_context *ctx)
{
    SVX_SCRATCH(memory, ctx);
    svx_timers *timers = ctx->timers ? ctx->timers : SVX_NEW_HOST(&memory, svx_timers, 1);
    SVX_TRY(svx_agree(ctx, memory.status));
    if (!ctx->timers) timers->memory = svx_arena_keep(&memory);
    memset(&timers->table, 0, sizeof timers->table);
    timers->activity = SVX_UNMARKED;
    timers->since = svx_now();
    ctx->timers = timers;
    return SVX_OK;
}

static svx_status merge(svx_context *ctx, size_t *count)
{
    svx_timers *timers = ctx->timers;
    SVX_REQUIRE(ctx, timers, "there are no timings before svx_timings_start");
    SVX_TIMED(ctx, SVX_UNMARKED); /* brings the table up to date */
    svx_timer_table all = timers->table;
    size_t times = ACCOUNTS * sizeof(svx_times) / sizeof(double);
    size_t counts = ACCOUNTS * sizeof(svx_counts) / sizeof(int64_t);
    SVX_TRY(svx_all_reduce(ctx, SVX_SUM, SVX_F64, times, all.times));
    SVX_TRY(svx_all_reduce(ctx, SVX_MAX, SVX_I64, counts, all.counts));
    for (int account = 0; account < ACCOUNTS; account++) {
        svx_times time = all.times[account];
        svx_counts n = all.counts[account];
        if (n.visits == 0 && time.all == 0) continue;
        timers->merged[(*count)++] = (svx_timing){.phase = names[account / SVX_TIMED_LEVELS],
                                                  .level = account % SVX_TIMED_LEVELS,
                                                  .visits = n.visits,
                                                  .rows = n.rows,
                                                  .seconds = time.all / ctx->ranks,
                                                  .mpi_seconds = time.in_mpi / ctx->ranks,
                                                  .exchanges = n.exchanges,
                                                  .messages = n.messages,
                                                  .bytes = n.bytes,
                                                  .collectives = n.collectives,
                                                  .collective_bytes = n.collective_bytes};
    }
    return SVX_OK;
}

svx_status svx_timings_get(svx_context *ctx, size_t *count, const svx_timing **timings)
{
    *count = 0;
    *timings = ctx->timers ? ctx->timers->merged : NULL;
    return svx_agree(ctx, merge(ctx, count));
}
