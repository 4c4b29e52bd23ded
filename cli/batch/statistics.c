#include "cli/batch/statistics.h"

#include <math.h>

/* By Welford's method. */
static cli_statistics describe(const cli_rev_group *group, cli_results results, size_t column)
{
    double count = 0, mean = 0, squares = 0, least = NAN, most = NAN;
    for (const cli_result *r = results.begin; r < results.end; r++) {
        double value = r->solved.values[column], step = value - mean;
        if (!cli_rev_group_has(group, r) || isnan(value)) continue;
        mean += step / ++count;
        squares += step * (value - mean);
        least = fmin(least, value);
        most = fmax(most, value);
    }
    return (cli_statistics){count > 0 ? mean : NAN, count > 1 ? sqrt(squares / (count - 1)) : NAN,
                            least, most};
}

static void fill_group(const cli_study *study, cli_results results, cli_rev_group *group)
{
    for (const cli_result *r = results.begin; r < results.end; r++) {
        if (!cli_rev_group_has(group, r)) continue;
        group->samples++;
        group->blocked += cli_is_blocked(study, r);
        group->all_fluid +=
            cli_value_with(study, r, SVX_COLUMN_FRACTION) == 1 && isnan(r->solved.values[0]);
    }
    for (size_t i = 0; study->property->columns[i].key; i++)
        group->of_column[i] = describe(group, results, i);
}

void cli_rev_summarise(cli_rev_summary *rev)
{
    for (size_t i = 0; i < rev->size_count; i++)
        for (int axis = 0; axis < 3; axis++) {
            if (!(rev->study.axes >> axis & 1)) continue;
            cli_rev_group *group = &rev->groups[rev->group_count++];
            *group = (cli_rev_group){rev->sizes[i], .axis = axis};
            fill_group(&rev->study, rev->batch.all, group);
        }
}

double cli_rev_edge(const cli_rev_summary *rev, int64_t size)
{
    double volume = 1;
    for (int axis = 0; axis < 3 && rev->study.input.has_unit; axis++)
        volume *= cli_scan_edge(&rev->study.input, &rev->region, axis);
    return (double)size * cbrt(volume);
}
