/* How much more memory a back end can hand out. */
#ifndef SVX_KERNELS_BACKEND_DEVICE_SUPPLY_H
#define SVX_KERNELS_BACKEND_DEVICE_SUPPLY_H

#include "kernels/backend/launch/launch.h"

SVX_BEGIN_DECLS

enum { SVX_SUPPLIES = 3 };

/* One limit on back-end memory. */
typedef struct svx_supply {
    uint64_t key;    /* the same for the ranks of a node that it limits together */
    double free;     /* bytes that any of them can take */
    double reserved; /* bytes that are this rank's, in use or not */
} svx_supply;

/* These lower the `free` of the limits that they find. The CPU's are the node's, its control
 * group's and, last, the process's own; the GPU has only the first. */
void svx_find_supplies_cpu(const svx_context *ctx, svx_supply supplies[SVX_SUPPLIES]);
void svx_find_supplies_cuda(const svx_context *ctx, svx_supply supplies[SVX_SUPPLIES]);
/* The part of the first that reads control groups: `groups` is the process's list of them, and
 * `mount` where they are mounted. */
void svx_find_group_supply(const char *groups, const char *mount, svx_supply *supply);

SVX_END_DECLS
#endif
