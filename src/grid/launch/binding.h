/* A kernel's arguments, checked and with each array replaced by its parts. */
#ifndef SVX_GRID_LAUNCH_BINDING_H
#define SVX_GRID_LAUNCH_BINDING_H

#include <sparvox/kernel.h>

#include "src/grid/field/field.h"

/* One field among the arguments. */
typedef struct svx_slot {
    svx_field *field;
    void **values; /* where the body finds them */
    svx_role role;
    const struct svx_slot *first; /* the earliest slot of this field, which may be this one */
    svx_ghost_set ghosts;         /* in that slot: all of the field's that the body may read */
    void *copy;                   /* likewise: stands in for values without room for those */
} svx_slot;

typedef struct svx_binding {
    const svx_kernel *kernel;
    void *arguments; /* in host memory; each launch fills in the slots' values */
    size_t count;
    svx_slot *slots;
    uint64_t identity; /* of the kernel and its fields */
} svx_binding;

static inline bool svx_is_written(svx_role role)
{
    return role == SVX_AS_OUT || role == SVX_AS_INOUT;
}

svx_status svx_check_kernel(svx_context *ctx, const svx_kernel *kernel);
svx_status svx_bind(svx_arena *arena, const svx_kernel *kernel, const svx_grid *grid,
                    const void *given, svx_binding *out);

#endif
