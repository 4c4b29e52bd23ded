#include "core/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static _Thread_local char creation_message[SVX_MESSAGE_BYTES] = "there is no context";

const char *svx_version(void)
{
    return SVX_VERSION;
}

svx_backend svx_context_backend(const svx_context *ctx)
{
    return ctx->backend;
}

const char *svx_context_device(const svx_context *ctx)
{
    return ctx->device_name;
}

const char *svx_context_warning(const svx_context *ctx)
{
    return ctx->backend == SVX_BACKEND_CPU && ctx->idle_cores[0] ? ctx->idle_cores : NULL;
}

int svx_context_gpu(const svx_context *ctx)
{
    return ctx->gpu;
}

void *svx_context_stream(const svx_context *ctx)
{
    return ctx->stream;
}

int svx_context_rank(const svx_context *ctx)
{
    return ctx->rank;
}

int svx_context_ranks(const svx_context *ctx)
{
    return ctx->ranks;
}

const char *svx_context_message(const svx_context *ctx)
{
    return ctx ? ctx->message : creation_message;
}

void svx_set_message(svx_context *ctx, const char *format, ...)
{
    char text[SVX_MESSAGE_BYTES] = ""; /* a copy, since an argument may be the old message */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(ctx ? ctx->message : creation_message, text, sizeof text);
    if (ctx) ctx->failure_is_agreed = false;
}

void svx_context_on_progress(svx_context *ctx, svx_progress_fn *report, void *user)
{
    ctx->report = report;
    ctx->report_user = user;
}

void svx_progress(const svx_context *ctx, const char *stage, double fraction)
{
    if (ctx->report && ctx->rank == 0) ctx->report(ctx->report_user, stage, fraction);
}

void svx_context_on_poll(svx_context *ctx, svx_poll_fn *should_stop, void *user)
{
    ctx->should_stop = should_stop;
    ctx->poll_user = user;
}

svx_status svx_poll(svx_context *ctx)
{
    if (!ctx->should_stop || !ctx->should_stop(ctx->poll_user)) return SVX_OK;
    return svx_fail(ctx, SVX_ERR_INTERRUPTED, "interrupted on rank %d", ctx->rank);
}

svx_host_name svx_this_host(void)
{
    svx_host_name name = {""};
    gethostname(name.text, sizeof name.text - 1);
    return name;
}

double svx_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
