/* Keeps a graph's neighbour lists in segments, and finds how far each node lies above its lowest
 * neighbour. Node 0 is joined to all others, and each of those to the one before it. */
#include <cstdio>

#include <sparvox/segments.cuh>

enum { NODES = 100 };

struct landscape {
    uint32_t degree[NODES];
    float height[NODES], drop[NODES];
};

/* A thread to a row. Padding names the node itself, which is no drop at all. */
__global__ void list_neighbours(svx_segments_view view, const landscape *land, uint32_t *neighbours)
{
    uint32_t node = threadIdx.x;
    svx_segment row = svx_segments_row(view, node);
    for (uint32_t j = 0; j < svx_segment_size(row); j++) {
        uint32_t neighbour = node == 0 ? j + 1 : j * (node - 1);
        neighbours[svx_segment_slot(row, j)] = j < land->degree[node] ? neighbour : node;
    }
}

/* A warp to a strip. */
__global__ void find_drops(svx_segments_view view, const uint32_t *neighbours, landscape *land)
{
    uint32_t strip = blockIdx.x, node = strip * SVX_STRIP_ROWS + threadIdx.x;
    float drop = svx_strip_reduce(
        view, strip, node < NODES ? land->height[node] : 0, 0.0f,
        [](float a, float b) { return fmaxf(a, b); },
        [&](size_t slot, float height) { return height - land->height[neighbours[slot]]; });
    if (node < NODES) land->drop[node] = drop;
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
    landscape host = {{NODES - 1}, {500}, {}}, *land = nullptr;
    for (int node = 1; node < NODES; node++) host.degree[node] = 2, host.height[node] = node * node;

    svx_segments *segments = nullptr;
    uint32_t *neighbours = nullptr;
    bool failed =
        svx_malloc(ctx, sizeof host, (void **)&land) || svx_copy(ctx, land, &host, sizeof host) ||
        svx_segments_create(ctx, NODES, land->degree, nullptr, &segments) ||
        svx_malloc(ctx, svx_segments_slots(segments) * sizeof *neighbours, (void **)&neighbours);
    if (!failed) {
        auto stream = static_cast<cudaStream_t>(svx_context_stream(ctx));
        svx_segments_view view = svx_segments_get_view(segments);
        list_neighbours<<<1, NODES, 0, stream>>>(view, land, neighbours);
        find_drops<<<svx_segments_strips(view), SVX_STRIP_ROWS, 0, stream>>>(view, neighbours,
                                                                             land);
        failed = svx_copy(ctx, &host, land, sizeof host);
    }
    if (failed)
        fprintf(stderr, "%s\n", svx_context_message(ctx));
    else
        printf("drops at nodes 0, 1, 10 and 99: %g %g %g %g\n", host.drop[0], host.drop[1],
               host.drop[10], host.drop[99]);
    svx_free(ctx, neighbours);
    svx_segments_destroy(segments);
    svx_free(ctx, land);
    svx_context_destroy(ctx);
    return failed;
}
