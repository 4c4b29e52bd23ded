/* Pinned and shareable memory, which cannot come from the pool. The driver takes far longer to make
 * or free either than an exchange lasts, and so does MPI to map a shareable allocation into a
 * neighbour. So small buffers are cut from a few slabs by the buddy method, and the slabs are kept.
 */
#include <algorithm>
#include <cstdlib>

#include "kernels/backend/device/device_cuda.cuh"

/* Its size is a power of two. */
struct svx_buffer {
    svx_buffer *next;
    char *slab, *memory;
    size_t bytes;
    svx_memory where;
    bool in_use;
};

namespace
{

constexpr size_t SMALLEST = 1 << 16, LARGEST = 1 << 24;
/* Pinning takes time for each page, so those slabs are the smaller. */
constexpr size_t PINNED_SLAB = 1 << 21, SHAREABLE_SLAB = 1 << 26;

cudaError_t allocate(svx_memory where, size_t bytes, void **memory)
{
    return where == SVX_MEMORY_PINNED ? cudaMallocHost(memory, bytes) : cudaMalloc(memory, bytes);
}

void release(svx_memory where, void *memory)
{
    where == SVX_MEMORY_PINNED ? cudaFreeHost(memory) : cudaFree(memory);
}

/* NULL if there is no host memory. */
svx_buffer *add_buffer(svx_cuda *cuda, svx_buffer buffer)
{
    auto *kept = static_cast<svx_buffer *>(malloc(sizeof buffer));
    if (!kept) return nullptr;
    buffer.next = cuda->buffers;
    *kept = buffer;
    return cuda->buffers = kept;
}

svx_buffer *add_slab(svx_cuda *cuda, svx_memory where, size_t least)
{
    size_t bytes = std::max(least, where == SVX_MEMORY_PINNED ? PINNED_SLAB : SHAREABLE_SLAB);
    void *memory = nullptr;
    if (allocate(where, bytes, &memory) != cudaSuccess) return nullptr;
    char *first = static_cast<char *>(memory);
    svx_buffer *slab = add_buffer(cuda, {nullptr, first, first, bytes, where, false});
    if (!slab) release(where, memory);
    return slab;
}

/* False unless the other half of the buffer that it was cut from is free too. */
bool join_buddy(svx_cuda *cuda, svx_buffer *buffer)
{
    size_t offset = static_cast<size_t>(buffer->memory - buffer->slab) ^ buffer->bytes;
    for (svx_buffer **link = &cuda->buffers; svx_buffer *other = *link; link = &other->next) {
        if (other->in_use || other->slab != buffer->slab || other->bytes != buffer->bytes ||
            static_cast<size_t>(other->memory - other->slab) != offset)
            continue;
        buffer->memory = std::min(buffer->memory, other->memory);
        buffer->bytes *= 2;
        *link = other->next;
        free(other);
        return true;
    }
    return false;
}

} // namespace

/* Takes the smallest free buffer that will do, and halves it for as long as it still does. */
cudaError_t svx_buffer_take(svx_cuda *cuda, svx_memory where, size_t bytes, void **memory)
{
    if (bytes > LARGEST) return allocate(where, bytes, memory);
    size_t rounded = SMALLEST;
    while (rounded < bytes) rounded *= 2;
    svx_buffer *best = nullptr;
    for (svx_buffer *buffer = cuda->buffers; buffer; buffer = buffer->next)
        if (!buffer->in_use && buffer->where == where && buffer->bytes >= rounded &&
            (!best || buffer->bytes < best->bytes))
            best = buffer;
    if (!best) best = add_slab(cuda, where, rounded);
    if (!best) return cudaErrorMemoryAllocation;
    for (size_t half = best->bytes / 2; half >= rounded; half /= 2) {
        if (!add_buffer(cuda, {nullptr, best->slab, best->memory + half, half, where, false}))
            break;
        best->bytes = half;
    }
    best->in_use = true;
    *memory = best->memory;
    return cudaSuccess;
}

void svx_buffer_give_back(svx_cuda *cuda, svx_memory where, void *memory)
{
    svx_buffer *buffer = cuda->buffers;
    while (buffer && buffer->memory != memory) buffer = buffer->next;
    if (!buffer) return release(where, memory);
    buffer->in_use = false;
    while (join_buddy(cuda, buffer)) {
    }
}

void svx_buffers_free(svx_cuda *cuda)
{
    while (svx_buffer *buffer = cuda->buffers) {
        cuda->buffers = buffer->next;
        if (buffer->memory == buffer->slab) release(buffer->where, buffer->memory);
        free(buffer);
    }
}
