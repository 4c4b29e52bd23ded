/* An insert reads a line and then writes it, and costs least if the line is still in L2 by then. So
 * few keys are in flight, and none waits for another lane's long chain or trip to the pool: a
 * thread gives each of its keys one quick try, and only afterwards sees to the few that need more.
 */
#include <sparvox/detail/warp.cuh>

#include "kernels/backend/launch/emit_cuda.cuh"
#include "kernels/containers/hash/batch_shared.h"

namespace
{

constexpr int KEYS_PER_ROUND = 64, BLOCKS_PER_MULTIPROCESSOR = 4;

/* Returns the key that the slot held. Hopper publishes key and value in one access.
 *
 * The slow path may meanwhile swap the same slot's key alone, and then store its value. PTX does
 * not order accesses of mixed sizes: this assumes that L2 applies each one whole, and that a swap
 * which fails writes nothing. */
__device__ uint64_t fill_if_empty(svx_slot *slot, svx_slot entry)
{
#if __CUDA_ARCH__ >= 900 && SVX_HAS_B128
    return atomicCAS(slot, svx_slot{SVX_SLOT_EMPTY, 0}, entry).key;
#else
    uint64_t held = svx_atomic_cas_64(&slot->key, SVX_SLOT_EMPTY, entry.key);
    if (held == SVX_SLOT_EMPTY) slot->value = entry.value;
    return held;
#endif
}

/* Gives up at an erased slot, a lost race or the end of the slab. Cached loads will do: a key stays
 * where it is, and a slot that only looks empty fails the swap. */
__device__ svx_claim try_first_slab(const svx_hash_table &table, svx_slot entry)
{
    svx_probe probe = svx_probe_start(&table, entry.key);
    uint64_t held;
    do held = svx_probe_slot(&probe)->key;
    while (held >= SVX_SLOT_MARKS && held != probe.key && svx_probe_step(&probe));

    if (held == SVX_SLOT_EMPTY)
        held = fill_if_empty(svx_probe_slot(&probe), {probe.key, entry.value});
    bool is_new = held == SVX_SLOT_EMPTY;
    return {is_new || held == probe.key ? svx_probe_slot(&probe) : nullptr, is_new};
}

__device__ svx_slot load_entry(const svx_insert_job &job, size_t i)
{
    return i < job.batch.n ? svx_slot{job.batch.keys[i], svx_insert_value(&job, i)} : svx_slot{};
}

__global__ void __launch_bounds__(SVX_BLOCK_THREADS)
    insert_batch(svx_insert_job job, svx_sum_space *space, svx_sums *sums)
{
    size_t n = job.batch.n, stride = gridDim.x * SVX_BLOCK_THREADS, inserted = 0, refused = 0;
    for (size_t round = 0; round < n; round += KEYS_PER_ROUND * stride) {
        size_t first = round + svx_thread_number();
        uint64_t unsettled = 0;
        svx_slot next = load_entry(job, first);
        for (int k = 0; k < KEYS_PER_ROUND && round + k * stride < n; k++) {
            size_t i = first + k * stride;
            svx_slot entry = next;
            next = load_entry(job, i + stride);
            if (i < n) {
                svx_claim claim = try_first_slab(job.batch.table, entry);
                svx_insert_report(&job, i, claim);
                inserted += claim.is_new;
                unsettled |= uint64_t{!claim.slot} << k;
            }
            __syncwarp();
        }
        for (; unsettled; unsettled &= unsettled - 1) {
            svx_claim claim = svx_insert_item(&job, first + svx_lowest_bit(unsettled) * stride);
            inserted += claim.is_new;
            refused += !claim.slot;
        }
        __syncwarp();
    }
    svx_reduce_grid(svx_terms(inserted, 0, refused), space, sums);
}

} // namespace

void svx_hash_insert_batch_cuda(svx_context *ctx, svx_insert_job job, svx_sums *sums)
{
    unsigned blocks = svx_min_size(svx_sum_blocks_for(job.batch.n),
                                   BLOCKS_PER_MULTIPROCESSOR * ctx->cuda->multiprocessors);
    insert_batch<<<blocks, SVX_BLOCK_THREADS, 0, svx_stream(ctx)>>>(job, ctx->cuda->sum_space,
                                                                    sums);
}
