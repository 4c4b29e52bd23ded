/* How much more memory a back end can hand out. */
#ifndef SVX_KERNELS_BACKEND_DEVICE_MEMORY_LIMIT_H
#define SVX_KERNELS_BACKEND_DEVICE_MEMORY_LIMIT_H

#include "kernels/backend/launch/launch.h"

SVX_BEGIN_DECLS

enum { SVX_MEMORY_LIMITS = 3 };

/* One limit on back-end memory. */
typedef struct svx_memory_limit {
    uint64_t key;    /* the same for the ranks of a node that it limits together */
    double free;     /* bytes that any of them can take */
    double reserved; /* bytes that are this rank's, in use or not */
} svx_memory_limit;

/* These lower the `free` of the limits that they find. The CPU's are the node's, its control
 * group's and, last, the process's own; the GPU has only the first. */
void svx_find_memory_limits_cpu(const svx_context *ctx, svx_memory_limit limits[SVX_MEMORY_LIMITS]);
void svx_find_memory_limits_cuda(const svx_context *ctx,
                                 svx_memory_limit limits[SVX_MEMORY_LIMITS]);
/* The control groups' limit: `groups` is the file that lists the process's groups, and `mount` is
 * where they are mounted. */
void svx_find_cgroup_limit(const char *groups, const char *mount, svx_memory_limit *limit);

SVX_END_DECLS
#endif
