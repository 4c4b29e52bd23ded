/* The statistics of sparvox rev, over its cubes of each size along each axis. */
#ifndef SVX_CLI_BATCH_STATISTICS_H
#define SVX_CLI_BATCH_STATISTICS_H

#include "cli/batch/results.h"

enum { CLI_MOST_SIZES = 32 };

/* Over the cubes that have a value; NaN if there are too few. */
typedef struct cli_statistics {
    double mean, spread; /* the sample's standard deviation */
    double min, max;
} cli_statistics;

typedef struct cli_rev_group {
    int64_t size;
    int axis, samples, blocked, all_fluid;
    cli_statistics of_column[SVX_MAX_COLUMNS];
} cli_rev_group;

typedef struct cli_rev_summary {
    cli_study study;
    cli_batch_results batch;
    cli_scan region; /* that the cubes are from */
    int64_t samples, seed;
    size_t size_count, group_count;
    int64_t sizes[CLI_MOST_SIZES]; /* ascending */
    cli_rev_group groups[3 * CLI_MOST_SIZES];
} cli_rev_summary;

/* Fills in the groups from all the rest. */
void cli_rev_summarise(cli_rev_summary *rev);

static inline bool cli_rev_group_has(const cli_rev_group *group, const cli_result *result)
{
    return result->sample->size == group->size && result->axis == group->axis;
}

/* The edge of a cube of `size` voxels in the user's unit, or in voxels if there is none. Where the
 * voxels' edges differ, it is that of a true cube of the same volume. */
double cli_rev_edge(const cli_rev_summary *rev, int64_t size);

#endif
