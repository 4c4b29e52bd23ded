/* Charges time and messages to the running phase and multigrid level, once svx_timings_start has
 * been called. Until then each SVX_TIMED costs one test of a pointer. */
#ifndef SVX_CORE_TIMERS_H
#define SVX_CORE_TIMERS_H

#include <sparvox/timings.h>

#include "core/context.h"

typedef enum svx_activity {
    SVX_READING,
    SVX_BUILDING,
    SVX_CONNECTING,
    SVX_SETTING_UP,
    SVX_SOLVING,
    SVX_WRITING,
    SVX_UNMARKED,
    SVX_ACTIVITIES
} svx_activity;

enum { SVX_TIMED_LEVELS = 32 }; /* deeper levels count as the last */

/* The members of these two are explained at svx_timing. */
typedef struct svx_times {
    double all, in_mpi;
} svx_times;

typedef struct svx_counts {
    int64_t visits, rows, exchanges, messages, bytes, collectives, collective_bytes;
} svx_counts;

/* An entry for each level of each activity. */
typedef struct svx_timer_table {
    svx_times times[SVX_ACTIVITIES * SVX_TIMED_LEVELS];
    svx_counts counts[SVX_ACTIVITIES * SVX_TIMED_LEVELS];
} svx_timer_table;

typedef struct svx_timers {
    svx_arena memory; /* on the context that started them */
    svx_activity activity;
    int level;
    double since;
    svx_timer_table table;
    svx_timing merged[SVX_ACTIVITIES * SVX_TIMED_LEVELS];
} svx_timers;

/* The activity to resume when a timed scope ends. `ctx` is NULL if timings are off. */
typedef struct svx_mark {
    svx_context *ctx;
    svx_activity activity;
    int level;
} svx_mark;

/* These two synchronise. */
svx_mark svx_timers_enter(svx_context *ctx, svx_activity activity, int level, size_t rows);
void svx_timers_resume(svx_mark outer);

static inline void svx_mark_end(const svx_mark *outer)
{
    if (outer->ctx) svx_timers_resume(*outer);
}

/* Charges the rest of the scope to `activity`, except for timed scopes within it. */
#define SVX_TIMED(ctx, activity) SVX_MARK(timed, ctx, activity, 0, 0)
/* Likewise for a level of the running activity, where this rank has `rows` rows. */
#define SVX_TIMED_LEVEL(ctx, level, rows)                                                          \
    SVX_MARK(timed_level, ctx, (ctx)->timers->activity, level, rows)
#define SVX_MARK(name, ctx, activity, level, rows)                                                 \
    SVX_ON_RETURN(svx_mark_end)                                                                    \
    __attribute__((unused)) svx_mark name =                                                        \
        (ctx)->timers ? svx_timers_enter(ctx, activity, level, rows) : (svx_mark)                  \
    {                                                                                              \
        0                                                                                          \
    }

/* These count a round of messages that this rank sends, and a collective call. */
void svx_count_exchange(const svx_context *ctx, int messages, size_t bytes);
void svx_count_collective(const svx_context *ctx, size_t bytes);

/* Runs a statement that waits for other ranks. */
#define SVX_IN_MPI(ctx, statement)                                                                 \
    do {                                                                                           \
        double entered = (ctx)->timers ? svx_now() : 0;                                            \
        statement;                                                                                 \
        if ((ctx)->timers) svx_timers_add_wait((ctx)->timers, svx_now() - entered);                \
    } while (0)
void svx_timers_add_wait(svx_timers *timers, double seconds);

#endif
