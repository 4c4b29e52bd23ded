#include "src/grid/launch/binding.h"

#include <stdio.h>
#include <xxhash.h>

#include "src/grid/field/channel.h"
#include "src/grid/launch/links.h"
#include "src/grid/launch/names.h"

enum { LATTICE_DIRECTIONS = 2 * SVX_LINES + 1 };

/* One name in a kernel's declaration, which stands for `extent` fields from `offset` on. */
typedef struct argument {
    const svx_grid *grid;
    const svx_kernel *kernel;
    const svx_argument_group *group;
    svx_argument_name name;
    size_t offset, extent;
} argument;

static svx_status refuse(argument which, size_t part, const char *complaint)
{
    char index[32] = "";
    if (which.name.dimensions > 0 && part < which.extent)
        snprintf(index, sizeof index, "[%zu]", part);
    return svx_fail(which.grid->ctx, SVX_ERR_ARGUMENT, "the argument %.*s%s of the kernel %s %s",
                    which.name.length, which.name.text, index, which.kernel->name, complaint);
}

static svx_ghost_set ghosts_read(argument which, size_t part)
{
    svx_role role = which.group->role;
    if (svx_is_written(role) || (role == SVX_AS_STREAMED && part == 0)) return 0;
    svx_ghost_set ghosts = svx_ghosts_in(which.kernel->reach);
    if (role == SVX_AS_STREAMED && svx_radius_of(which.kernel->reach) == 1)
        ghosts &= UINT32_C(1) << (SVX_LINES - svx_lattice_step((int)part));
    return ghosts;
}

static svx_status add_slot(argument which, size_t part, svx_field *field, svx_binding *binding)
{
    if (!field) return refuse(which, part, "was given no field");
    if (field->parts) return refuse(which, part, "was given an array where one field is needed");
    if (field->grid != which.grid) return refuse(which, part, "is a field of another grid");
    if (field->type != which.group->type)
        return refuse(which, part,
                      "is declared with another type than its field has; see SVX_IN_AS");
    SVX_TRY(svx_halo_require_idle(which.grid, field));

    svx_slot *slot = &binding->slots[binding->count++], *first = binding->slots;
    while (first < slot && first->field != field) first++;
    *slot = (svx_slot){field, (void **)((char *)binding->arguments + which.offset) + part,
                       which.group->role, first, .ghosts = 0};
    if (first < slot && svx_is_written(first->role) != svx_is_written(slot->role))
        return refuse(which, part,
                      "makes one field both input and output; write to a second and swap them, or "
                      "see SVX_INOUT");
    if (first < slot && svx_is_written(slot->role))
        return refuse(which, part, "is the same field as another output");
    first->ghosts |= ghosts_read(which, part);
    binding->identity = svx_field_identity(field, binding->identity);
    return SVX_OK;
}

static svx_status add_argument(argument which, const svx_field_argument *given,
                               svx_binding *binding)
{
    if (which.group->role == SVX_AS_STREAMED &&
        (which.name.dimensions != 1 || which.extent > LATTICE_DIRECTIONS))
        return refuse(which, SIZE_MAX, "is streamed, so it must be a list of up to 27 fields");
    const svx_field *whole = given[0] && given[0]->parts && which.name.dimensions ? given[0] : NULL;
    for (size_t part = 1; part < which.extent; part++) whole = given[part] ? NULL : whole;
    if (whole && whole->part_count != which.extent) {
        char complaint[128 + SVX_MAX_NAME];
        snprintf(complaint, sizeof complaint, "has %zu parts, but the array \"%s\" has %zu",
                 which.extent, whole->name, whole->part_count);
        return refuse(which, SIZE_MAX, complaint);
    }
    for (size_t part = 0; part < which.extent; part++)
        SVX_TRY(add_slot(which, part, whole ? whole->parts[part] : given[part], binding));
    return SVX_OK;
}

static svx_status add_group(argument which, const char *given, svx_binding *binding)
{
    const char *rest = which.group->names;
    which.offset = which.group->offset;
    for (size_t k = 0; svx_next_argument(&rest, &which.name); k++) {
        if (k >= SVX_MEASURED_NAMES && which.name.dimensions > 0)
            return refuse(which, SIZE_MAX, "is an array, so it must be among its group's first 12");
        which.extent = k < SVX_MEASURED_NAMES ? which.group->extents[k] : 1;
        SVX_TRY(add_argument(which, (const svx_field_argument *)(given + which.offset), binding));
        which.offset += which.extent * sizeof(svx_field_argument);
    }
    return SVX_OK;
}

svx_status svx_check_kernel(svx_context *ctx, const svx_kernel *kernel)
{
    SVX_REQUIRE(ctx, kernel->layout == SVX_KERNEL_LAYOUT,
                "a kernel was compiled for another release than Sparvox %s; rebuild the program",
                svx_version());
    SVX_REQUIRE(ctx, kernel->cuda || ctx->backend != SVX_BACKEND_CUDA,
                "the kernel %s was built without CUDA, so it runs on the CPU back end only",
                kernel->name);
    return SVX_OK;
}

svx_status svx_bind(svx_arena *arena, const svx_kernel *kernel, const svx_grid *grid,
                    const void *given, svx_binding *out)
{
    SVX_TRY(svx_check_kernel(grid->ctx, kernel));
    size_t fields = 0;
    for (size_t k = 0; k < SVX_MAX_GROUPS; k++) fields += kernel->groups[k].count;
    SVX_REQUIRE(grid->ctx, fields <= SVX_MAX_KERNEL_FIELDS, "the kernel %s has more than %d fields",
                kernel->name, SVX_MAX_KERNEL_FIELDS);
    *out = (svx_binding){.kernel = kernel,
                         .arguments = SVX_NEW_HOST(arena, char, kernel->argument_bytes),
                         .slots = SVX_NEW_HOST(arena, svx_slot, fields),
                         .identity = XXH3_64bits(kernel->name, strlen(kernel->name))};
    SVX_TRY(arena->status);
    memcpy(out->arguments, given, kernel->argument_bytes);
    for (size_t k = 0; k < SVX_MAX_GROUPS; k++)
        if (kernel->groups[k].count > 0)
            SVX_TRY(add_group((argument){grid, kernel, .group = &kernel->groups[k]}, given, out));
    return SVX_OK;
}
