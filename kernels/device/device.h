/* Opening a back end. */
#ifndef SVX_KERNELS_DEVICE_H
#define SVX_KERNELS_DEVICE_H

#include "src/core/context.h"

SVX_BEGIN_DECLS

void svx_device_open_cpu(svx_context *ctx);
/* Takes the GPU for the node's `place`-th rank. On failure the context keeps its back end. */
svx_status svx_device_open_cuda(svx_context *ctx, int place);
/* Does the slow part of that ahead, on any thread. Opening meets any failure again. */
void svx_device_wake_cuda(int place);

SVX_END_DECLS
#endif
