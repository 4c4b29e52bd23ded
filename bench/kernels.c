/* A user's seven-point kernel beside a loop by hand and a star of reach 3, and what a commit and
 * the topology cost.
 *
 * Usage: bench_kernels cpu|cuda IMAGE MIRROR VALUE..., with one grid for each value of the image.
 */
#include <stdio.h>
#include <stdlib.h>

#include <sparvox/sparvox.h>

#include "by_hand_kernels.h"
#include "kernels.svx.h"
#include "src/grid/field/field.h"
#include "src/grid/launch/links.h"

enum { RUNS = 9 };
static const float rate = 0.1F;

typedef struct job {
    svx_grid *grid;
    svx_field *u, *next;
    uint32_t *beside;
    svx_totals *totals;
} job;

static svx_context *ctx;

static void require(bool condition, const char *otherwise)
{
    if (condition) return;
    fprintf(stderr, "%s\n", otherwise);
    exit(1);
}

static void check(svx_status status)
{
    require(status == SVX_OK, svx_context_message(ctx));
}

static void by_kernel(job j)
{
    check(j.u->type == SVX_F64 ? SVX_RUN(j.grid, spread_doubles, j.totals, j.u, j.next, rate)
                               : SVX_RUN(j.grid, spread_floats, j.totals, j.u, j.next, rate));
}

static void by_wide_star(job j)
{
    check(j.u->type == SVX_F64 ? SVX_RUN(j.grid, wide_doubles, NULL, j.u, j.next, rate)
                               : SVX_RUN(j.grid, wide_floats, NULL, j.u, j.next, rate));
}

static void by_hand(job j)
{
    size_t n = svx_grid_owned(j.grid);
    if (j.u->type == SVX_F64)
        SVX_LAUNCH(ctx, doubles_by_hand, n, n, j.beside, j.u->values, rate, j.next->values);
    else
        SVX_LAUNCH(ctx, floats_by_hand, n, n, j.beside, j.u->values, rate, j.next->values);
    check(svx_synchronize(ctx));
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double seconds[RUNS])
{
    qsort(seconds, RUNS, sizeof *seconds, compare);
    return seconds[RUNS / 2];
}

static double seconds_of(void (*step)(job), job j)
{
    double began = svx_now();
    step(j);
    return svx_now() - began;
}

static uint64_t checksum_after(void (*step)(job), job j)
{
    uint64_t checksum = 0;
    svx_fill(ctx, j.next->values, 0, svx_grid_owned(j.grid));
    step(j);
    check(svx_field_checksum(j.next, &checksum));
    return checksum;
}

/* Removes half a percent of the voxels and adds as many. The links are rebuilt inside the time. */
static double seconds_of_commit(job j)
{
    double seconds[RUNS];
    for (uint32_t run = 0; run < RUNS; run++) {
        svx_totals can_grow;
        check(SVX_RUN(j.grid, churn, &can_grow, 0, 0, 0));
        double growth = 0.005 * (double)svx_grid_size(j.grid) / can_grow.sum[0];
        check(SVX_RUN(j.grid, churn, NULL, 0.005, growth, 1 + run));
        double began = svx_now();
        check(svx_grid_commit(j.grid));
        check(svx_links_require(j.grid, SVX_STAR));
        check(svx_synchronize(ctx));
        seconds[run] = svx_now() - began;
    }
    return median(seconds);
}

static void measure(const svx_voxels *voxels, svx_type type)
{
    job j = {0};
    size_t before = ctx->bytes;
    check(svx_grid_from_voxels(voxels, &j.grid));
    check(svx_links_require(j.grid, SVX_STAR));
    size_t n = svx_grid_owned(j.grid), topology = ctx->bytes - before;
    check(svx_field_create(j.grid, "u", type, 0, &j.u));
    check(svx_field_create(j.grid, "next", type, 0, &j.next));
    check(type == SVX_F64 ? SVX_RUN(j.grid, scramble_doubles, NULL, j.u)
                          : SVX_RUN(j.grid, scramble_floats, NULL, j.u));
    check(svx_malloc(ctx, 6 * n * sizeof *j.beside, (void **)&j.beside));
    SVX_LAUNCH(ctx, list_neighbours, n, j.grid->links->view, j.beside);

    require(checksum_after(by_kernel, j) == checksum_after(by_hand, j),
            "the kernel and the loop by hand disagree");
    job summing = j;
    summing.totals = &(svx_totals){0};
    double seconds[4][RUNS];
    for (int run = 0; run < RUNS; run++) { /* in turn, so that a busy spell slows all alike */
        seconds[0][run] = seconds_of(by_kernel, j);
        seconds[1][run] = seconds_of(by_kernel, summing);
        seconds[2][run] = seconds_of(by_hand, j);
    }
    /* Apart, since its links would push those of the others out of a CPU's cache. */
    for (int run = 0; run < RUNS; run++) seconds[3][run] = seconds_of(by_wide_star, j);
    double step = median(seconds[0]), with_sum = median(seconds[1]), plain = median(seconds[2]);
    svx_free(ctx, j.beside);
    double commit = seconds_of_commit(j), billions = 1e-9 * (double)n;
    const int64_t *shape = svx_grid_domain(j.grid)->shape;
    printf("| %.0f%% | %.1f | %s | %.3g | %.3g | %.3g | %.2f | %.2f | %.1f | %.1f | %.1f |\n",
           100 * (double)n / (double)(shape[0] * shape[1] * shape[2]), 1e3 * billions,
           type == SVX_F64 ? "double" : "float", billions / step, billions / with_sum,
           billions / plain, step / plain, step / median(seconds[3]), 1e3 * commit, commit / step,
           (double)topology / (double)n);
    svx_grid_destroy(j.grid);
}

int main(int argc, char **argv)
{
    require(argc >= 5, "usage: bench_kernels cpu|cuda IMAGE MIRROR VALUE...");
    require(svx_context_create(&ctx) == SVX_OK && ctx->ranks == 1, "run this on one rank");
    check(svx_context_use(ctx, strcmp(argv[1], "cuda") == 0 ? SVX_BACKEND_CUDA : SVX_BACKEND_CPU));
    svx_image *image;
    check(svx_image_open(ctx, argv[2], NULL, &image));
    printf("## Seven-point kernel on %s\n"
           "| Fill | Voxels, M | Type | Kernel, G/s | With a sum, G/s | By hand, G/s | Time over "
           "that by hand | Reach 3, of the kernel's rate "
           "| Commit, ms | Commit, steps | Topology, bytes a voxel "
           "|\n|---|---|---|---|---|---|---|---|---|---|---|\n",
           svx_context_device(ctx));
    for (int k = 4; k < argc; k++) {
        svx_value_range value = {strtod(argv[k], NULL), strtod(argv[k], NULL)};
        svx_selection selection = {
            .phases = 1, .values = &value, .mirror = (int)strtol(argv[3], NULL, 10)};
        svx_voxels *voxels;
        check(svx_image_select(image, &selection, &voxels));
        measure(voxels, SVX_F64);
        measure(voxels, SVX_F32);
        svx_voxels_destroy(voxels);
    }
    svx_image_close(image);
    svx_context_destroy(ctx);
    return 0;
}
