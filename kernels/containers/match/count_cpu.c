#include <string.h>

#include "kernels/containers/match/count_shared.h"

static void count_chunk(svx_match_batch batch, svx_match_task task, uint32_t chunk,
                        uint32_t threshold, uint16_t *counters)
{
    memset(counters, 0, SVX_MATCH_CHUNK * sizeof *counters);
    for (size_t range = task.first_range; range < task.end_range; range++) {
        svx_match_slice slice = batch.slices[chunk * batch.range_count + range];
        uint32_t weight = batch.ranges[range].weight;
        for (size_t posting = slice.begin; posting < slice.end; posting++) {
            uint32_t member = batch.members[posting], count = counters[member] + weight;
            counters[member] = (uint16_t)count;
            if (count > threshold)
                threshold = svx_queue_offer(task.queue, chunk * SVX_MATCH_CHUNK + member,
                                            count - weight, count);
        }
    }
}

static void run_task(svx_match_batch batch, svx_match_task task)
{
    uint16_t counters[SVX_MATCH_CHUNK];
    svx_match_rise rise = {0};
    for (uint32_t chunk = task.first_chunk; chunk < task.end_chunk; chunk++) {
        count_chunk(batch, task, chunk, rise.threshold, counters);
        svx_match_renew(&task, chunk, counters, sizeof *counters, 0, 1);
        if (task.queue.state->threshold == rise.threshold) continue;
        rise = (svx_match_rise){task.queue.state->threshold, chunk, 0};
        if (rise.threshold == SVX_QUEUE_OVERFLOWED) break;
        for (uint32_t member = 0; member < SVX_MATCH_CHUNK && rise.ties < task.queue.k; member++)
            if (counters[member] == rise.threshold) task.ties[rise.ties++] = (uint16_t)member;
    }
    svx_match_finish(batch, task, rise, 0, 1);
}

void svx_count_matches_cpu(svx_context *ctx, svx_match_batch batch)
{
#pragma omp parallel for schedule(dynamic) num_threads(ctx->threads)
    for (size_t task = 0; task < batch.task_count; task++) run_task(batch, batch.tasks[task]);
}
