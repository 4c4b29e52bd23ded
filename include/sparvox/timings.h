/* sparvox/timings.h: where a context's time and messages go, by phase and multigrid level. */
#ifndef SVX_TIMINGS_H
#define SVX_TIMINGS_H

#include <sparvox/core.h>

SVX_BEGIN_DECLS

/** One level of one phase, without the levels below it. Times are means over the ranks; each count
 * is that of the rank where it is largest. */
typedef struct svx_timing {
    /** "read", "grid", "components", "setup", "solve", "write" or "other". */
    const char *phase;
    int level;                   /**< 0 for the voxels, and for all work outside the multigrid. */
    int64_t visits, rows;        /**< How often it was entered; the most rows of a coarse level. */
    double seconds, mpi_seconds; /**< The second is part of the first. */
    int64_t exchanges, messages, bytes;    /**< Point-to-point rounds, and what they sent. */
    int64_t collectives, collective_bytes; /**< Collective calls, and the bytes received. */
} svx_timing;

/** Starts to count, from zero. From now on the context synchronises whenever the phase or level
 * changes, and launches kernels that it would have replayed as a CUDA graph, so a GPU runs slower.
 * Contexts that svx_context_create_alone then makes from it count with it. Collective. */
SVX_API svx_status svx_timings_start(svx_context *ctx);
/** The `count` levels that have run so far. They last until the next call. Collective. */
SVX_API svx_status svx_timings_get(svx_context *ctx, size_t *count, const svx_timing **timings);

SVX_END_DECLS
#endif
