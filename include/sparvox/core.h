/* sparvox/core.h: the context, statuses and back-end memory.
 *
 * A call marked "collective" must be made by every rank of the context, and returns the same status
 * and message on all of them. Other calls are local to the rank. A context serves one thread at a
 * time. */
#ifndef SVX_CORE_H
#define SVX_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define SVX_BEGIN_DECLS extern "C" {
#define SVX_END_DECLS }
#else
#define SVX_BEGIN_DECLS
#define SVX_END_DECLS
#endif
#define SVX_API __attribute__((visibility("default")))

SVX_BEGIN_DECLS

/** Like every enum here, it may gain values at its end. */
typedef enum svx_status {
    SVX_OK = 0,
    SVX_ERR_ARGUMENT,    /**< The caller asked for something that makes no sense. */
    SVX_ERR_INPUT,       /**< A file is missing, damaged or not what the call needs. */
    SVX_ERR_LIMIT,       /**< The job is past a documented limit. */
    SVX_ERR_MEMORY,      /**< Out of host or device memory. */
    SVX_ERR_FULL,        /**< A queue or table of fixed size overflowed. */
    SVX_ERR_DEVICE,      /**< There is no usable GPU, or it reported a fault. */
    SVX_ERR_CONVERGENCE, /**< A solver did not reach its tolerance. */
    SVX_ERR_OUTPUT,      /**< A file could not be written. */
    SVX_ERR_INTERRUPTED  /**< A rank's svx_poll_fn asked for it. */
} svx_status;

typedef enum svx_backend { SVX_BACKEND_AUTO, SVX_BACKEND_CPU, SVX_BACKEND_CUDA } svx_backend;

typedef struct svx_context svx_context;

/** Told, on rank 0 only, that `fraction` (0 to 1) of `stage` is done. */
typedef void svx_progress_fn(void *user, const char *stage, double fraction);
/** Asked during a solve, on the calling thread and at least once an iteration, whether to give up.
 * If it says so on any rank, the solve fails on all with SVX_ERR_INTERRUPTED. */
typedef bool svx_poll_fn(void *user);

SVX_API const char *svx_version(void);

/** Makes a context on all ranks of the job, with the CPU back end. Collective. If MPI is not
 * running, this starts it, and it ends for good with the last context that was made here. See also
 * sparvox/mpi.h. On failure `*out` is NULL, and svx_context_message(NULL) says why.
 * SVX_ERR_ARGUMENT: MPI has ended, or the launcher belongs to another MPI and so has started lone
 * copies. With SPARVOX_ALONE=1 in the environment, each process is a job of its own. */
SVX_API svx_status svx_context_create(svx_context **out);
/** Makes a context of this rank alone, with the threads, back end, GPU and svx_poll_fn that it has
 * in `ctx`: for small jobs that are best done one per rank. Destroy it before `ctx`. On failure
 * `*out` is NULL. */
SVX_API svx_status svx_context_create_alone(svx_context *ctx, svx_context **out);
/** Collective. Destroy everything that borrows the context first. Accepts NULL. */
SVX_API void svx_context_destroy(svx_context *ctx);

/** Picks the back end, before any back-end memory is taken. Collective. The ranks of a node spread
 * over the GPUs that they see. SVX_BACKEND_AUTO means CUDA if every rank has a GPU, and otherwise
 * the CPU; svx_context_message then says why. It always means the CPU in a program whose kernels
 * were built for nothing else.
 *
 * The GPU becomes the calling thread's current device, until the program chooses another or
 * destroys the context. Other calls find it from any thread, and leave the current device alone. */
SVX_API svx_status svx_context_use(svx_context *ctx, svx_backend backend);
#ifdef SVX_KERNELS_LACK_CUDA /* from CMake's svx_add_kernels */
/** Private. */
static inline svx_status svx_use_cpu_by_default(svx_context *ctx, svx_backend backend)
{
    return svx_context_use(ctx, backend == SVX_BACKEND_AUTO ? SVX_BACKEND_CPU : backend);
}
/** Private. */
#define svx_context_use svx_use_cpu_by_default
#endif
/** A hint that svx_context_use will ask for a GPU. Starting one takes half a second or more, so
 *  this starts it on another thread while the caller does other work, such as reading. */
SVX_API void svx_context_wake_gpu(svx_context *ctx);
SVX_API svx_backend svx_context_backend(const svx_context *ctx);
/** This rank's processor in words, such as "NVIDIA H100 80GB HBM3" or "8 threads". */
SVX_API const char *svx_context_device(const svx_context *ctx);
/** NULL, or why the CPU back end leaves many cores of this rank's node idle, and the remedy. */
SVX_API const char *svx_context_warning(const svx_context *ctx);
/** The number to give cudaSetDevice before launching on the context's stream; -1 on the CPU. */
SVX_API int svx_context_gpu(const svx_context *ctx);
/** The cudaStream_t that orders all of the context's work; NULL on the CPU. */
SVX_API void *svx_context_stream(const svx_context *ctx);
SVX_API int svx_context_rank(const svx_context *ctx);
SVX_API int svx_context_ranks(const svx_context *ctx);
/** Gives every rank the `bytes` that rank `from` has in host `memory`. Collective. */
SVX_API void svx_context_broadcast(svx_context *ctx, int from, void *memory, size_t bytes);
/** The largest `value` that any rank passes. Collective. */
SVX_API int64_t svx_context_largest(svx_context *ctx, int64_t value);
/** Gives rank 0 the `bytes` that each rank has in host `memory`, joined in the order of the ranks.
 * `*all` is from malloc there, and NULL elsewhere. Collective. */
SVX_API svx_status svx_context_gather(svx_context *ctx, const void *memory, size_t bytes,
                                      void **all, size_t *all_bytes);

/** Why the last failed call failed. Valid until the next call on the context. Accepts the NULL that
 * a failed creation leaves, on the same thread. */
SVX_API const char *svx_context_message(const svx_context *ctx);
SVX_API void svx_context_on_progress(svx_context *ctx, svx_progress_fn *report, void *user);
/** Any of the ranks may have one; NULL removes it. It adds no communication. */
SVX_API void svx_context_on_poll(svx_context *ctx, svx_poll_fn *should_stop, void *user);
/** The most back-end memory that any one rank has held at a time. Collective. */
SVX_API size_t svx_context_peak_bytes(svx_context *ctx);

/** Takes back-end memory: device memory under CUDA, host memory otherwise. It is not cleared. */
SVX_API svx_status svx_malloc(svx_context *ctx, size_t bytes, void **out);
SVX_API void svx_free(svx_context *ctx, void *memory); /**< Accepts NULL. */
/** Copies between any two of host and back-end memory. Synchronises. */
SVX_API svx_status svx_copy(svx_context *ctx, void *to, const void *from, size_t bytes);
/** Waits for the back end's queued work, and reports any fault in it. */
SVX_API svx_status svx_synchronize(svx_context *ctx);

SVX_END_DECLS
#endif
