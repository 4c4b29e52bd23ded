/* sparvox/steps.h: a sequence of kernels and swaps that is repeated without waiting.
 *
 *     svx_steps_create(grid, &steps);
 *     SVX_ADD_RUN(steps, smooth, NULL, .u = u, .next = next, .weight = 0.25);
 *     svx_steps_add_swap(steps, u, next);
 *     svx_steps_run(steps, 0, 1000);
 *
 * All calls are collective. See docs/reference/kernels.md. */
#ifndef SVX_STEPS_H
#define SVX_STEPS_H

#include <sparvox/kernel.h>

SVX_BEGIN_DECLS

typedef struct svx_steps svx_steps;

/** Makes an empty sequence. It borrows `grid` and the fields that are added, and follows them
 * through commits and rebalancing. On failure `*out` is NULL. */
SVX_API svx_status svx_steps_create(svx_grid *grid, svx_steps **out);
SVX_API void svx_steps_destroy(svx_steps *steps); /**< Accepts NULL. */

/** Appends what SVX_RUN would do, and copies the arguments. Here a parameter that is left out is an
 * error. `totals`, unless NULL, receives those of the last step of each svx_steps_run. */
#define SVX_ADD_RUN(steps, name, totals, ...)                                                      \
    SVX_CALL(svx_steps_add_spelled, steps, name, totals, __VA_ARGS__)
/** Appends what svx_field_swap would do. */
SVX_API svx_status svx_steps_add_swap(svx_steps *steps, svx_field *field, svx_field *other);

/** Repeats the sequence `count` times, in which svx_step counts up from `first`. Between the steps
 * only halos travel, so a kernel's error is reported after the last. Synchronises. */
SVX_API svx_status svx_steps_run(svx_steps *steps, int64_t first, int64_t count);

/** Private. */
SVX_API svx_status svx_steps_add_spelled(svx_steps *steps, const svx_kernel *kernel,
                                         const void *arguments, const char *spelling,
                                         svx_totals *totals);

SVX_END_DECLS
#endif
