/* Queries run in batches of bounded memory: first with 8-bit counters, and then, if a count
 * outgrows those, with 16-bit ones. */
#include "src/containers/match_counter.h"

#include "kernels/containers/match/count_shared.h"
#include "kernels/containers/match/match_kernels.h"
#include "kernels/containers/sort/sort.h"

enum { BATCH_BYTES = 1 << 27, GPU_TASKS = 1024, STATE_WORDS = (sizeof(svx_queue_state) + 7) / 8 };

typedef struct batch_plan {
    const svx_match_counter *counter;
    const svx_match_query *queries;
    uint32_t max_count;
    size_t parts;                    /* tasks per query */
    size_t n, ranges, places, words; /* queries, and the sums over them */
} batch_plan;

/* The 64-bit words for a task's table, saved entries, ties, state and histogram of counts. */
static size_t task_words(size_t k, uint32_t max_count)
{
    return ((size_t)1 << svx_queue_table_bits(k)) + 2 * k + svx_divide_up(k, 4) + STATE_WORDS +
           (max_count + 1) / 2;
}

static void lay_out_task(svx_match_task *task, uint32_t k, uint32_t max_count, uint64_t *words)
{
    uint32_t bits = svx_queue_table_bits(k);
    task->saved = words + ((size_t)1 << bits);
    uint64_t *ties = task->saved + 2 * (size_t)k, *state = ties + svx_divide_up(k, 4);
    task->ties = (uint16_t *)ties;
    task->queue = (svx_match_queue){
        k, max_count, (svx_queue_state *)state, (uint32_t *)(state + STATE_WORDS), words, bits};
}

/* Takes the first of `n` queries, and as many more as fit. Few queries are each cut into parts. */
static batch_plan plan_batch(const svx_match_counter *counter, size_t n,
                             const svx_match_query *queries, uint32_t max_count)
{
    const svx_context *ctx = counter->memory.ctx;
    size_t chunks = counter->index.chunks, bytes = 0;
    size_t wanted = ctx->backend == SVX_BACKEND_CUDA ? GPU_TASKS : (size_t)ctx->threads;
    batch_plan plan = {counter, queries, max_count,
                       .parts = svx_min_size(chunks, svx_divide_up(wanted, n))};
    for (; plan.n < svx_min_size(n, SVX_BATCH_QUERIES) && bytes < BATCH_BYTES; plan.n++) {
        plan.ranges += queries[plan.n].range_count;
        plan.places += queries[plan.n].k;
        plan.words += plan.parts * task_words(queries[plan.n].k, max_count);
        bytes = plan.words * sizeof(uint64_t) + plan.ranges * chunks * sizeof(svx_match_slice);
    }
    return plan;
}

/* Returns the number of tasks. */
static size_t describe_tasks(batch_plan plan, uint64_t *words, svx_match_task *tasks,
                             svx_match_range *ranges)
{
    size_t chunks = plan.counter->index.chunks, count = 0, first_range = 0;
    for (uint32_t q = 0; q < plan.n; q++) {
        svx_match_query query = plan.queries[q];
        for (size_t i = 0; i < query.range_count; i++) ranges[first_range + i] = query.ranges[i];
        for (size_t part = 0; part < plan.parts && query.k > 0; part++, count++) {
            tasks[count] =
                (svx_match_task){.query = q,
                                 .first_chunk = (uint32_t)(chunks * part / plan.parts),
                                 .end_chunk = (uint32_t)(chunks * (part + 1) / plan.parts),
                                 .first_range = first_range,
                                 .end_range = first_range + query.range_count};
            lay_out_task(&tasks[count], (uint32_t)query.k, plan.max_count, words);
            words += task_words(query.k, plan.max_count);
        }
        first_range += query.range_count;
    }
    return count;
}

static svx_status find_candidates(batch_plan plan, uint64_t *candidates, svx_match_tally *outcome)
{
    svx_context *ctx = plan.counter->memory.ctx;
    svx_match_view index = plan.counter->index;
    SVX_SCRATCH(scratch, ctx);
    svx_match_task *host_tasks = SVX_NEW_HOST(&scratch, svx_match_task, plan.n * plan.parts);
    svx_match_task *tasks = SVX_NEW(&scratch, svx_match_task, plan.n * plan.parts);
    svx_match_range *host_ranges = SVX_NEW_HOST(&scratch, svx_match_range, plan.ranges);
    svx_match_range *ranges = SVX_NEW(&scratch, svx_match_range, plan.ranges);
    svx_match_slice *slices = SVX_NEW(&scratch, svx_match_slice, index.chunks * plan.ranges);
    uint64_t *words = SVX_NEW_ZEROS(&scratch, uint64_t, plan.words);
    svx_match_tally *tally = SVX_NEW_ZEROS(&scratch, svx_match_tally, 1);
    SVX_TRY(scratch.status);

    size_t task_count = describe_tasks(plan, words, host_tasks, host_ranges);
    svx_copy_async(ctx, tasks, host_tasks, task_count * sizeof *tasks);
    svx_copy_async(ctx, ranges, host_ranges, plan.ranges * sizeof *ranges);
    SVX_LAUNCH(ctx, find_slices, index.chunks * plan.ranges, index, plan.ranges, ranges, slices);
    svx_match_batch batch = {index.members, plan.max_count, task_count, plan.ranges, tasks,
                             ranges,        slices,         candidates, tally};
    SVX_TWIN(ctx, svx_count_matches)(ctx, batch);
    return svx_copy(ctx, outcome, tally, sizeof *tally);
}

