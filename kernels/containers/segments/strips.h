/* The inside of segments and matrices, and the reductions over them. Arguments have been checked.
 */
#ifndef SVX_KERNELS_CONTAINERS_SEGMENTS_STRIPS_H
#define SVX_KERNELS_CONTAINERS_SEGMENTS_STRIPS_H

#include <sparvox/local_matrix.h>

#include "core/context.h"

SVX_BEGIN_DECLS

/* On the GPU a strip with more slots than this gets a thread block rather than a warp. */
enum { SVX_SHORT_STRIP = 1024 };

struct svx_segments {
    svx_arena memory;
    svx_segments_view view;
    size_t slots, long_count;
    uint32_t *long_strips; /* in any order */
};

struct svx_local_matrix {
    svx_arena memory;
    svx_segments *segments;
    size_t width; /* the number of columns */
    svx_type type;
    uint32_t *columns;
    void *values;
    bool editing;
    /* The GPU's shorter copy of the columns, or NULL; see product_cuda.cu. */
    uint16_t *codes;
    uint32_t *bases;
};

void svx_reduce_segments_cpu(const svx_segments *segments, svx_operator op, svx_type type,
                             const void *values, void *out);
void svx_reduce_segments_cuda(const svx_segments *segments, svx_operator op, svx_type type,
                              const void *values, void *out);

typedef struct svx_product_ops {
    svx_status (*prepare)(svx_local_matrix *matrix); /* after the columns have changed */
    void (*multiply)(const svx_local_matrix *matrix, const void *x, void *y); /* x is not empty */
} svx_product_ops;

extern const svx_product_ops svx_product_cpu, svx_product_cuda;

SVX_END_DECLS
#endif
