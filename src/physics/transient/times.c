/* The time steps of a run without a `dt`. Stored checkpoints rely on them: change no number. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/physics/transient/transient.h"

/* Steps of equal length come in runs, which share a multigrid. */
static const int MARKS[] = {10, 11, 12, 14, 16, 18, 20, 22, 25, 28, 30,
                            35, 40, 45, 50, 55, 60, 70, 80, 90, 100};
enum { EVEN_STEPS = 10, PER_DECADE = sizeof MARKS / sizeof *MARKS - 1, MOST_DECADES = 1000 };

/* digits x 10^exponent, with the bits that it would have if a user typed it. */
static double decimal(int digits, int exponent)
{
    char text[32];
    snprintf(text, sizeof text, "%de%d", digits, exponent);
    return strtod(text, NULL);
}

void svx_transient_suggest_step(const svx_transient *transient, int64_t steps, double *dt,
                                double *end)
{
    int exponent = -(int)fmin(round(log10(transient->fastest_rate)), MOST_DECADES);
    if (steps < EVEN_STEPS) {
        *dt = decimal(1, exponent);
        *end = decimal(steps > 0 ? (int)steps + 1 : 1, exponent);
        return;
    }
    int64_t decade = (steps - EVEN_STEPS) / PER_DECADE;
    const int *from = &MARKS[(steps - EVEN_STEPS) % PER_DECADE];
    exponent += decade < MOST_DECADES ? (int)decade : MOST_DECADES;
    *dt = decimal(from[1] - from[0], exponent);
    *end = decimal(from[1], exponent);
}
