/* A thread block runs a task, with one chunk's counters packed in shared memory. */
#include <sparvox/detail/warp.cuh>

#include "kernels/backend/device/device_cuda.cuh"
#include "kernels/containers/match/count_shared.h"

/* Wide counters take all 64 KiB that a Turing card has, and it also runs code built for Volta. */
#define HAS_SPARE_SHARED_MEMORY (__CUDA_ARCH__ >= 800)

using svx::detail::lane;

namespace
{

constexpr unsigned THREADS = SVX_QUEUE_THREADS, WARPS = THREADS / SVX_WARP, LOADS = 4;

extern __shared__ uint4 counter_space[];

/* Returns the count before. A count that outgrows its field spills into the next, but is offered
 * to the queue in full, which then declares the task void. */
template <class Counter>
__device__ uint32_t add_to_counter(uint32_t member, uint32_t weight)
{
    constexpr unsigned per_word = sizeof(uint32_t) / sizeof(Counter);
    unsigned shift = member % per_word * 8 * sizeof(Counter);
    uint32_t *word = reinterpret_cast<uint32_t *>(counter_space) + member / per_word;
    return static_cast<Counter>(atomicAdd(word, weight << shift) >> shift);
}

/* Warps take a range each, or share all of them if there are too few to go round. */
template <class Counter>
__device__ void count_chunk(const svx_match_batch &batch, const svx_match_task &task,
                            uint32_t chunk, uint32_t threshold)
{
    bool share = task.end_range - task.first_range < WARPS;
    unsigned team = share ? THREADS : SVX_WARP;
    for (size_t range = task.first_range + threadIdx.x / team; range < task.end_range;
         range += THREADS / team) {
        svx_match_slice slice = batch.slices[chunk * batch.range_count + range];
        uint32_t weight = batch.ranges[range].weight;
        for (size_t at = size_t{slice.begin} + threadIdx.x % team; at < slice.end;
             at += LOADS * team) {
            uint32_t members[LOADS], left = slice.end - at;
#pragma unroll
            for (unsigned i = 0; i < LOADS; i++)
                if (i * team < left) members[i] = __ldg(batch.members + at + i * team);
#pragma unroll
            for (unsigned i = 0; i < LOADS; i++) {
                if (i * team >= left) break;
                uint32_t before = add_to_counter<Counter>(members[i], weight);
                if (before + weight > threshold)
                    threshold = svx_queue_offer(task.queue, chunk * SVX_MATCH_CHUNK + members[i],
                                                before, before + weight);
            }
        }
    }
}

/* Stably compacts the first k members whose count is `threshold`, and returns how many that is. */
template <class Counter>
__device__ uint32_t collect_ties(const svx_match_task &task, uint32_t threshold)
{
    constexpr unsigned per_warp = SVX_MATCH_CHUNK / WARPS;
#if HAS_SPARE_SHARED_MEMORY
    __shared__ uint32_t of_warp[WARPS];
#else
    uint32_t *of_warp = task.queue.state->ties_of_warp;
#endif
    const Counter *counters = reinterpret_cast<const Counter *>(counter_space);
    uint32_t warp = threadIdx.x / SVX_WARP, first = warp * per_warp + lane(), mine = 0;
#pragma unroll 8
    for (unsigned i = 0; i < per_warp; i += SVX_WARP) mine += counters[first + i] == threshold;
#pragma unroll
    for (int step = 1; step < SVX_WARP; step *= 2)
        mine += __shfl_xor_sync(SVX_ALL_LANES, mine, step);
    if (lane() == 0) of_warp[warp] = mine;
    __syncthreads();

    uint32_t before = 0, total = 0, k = task.queue.k;
    for (unsigned other = 0; other < WARPS; other++) {
        if (other == warp) before = total;
        total += of_warp[other];
    }
    for (uint32_t member = first, end = min(before + mine, k); before < end; member += SVX_WARP) {
        bool ties = counters[member] == threshold;
        unsigned votes = __ballot_sync(SVX_ALL_LANES, ties);
        uint32_t place = before + svx::detail::count_below(votes);
        if (ties && place < k) task.ties[place] = member;
        before += __popc(votes);
    }
    __syncthreads();
    return min(total, k);
}

template <class Counter>
__global__ void __launch_bounds__(THREADS, svx::detail::resident_blocks(THREADS, 6))
    run_tasks(svx_match_batch batch)
{
#if HAS_SPARE_SHARED_MEMORY
    __shared__ svx_match_task task;
    if (threadIdx.x == 0) task = batch.tasks[blockIdx.x];
    __syncthreads();
#else
    const svx_match_task &task = batch.tasks[blockIdx.x];
#endif
    svx_match_rise rise = {};
    for (uint32_t chunk = task.first_chunk; chunk < task.end_chunk; chunk++) {
#pragma unroll
        for (unsigned i = 0; i < SVX_MATCH_CHUNK * sizeof(Counter) / sizeof(uint4); i += THREADS)
            counter_space[i + threadIdx.x] = {};
        __syncthreads();
        count_chunk<Counter>(batch, task, chunk, rise.threshold);
        __syncthreads();
        svx_match_renew(&task, chunk, counter_space, sizeof(Counter), threadIdx.x, THREADS);
        uint32_t threshold = svx_atomic_load(&task.queue.state->threshold);
        if (threshold == rise.threshold) continue;
        rise = {threshold, chunk, collect_ties<Counter>(task, threshold)};
        if (threshold == SVX_QUEUE_OVERFLOWED) break;
    }
    svx_match_finish(batch, task, rise, threadIdx.x, THREADS);
}

template <class Counter>
void launch(svx_context *ctx, svx_match_batch batch)
{
    constexpr int bytes = SVX_MATCH_CHUNK * sizeof(Counter);
    svx_stream stream(ctx);
    cudaFuncSetAttribute(run_tasks<Counter>, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
    run_tasks<Counter><<<batch.task_count, THREADS, bytes, stream>>>(batch);
}

} // namespace

void svx_count_matches_cuda(svx_context *ctx, svx_match_batch batch)
{
    if (batch.task_count == 0) return;
    if (batch.max_count == SVX_NARROW_COUNT)
        launch<uint8_t>(ctx, batch);
    else
        launch<uint16_t>(ctx, batch);
}
