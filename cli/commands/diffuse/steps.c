/* The steps that sparvox diffuse reports. They never depend on --until, which only ends them. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/commands/diffuse/diffuse.h"

enum { DEFAULT_FRAMES = 10 };

/* Rounded to 15 digits, so that three steps of 0.1 end at exactly 0.3. */
static double time_after(int64_t steps, double dt)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%.15g", (double)steps * dt);
    return strtod(digits, NULL);
}

void cli_diffuse_next_step(const cli_diffuse_request *request, const svx_transient *transient,
                           int64_t steps, double *dt, double *end)
{
    if (request->dt == 0) {
        svx_transient_suggest_step(transient, steps, dt, end);
        return;
    }
    *dt = request->dt;
    *end = time_after(steps + 1, request->dt);
}

static void count_given_steps(cli_diffuse_request *r)
{
    double ratio = r->until / r->dt, nearest = round(ratio);
    bool is_whole = nearest > 0 && fabs(ratio - nearest) <= 1e-9 + 4 * DBL_EPSILON * ratio;
    r->whole_steps = (int64_t)(is_whole ? nearest : ratio);
    r->short_step = is_whole ? 0 : r->until - (double)r->whole_steps * r->dt;
}

static void count_suggested_steps(cli_diffuse_request *r, const svx_transient *transient)
{
    r->short_step = r->until;
    for (r->whole_steps = 0;; r->whole_steps++) {
        double dt = 0, end = 0;
        svx_transient_suggest_step(transient, r->whole_steps, &dt, &end);
        if (end > r->until) return;
        r->short_step = r->until - end;
    }
}

void cli_diffuse_count_steps(cli_diffuse_request *request, const svx_transient *transient)
{
    if (request->dt > 0)
        count_given_steps(request);
    else
        count_suggested_steps(request, transient);
    if (!request->has_output_every)
        request->output_every = (request->whole_steps - 1) / DEFAULT_FRAMES + 1;
}
