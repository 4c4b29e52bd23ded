#include "core/arena.h"

#include <assert.h>
#include <stdlib.h>

#include "core/context.h"

typedef struct svx_allocation {
    struct svx_allocation *older;
    void *memory;
    size_t bytes;
    svx_memory where;
} svx_allocation;

svx_arena svx_arena_on(svx_context *ctx)
{
    return (svx_arena){.ctx = ctx};
}

static bool is_on_backend(svx_memory where)
{
    return where == SVX_MEMORY_BACKEND || where == SVX_MEMORY_SHAREABLE;
}

static void *allocate(svx_context *ctx, svx_memory where, size_t bytes)
{
    if (ctx->failing_allocation > 0 && --ctx->failing_allocation == 0) return NULL;
    if (bytes == 0) bytes = 1;
    return where == SVX_MEMORY_HOST ? calloc(1, bytes) : ctx->device->allocate(ctx, where, bytes);
}

void *svx_arena_take(svx_arena *arena, svx_memory where, size_t count, size_t size)
{
    if (arena->status != SVX_OK) return NULL;
    svx_context *ctx = arena->ctx;
    bool possible = size == 0 || count <= PTRDIFF_MAX / size;
    svx_allocation *record = possible ? malloc(sizeof *record) : NULL;
    void *memory = record ? allocate(ctx, where, count * size) : NULL;
    if (!memory) {
        free(record);
        bool on_gpu = is_on_backend(where) && ctx->backend == SVX_BACKEND_CUDA;
        arena->status =
            svx_fail(ctx, SVX_ERR_MEMORY,
                     "out of %s memory: rank %d needs %.3g GB on top of %.3g GB; spread the job "
                     "over more %s",
                     on_gpu ? "GPU" : "host", ctx->rank, 1e-9 * (double)count * (double)size,
                     1e-9 * (double)ctx->bytes, on_gpu ? "GPUs" : "nodes");
        return NULL;
    }
    *record = (svx_allocation){arena->newest, memory, count * size, where};
    arena->newest = record;
    ctx->allocations++;
    if (is_on_backend(where)) ctx->bytes += record->bytes;
    if (ctx->bytes > ctx->peak_bytes) ctx->peak_bytes = ctx->bytes;
    return memory;
}

static svx_allocation *unlink_record(svx_arena *arena, const void *memory)
{
    svx_allocation **link = &arena->newest;
    while (*link && (*link)->memory != memory) link = &(*link)->older;
    svx_allocation *record = *link;
    assert(record || !memory);
    if (record) *link = record->older;
    return record;
}

void svx_arena_drop(svx_arena *arena, const void *memory)
{
    svx_allocation *record = unlink_record(arena, memory);
    if (!record) return;
    svx_context *ctx = arena->ctx;
    if (record->where == SVX_MEMORY_HOST)
        free(record->memory);
    else
        ctx->device->release(ctx, record->where, record->memory);
    if (is_on_backend(record->where)) ctx->bytes -= record->bytes;
    ctx->allocations--;
    free(record);
}

void svx_arena_move(svx_arena *from, svx_arena *to, const void *memory)
{
    svx_allocation *record = unlink_record(from, memory);
    if (!record) return;
    record->older = to->newest;
    to->newest = record;
}

void svx_arena_absorb(svx_arena *to, svx_arena *from)
{
    while (from->newest) svx_arena_move(from, to, from->newest->memory);
}

svx_arena svx_arena_keep(svx_arena *arena)
{
    svx_arena kept = *arena;
    *arena = svx_arena_on(kept.ctx);
    return kept;
}

void svx_arena_release(svx_arena *arena)
{
    svx_arena doomed = svx_arena_keep(arena);
    while (doomed.newest) svx_arena_drop(&doomed, doomed.newest->memory);
}
