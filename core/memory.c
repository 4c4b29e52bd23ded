/* Back-end memory: taking, copying and filling it. */
#include "core/context.h"

svx_status svx_malloc(svx_context *ctx, size_t bytes, void **out)
{
    SVX_SCRATCH(fresh, ctx);
    *out = SVX_NEW(&fresh, char, bytes);
    svx_arena_move(&fresh, &ctx->user_memory, *out);
    return fresh.status;
}

void svx_free(svx_context *ctx, void *memory)
{
    svx_arena_drop(&ctx->user_memory, memory);
}

void svx_copy_async(svx_context *ctx, void *to, const void *from, size_t bytes)
{
    if (bytes > 0) ctx->device->copy(ctx, to, from, bytes);
}

svx_status svx_copy(svx_context *ctx, void *to, const void *from, size_t bytes)
{
    svx_copy_async(ctx, to, from, bytes);
    return svx_synchronize(ctx);
}

void svx_fill(svx_context *ctx, void *to, int byte, size_t bytes)
{
    if (bytes > 0) ctx->device->fill(ctx, to, byte, bytes);
}

void *svx_take_zeros(svx_arena *arena, size_t count, size_t size)
{
    void *memory = svx_arena_take(arena, SVX_MEMORY_BACKEND, count, size);
    if (memory) svx_fill(arena->ctx, memory, 0, count * size);
    return memory;
}

svx_status svx_synchronize(svx_context *ctx)
{
    return ctx->device->synchronize(ctx);
}