static void deal_out(batch_plan plan, size_t count, const uint64_t *sorted, svx_match *best)
{
    for (size_t q = 0, next = 0; q < plan.n; best += plan.queries[q++].k) {
        size_t first = next;
        while (next < count && svx_candidate_query(sorted[next]) == q) next++;
        for (size_t i = 0; i < plan.queries[q].k; i++)
            best[i] = first + i < next ? svx_candidate_match(sorted[first + i]) : SVX_NO_MATCH;
    }
}

/* SVX_ERR_LIMIT if a count passes the plan's `max_count`. */
static svx_status run_batch(batch_plan plan, svx_match *best)
{
    svx_context *ctx = plan.counter->memory.ctx;
    SVX_SCRATCH(scratch, ctx);
    svx_pairs found = svx_pairs_take(&scratch, SVX_CANDIDATES_PER_K * plan.parts * plan.places);
    SVX_TRY(scratch.status);
    svx_match_tally tally;
    SVX_TRY(find_candidates(plan, found.keys, &tally));
    if (tally.overflowed) return SVX_ERR_LIMIT;

    svx_fill(ctx, found.items, 0, tally.candidates * sizeof *found.items);
    SVX_TRY(svx_sort_pairs(&scratch, tally.candidates, &found));
    uint64_t *sorted = SVX_NEW_HOST(&scratch, uint64_t, tally.candidates);
    SVX_TRY(scratch.status);
    SVX_TRY(svx_copy(ctx, sorted, found.keys, tally.candidates * sizeof *sorted));
    deal_out(plan, tally.candidates, sorted, best);
    return SVX_OK;
}

static svx_status answer(const svx_match_counter *counter, size_t n, const svx_match_query *queries,
                         uint32_t max_count, svx_match *best)
{
    for (size_t done = 0, places = 0; done < n;) {
        batch_plan plan = plan_batch(counter, n - done, queries + done, max_count);
        svx_status status = run_batch(plan, best + places);
        if (status == SVX_ERR_LIMIT && max_count == SVX_NARROW_COUNT)
            status = answer(counter, plan.n, plan.queries, SVX_MATCH_MAX_COUNT, best + places);
        SVX_TRY(status);
        done += plan.n;
        places += plan.places;
    }
    return SVX_OK;
}

static svx_status check_query(svx_context *ctx, size_t q, svx_match_query query)
{
    if (query.k > SVX_MATCH_MAX_K)
        return svx_fail(ctx, SVX_ERR_LIMIT, "query %zu asks for %zu matches; the limit is %d", q,
                        query.k, SVX_MATCH_MAX_K);
    SVX_REQUIRE(ctx, query.ranges || query.range_count == 0, "the ranges of query %zu are NULL", q);
    for (size_t i = 0; i < query.range_count; i++) {
        svx_match_range range = query.ranges[i];
        SVX_REQUIRE(ctx,
                    range.attribute < SVX_MATCH_ATTRIBUTES && range.low <= range.high &&
                        range.weight >= 1 && range.weight <= SVX_MATCH_MAX_COUNT,
                    "range %zu of query %zu needs an attribute below %d, low <= high, and a weight "
                    "from 1 to %d",
                    i, q, SVX_MATCH_ATTRIBUTES, SVX_MATCH_MAX_COUNT);
    }
    return SVX_OK;
}

svx_status svx_match_counter_top(const svx_match_counter *counter, size_t n,
                                 const svx_match_query *queries, svx_match *best)
{
    svx_context *ctx = counter->memory.ctx;
    SVX_REQUIRE(ctx, n == 0 || (queries && best), "the queries or their answers are NULL");
    for (size_t q = 0; q < n; q++) SVX_TRY(check_query(ctx, q, queries[q]));
    svx_status status = answer(counter, n, queries, SVX_NARROW_COUNT, best);
    if (status != SVX_ERR_LIMIT) return status;
    return svx_fail(ctx, status, "a match count is above %d; use smaller weights or fewer ranges",
                    SVX_MATCH_MAX_COUNT);
}
