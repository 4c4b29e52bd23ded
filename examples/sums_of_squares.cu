/* Both maps inside kernels. The first counts the ways to write a number as a sum of two squares;
 * the second collects, in order, the numbers for which there are at least four. */
#include <cinttypes>
#include <cstdio>

#include <sparvox/hash_map.h>
#include <sparvox/sparse_vector.h>

constexpr unsigned SIDE = 64, WAYS = 4, SHOWN = 3;

static __global__ void count_ways(svx_hash_view ways)
{
    uint64_t a = blockIdx.x, b = threadIdx.x;
    if (a > b) return;
    svx_hash_entry entry = svx_hash_insert(&ways, a * a + b * b);
    if (entry.value) atomicAdd(reinterpret_cast<unsigned long long *>(entry.value), 1);
}

static __global__ void collect(svx_hash_view ways, svx_sparse_queue queue)
{
    uint64_t number = blockIdx.x * SIDE + threadIdx.x;
    const uint64_t *count = svx_hash_find(&ways, number);
    if (!count || *count < WAYS) return;
    size_t slot = svx_sparse_insert(&queue, number, 0);
    *static_cast<uint64_t *>(svx_sparse_record(&queue, 0, slot)) = *count;
}

static bool fails(svx_context *ctx, svx_hash_map *ways, svx_sparse_vector *rich)
{
    auto stream = static_cast<cudaStream_t>(svx_context_stream(ctx));
    svx_status status;
    do { /* the map starts too small, and is larger after each refusal */
        svx_hash_map_clear(ways);
        count_ways<<<SIDE, SIDE, 0, stream>>>(svx_hash_map_get_view(ways));
    } while ((status = svx_hash_map_commit(ways)) == SVX_ERR_FULL);

    svx_sparse_queue queue;
    if (status || svx_sparse_vector_open_queue(rich, SIDE, SIDE, 0, &queue)) return true;
    collect<<<SIDE, SIDE, 0, stream>>>(svx_hash_map_get_view(ways), queue);
    uint64_t numbers[SHOWN], counts[SHOWN];
    if (svx_sparse_vector_flush(rich) ||
        svx_copy(ctx, numbers, svx_sparse_vector_keys(rich), sizeof numbers) ||
        svx_copy(ctx, counts, svx_sparse_vector_field(rich, 0), sizeof counts))
        return true;
    for (unsigned i = 0; i < SHOWN; i++)
        printf("%" PRIu64 " in %" PRIu64 " ways\n", numbers[i], counts[i]);
    return false;
}

int main()
{
    svx_context *ctx;
    if (svx_context_create(&ctx) != SVX_OK) {
        fprintf(stderr, "%s\n", svx_context_message(NULL));
        return 1;
    }
    if (svx_context_use(ctx, SVX_BACKEND_CUDA) != SVX_OK) {
        printf("skipped: %s\n", svx_context_message(ctx));
        svx_context_destroy(ctx);
        return 77;
    }
    const svx_sparse_field count = {SVX_U64, 1, SVX_MAX, nullptr};
    svx_hash_map *ways = nullptr;
    svx_sparse_vector *rich = nullptr;
    bool failed = svx_hash_map_create(ctx, 0, &ways) ||
                  svx_sparse_vector_create(ctx, 1, &count, &rich) || fails(ctx, ways, rich);
    if (failed) fprintf(stderr, "%s\n", svx_context_message(ctx));
    svx_sparse_vector_destroy(rich);
    svx_hash_map_destroy(ways);
    svx_context_destroy(ctx);
    return failed;
}
