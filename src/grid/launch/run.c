/* The public calls that run one kernel once. */
#include <stdio.h>

#include "src/grid/launch/binding.h"
#include "src/grid/launch/names.h"
#include "src/grid/launch/sequence.h"

/* A call that has been warned about. */
typedef struct svx_warned_call {
    struct svx_warned_call *next;
    const svx_kernel *kernel;
    const char *spelling; /* calls that read alike may share it */
} svx_warned_call;

/* Programs for release 0.1 leave out parameters that they want to be 0, so this is no error. */
static svx_status warn_of_forgotten(svx_grid *grid, const svx_kernel *kernel, const char *spelling)
{
    SVX_TRY(svx_check_kernel(grid->ctx, kernel));
    svx_argument_name name = svx_forgotten_parameter(kernel, spelling);
    const svx_warned_call *known = grid->warned;
    while (known && (known->kernel != kernel || known->spelling != spelling)) known = known->next;
    if (name.length == 0 || known) return SVX_OK;

    SVX_SCRATCH(memory, grid->ctx);
    svx_warned_call *call = SVX_NEW_HOST(&memory, svx_warned_call, 1);
    SVX_TRY(memory.status);
    svx_arena_absorb(&grid->own_memory, &memory);
    *call = (svx_warned_call){grid->warned, kernel, spelling};
    grid->warned = call;
    if (grid->ctx->rank == 0)
        fprintf(stderr,
                "sparvox: warning: the parameter %.*s of the kernel %s was given no value, so it "
                "is 0\n",
                name.length, name.text, kernel->name);
    return SVX_OK;
}

svx_status svx_kernel_run(const svx_kernel *kernel, svx_grid *grid, const void *arguments,
                          svx_totals *totals)
{
    return svx_sequence_run(grid, 1, &(svx_action){kernel, arguments, .totals = totals}, 0, 1);
}

svx_status svx_run_spelled(svx_grid *grid, const svx_kernel *kernel, const void *arguments,
                           const char *spelling, svx_totals *totals)
{
    svx_status status = warn_of_forgotten(grid, kernel, spelling);
    return status == SVX_OK ? svx_kernel_run(kernel, grid, arguments, totals)
                            : svx_agree(grid->ctx, status);
}
