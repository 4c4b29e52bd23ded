/* The inside of a context: failures, progress, the clock and the back end's basic operations. */
#ifndef SVX_CORE_CONTEXT_H
#define SVX_CORE_CONTEXT_H

#include <sparvox/core.h>

#include "core/arena.h"

SVX_BEGIN_DECLS

typedef void svx_host_fn(void *argument, size_t number);

/* Work is queued in order. A fault surfaces at the next synchronize, so nothing else reports one.
 */
typedef struct svx_device_ops {
    void *(*allocate)(svx_context *ctx, svx_memory where, size_t bytes);
    void (*release)(svx_context *ctx, svx_memory where, void *memory);
    void (*copy)(svx_context *ctx, void *to, const void *from, size_t bytes);
    void (*fill)(svx_context *ctx, void *to, int byte, size_t bytes);
    svx_status (*synchronize)(svx_context *ctx);
    /* A GPU has a main stream and a side stream. This makes the other one current. If it `waits`,
     * its later work begins only after all that the first has queued. */
    void (*swap_streams)(svx_context *ctx, bool waits);
    /* Queues `work`, which must launch the same kernels with the same arguments every time. CUDA
     * keeps them as graphs in `*recording`, at first NULL, to replay. Whatever else `work` does,
     * such as synchronising or sending a message, it must hand to `on_host`. */
    void (*repeat)(svx_context *ctx, void (*work)(void *), void *argument, void **recording);
    void (*on_host)(svx_context *ctx, svx_host_fn *call, void *argument, size_t number);
    void (*forget)(svx_context *ctx, void *recording);
    void (*close)(svx_context *ctx);
    /* Between these two the context's GPU is the thread's current one, for code that is not ours:
     * a user's kernel, or MPI. `leave` takes what `enter` returned. */
    void *(*enter)(const svx_context *ctx);
    void (*leave)(const svx_context *ctx, void *before);
} svx_device_ops;

enum { SVX_MESSAGE_BYTES = 2048 };

struct svx_context {
    svx_backend backend;
    const svx_device_ops *device;
    char device_name[256];
    int threads;           /* for every OpenMP region, on either back end */
    char idle_cores[256];  /* why the threads leave much of the node idle; empty if they do not */
    int gpu;               /* CUDA's number for it; -1 on the CPU */
    struct svx_cuda *cuda; /* see kernels/backend/device/device_cuda.cuh */
    void *stream;
    struct svx_comm *comm; /* see mpi/comm.h */
    int rank, ranks;

    char message[SVX_MESSAGE_BYTES];
    bool failure_is_agreed; /* all ranks know of the latest failure; see svx_agree */

    svx_progress_fn *report;
    void *report_user;
    struct svx_timers *timers; /* NULL unless timings are on; see core/timers.h */
    svx_poll_fn *should_stop;
    void *poll_user;

    svx_arena user_memory;
    size_t bytes, peak_bytes;  /* of back-end memory */
    size_t allocations;        /* live ones of any kind */
    size_t failing_allocation; /* for tests: counts down, and the request that reaches 0 fails */
};

/* A NULL context stands for the one that this thread has just failed to make. */
void svx_set_message(svx_context *ctx, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Records why a call failed, and yields `status`. */
#define svx_fail(ctx, status, ...) (svx_set_message(ctx, __VA_ARGS__), (status))

#define SVX_TRY(call)                                                                              \
    do {                                                                                           \
        svx_status tried = (call);                                                                 \
        if (tried != SVX_OK) return tried;                                                         \
    } while (0)

#define SVX_REQUIRE(ctx, condition, ...)                                                           \
    do {                                                                                           \
        if (!(condition)) return svx_fail(ctx, SVX_ERR_ARGUMENT, __VA_ARGS__);                     \
    } while (0)

void svx_progress(const svx_context *ctx, const char *stage, double fraction);
/* Fails on this rank alone if the user wants to stop. The caller must pass that on to svx_agree. */
svx_status svx_poll(svx_context *ctx);
/* Seconds on a monotonic clock. */
double svx_now(void);

typedef struct svx_host_name {
    char text[65];
} svx_host_name;
svx_host_name svx_this_host(void);

/* Like svx_copy, but only queued. Host memory that is not pinned may be reused at once. */
void svx_copy_async(svx_context *ctx, void *to, const void *from, size_t bytes);
/* Copies `count` items into a new array in `arena`, and stores its address in `*out`. Synchronises.
 */
#define SVX_UPLOAD(arena, from, count, out)                                                        \
    SVX_DUPLICATE(arena, SVX_MEMORY_BACKEND, from, count, out)
#define SVX_DOWNLOAD(arena, from, count, out)                                                      \
    SVX_DUPLICATE(arena, SVX_MEMORY_HOST, from, count, out)
#define SVX_DUPLICATE(arena, where, from, count, out)                                              \
    (*(out) = svx_arena_take(arena, where, count, sizeof **(out)),                                 \
     (arena)->status != SVX_OK ? (arena)->status                                                   \
                               : svx_copy((arena)->ctx, *(out), from, (count) * sizeof **(out)))
/* Queues a memset of back-end memory. */
void svx_fill(svx_context *ctx, void *to, int byte, size_t bytes);
/* SVX_NEW, followed by a fill with zeros. */
#define SVX_NEW_ZEROS(arena, type, count) ((type *)svx_take_zeros(arena, count, sizeof(type)))
void *svx_take_zeros(svx_arena *arena, size_t count, size_t size);

SVX_END_DECLS
#endif
