/* The public calls that collect kernels and swaps into a sequence. */
#include <sparvox/steps.h>

#include <inttypes.h>

#include "src/grid/launch/binding.h"
#include "src/grid/launch/names.h"
#include "src/grid/launch/sequence.h"

struct svx_steps {
    svx_arena memory;
    svx_grid *grid;
    size_t count;
    svx_action *actions;
};

svx_status svx_steps_create(svx_grid *grid, svx_steps **out)
{
    SVX_SCRATCH(memory, grid->ctx);
    svx_steps *steps = SVX_NEW_HOST(&memory, svx_steps, 1);
    *out = NULL;
    SVX_TRY(svx_agree(grid->ctx, memory.status));
    *steps = (svx_steps){.memory = svx_arena_keep(&memory), .grid = grid};
    *out = steps;
    return SVX_OK;
}

void svx_steps_destroy(svx_steps *steps)
{
    if (steps) svx_arena_release(&steps->memory);
}

/* All ranks append the action, or none. `status` is that of the caller's checks. */
static svx_status append(svx_steps *steps, svx_status status, svx_action action)
{
    svx_context *ctx = steps->grid->ctx;
    if (status != SVX_OK) return svx_agree(ctx, status);
    SVX_SCRATCH(memory, ctx);
    size_t bytes = action.kernel ? action.kernel->argument_bytes : 0;
    svx_action *actions = SVX_NEW_HOST(&memory, svx_action, steps->count + 1);
    char *given = SVX_NEW_HOST(&memory, char, bytes);
    SVX_TRY(svx_agree(ctx, memory.status));
    if (action.kernel) action.given = memcpy(given, action.given, bytes);
    for (size_t k = 0; k < steps->count; k++) actions[k] = steps->actions[k];
    actions[steps->count++] = action;
    svx_arena_drop(&steps->memory, steps->actions);
    svx_arena_absorb(&steps->memory, &memory);
    steps->actions = actions;
    return SVX_OK;
}

static svx_status check_run(const svx_grid *grid, const svx_kernel *kernel, const void *arguments,
                            const char *spelling)
{
    SVX_SCRATCH(scratch, grid->ctx);
    svx_binding binding;
    SVX_TRY(svx_bind(&scratch, kernel, grid, arguments, &binding));
    svx_argument_name name = svx_forgotten_parameter(kernel, spelling);
    SVX_REQUIRE(grid->ctx, name.length == 0,
                "the parameter %.*s of the kernel %s was given no value", name.length, name.text,
                kernel->name);
    return SVX_OK;
}

svx_status svx_steps_add_spelled(svx_steps *steps, const svx_kernel *kernel, const void *arguments,
                                 const char *spelling, svx_totals *totals)
{
    return append(steps, check_run(steps->grid, kernel, arguments, spelling),
                  (svx_action){kernel, arguments, .totals = totals});
}

static svx_status check_swap(const svx_grid *grid, const svx_field *field, const svx_field *other)
{
    SVX_REQUIRE(grid->ctx, field && other && field->grid == grid,
                "a swap needs two fields of the steps' grid");
    return svx_field_check_swap(field, other);
}

svx_status svx_steps_add_swap(svx_steps *steps, svx_field *field, svx_field *other)
{
    return append(steps, check_swap(steps->grid, field, other),
                  (svx_action){.swapped = {field, other}});
}

svx_status svx_steps_run(svx_steps *steps, int64_t first, int64_t count)
{
    svx_context *ctx = steps->grid->ctx;
    if (count < 0 || first > INT64_MAX - count)
        return svx_agree(ctx, svx_fail(ctx, SVX_ERR_ARGUMENT,
                                       "cannot take %" PRId64 " steps from step %" PRId64, count,
                                       first));
    return svx_sequence_run(steps->grid, steps->count, steps->actions, first, count);
}
