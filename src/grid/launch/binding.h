/* A kernel's arguments, checked and with each field replaced by its values. */
#ifndef SVX_GRID_LAUNCH_BINDING_H
#define SVX_GRID_LAUNCH_BINDING_H

#include <sparvox/kernel.h>

#include "src/grid/field/field.h"

typedef struct svx_binding {
    void *arguments;        /* in host memory */
    size_t inputs, outputs; /* a field that is given twice counts once */
    uint64_t identity;      /* of all fields, in the order of the arguments */
    svx_field *input[SVX_MAX_KERNEL_FIELDS], *output[SVX_MAX_KERNEL_FIELDS];
} svx_binding;

svx_status svx_bind(svx_arena *arena, const svx_kernel *kernel, const svx_grid *grid,
                    const void *given, svx_binding *out);

#endif
