#include "src/grid/launch/binding.h"

#include "src/grid/field/channel.h"

typedef struct argument {
    const svx_kernel *kernel;
    const svx_field_group *group;
    size_t number; /* within the group */
} argument;

static svx_status refuse(svx_context *ctx, argument which, const char *complaint)
{
    const char *name = which.group->names;
    for (size_t k = 0; k < which.number; k++) {
        name += strcspn(name, ",");
        name += strspn(name, ", ");
    }
    return svx_fail(ctx, SVX_ERR_ARGUMENT, "the argument %.*s of the kernel %s %s",
                    (int)strcspn(name, ", "), name, which.kernel->name, complaint);
}

static bool is_among(const svx_field *field, svx_field *const *fields, size_t count)
{
    while (count > 0 && fields[count - 1] != field) count--;
    return count > 0;
}

static svx_status add_field(const svx_grid *grid, argument which, svx_field *field,
                            svx_binding *binding)
{
    svx_context *ctx = grid->ctx;
    if (!field) return refuse(ctx, which, "was given no field");
    if (field->grid != grid) return refuse(ctx, which, "is a field of another grid");
    if (field->type != which.group->type)
        return refuse(ctx, which,
                      "is declared with another type than its field has; see SVX_IN_AS");
    SVX_TRY(svx_halo_require_idle(grid, field));

    bool is_input = is_among(field, binding->input, binding->inputs);
    bool is_output = is_among(field, binding->output, binding->outputs);
    if (which.group->is_output ? is_input : is_output)
        return refuse(ctx, which,
                      "makes one field both input and output; write to a second and swap them");
    if (is_output) return refuse(ctx, which, "is the same field as another output");
    if (is_input) return SVX_OK;
    SVX_REQUIRE(ctx, binding->inputs + binding->outputs < SVX_MAX_KERNEL_FIELDS,
                "the kernel %s has more than %d fields", which.kernel->name, SVX_MAX_KERNEL_FIELDS);
    if (which.group->is_output)
        binding->output[binding->outputs++] = field;
    else
        binding->input[binding->inputs++] = field;
    return SVX_OK;
}

svx_status svx_bind(svx_arena *arena, const svx_kernel *kernel, const svx_grid *grid,
                    const void *given, svx_binding *out)
{
    SVX_REQUIRE(grid->ctx, kernel->layout == SVX_KERNEL_LAYOUT,
                "a kernel was compiled for another release than Sparvox %s; rebuild the program",
                svx_version());
    SVX_REQUIRE(grid->ctx, kernel->cuda || grid->ctx->backend != SVX_BACKEND_CUDA,
                "the kernel %s was built without nvcc, so it runs on the CPU back end only",
                kernel->name);
    char *arguments = SVX_NEW_HOST(arena, char, kernel->argument_bytes);
    SVX_TRY(arena->status);
    memcpy(arguments, given, kernel->argument_bytes);
    *out = (svx_binding){.arguments = arguments};

    for (const svx_field_group *group = kernel->groups; group < kernel->groups + SVX_MAX_GROUPS;
         group++)
        for (size_t k = 0; k < group->count; k++) {
            svx_field *field =
                ((const svx_field_argument *)((const char *)given + group->offset))[k];
            SVX_TRY(add_field(grid, (argument){kernel, group, k}, field, out));
            out->identity = svx_field_identity(field, out->identity);
            ((void **)(arguments + group->offset))[k] = field->values;
        }
    return SVX_OK;
}
