#include "kernels/backend/device/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

static void *allocate(svx_context *ctx, svx_memory where, size_t bytes)
{
    (void)ctx, (void)where;
    /* Faulting in small pages would cost more than the first pass over the array. */
    bool huge = bytes >= HUGE_PAGE;
    void *memory = NULL;
    if (posix_memalign(&memory, huge ? HUGE_PAGE : CACHE_LINE, bytes) != 0) return NULL;
    if (huge) madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

static void release(svx_context *ctx, svx_memory where, void *memory)
{
    (void)ctx, (void)where;
    free(memory);
}

static void copy(svx_context *ctx, void *to, const void *from, size_t bytes)
{
    (void)ctx;
    memcpy(to, from, bytes);
}

static void fill(svx_context *ctx, void *to, int byte, size_t bytes)
{
    (void)ctx;
    memset(to, byte, bytes);
}

static svx_status synchronize(svx_context *ctx)
{
    (void)ctx;
    return SVX_OK;
}

static void swap_streams(svx_context *ctx, bool waits)
{
    (void)ctx, (void)waits;
}

static void repeat(svx_context *ctx, void (*work)(void *), void *argument, void **recording)
{
    (void)ctx, (void)recording;
    work(argument);
}

static void on_host(svx_context *ctx, svx_host_fn *call, void *argument, size_t number)
{
    (void)ctx;
    call(argument, number);
}

static void forget(svx_context *ctx, void *recording)
{
    (void)ctx, (void)recording;
}

static void close_device(svx_context *ctx)
{
    (void)ctx;
}

static void *enter(const svx_context *ctx)
{
    (void)ctx;
    return NULL;
}

static void leave(const svx_context *ctx, void *before)
{
    (void)ctx, (void)before;
}

void svx_device_open_cpu(svx_context *ctx)
{
    static const svx_device_ops ops = {allocate,    release,      copy,   fill,
                                       synchronize, swap_streams, repeat, on_host,
                                       forget,      close_device, enter,  leave};
    ctx->backend = SVX_BACKEND_CPU;
    ctx->device = &ops;
    ctx->gpu = -1;
    snprintf(ctx->device_name, sizeof ctx->device_name, "%d thread%s", ctx->threads,
             ctx->threads == 1 ? "" : "s");
}
