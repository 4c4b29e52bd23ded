/* Opening a back end. */
#ifndef SVX_KERNELS_BACKEND_DEVICE_DEVICE_H
#define SVX_KERNELS_BACKEND_DEVICE_DEVICE_H

#include "core/context.h"

SVX_BEGIN_DECLS

enum { SVX_MOST_GPUS = 64 };

/* The GPUs that a process sees, in the order of CUDA's numbers. Those differ from rank to rank,
 * but a GPU's key, which comes from its UUID, does not. */
typedef struct svx_gpu_list {
    int count;
    uint64_t keys[SVX_MOST_GPUS];
} svx_gpu_list;

void svx_device_open_cpu(svx_context *ctx);
/* Starts the driver. Returns NULL, or why there is no GPU. */
const char *svx_device_list_cuda(svx_gpu_list *list);
/* Takes one of that list. On failure the context keeps its back end. */
svx_status svx_device_open_cuda(svx_context *ctx, int gpu);
/* Does the slow part of opening in advance, on any thread. The opening reports any failure. */
void svx_device_wake_cuda(int gpu);

SVX_END_DECLS
#endif
