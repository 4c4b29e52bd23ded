/* Times the D3Q19 kernel of examples/, in the type REAL, beside a copy. Prints one line of JSON.
 * Usage: bench_lattice_TYPE cpu|cuda IMAGE MIRROR EDGE STEPS, where EDGE crops the image, or is 0.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <sparvox/sparvox.h>

#include "../examples/lattice_boltzmann.svx.h"

enum { RUNS = 5, COPIED_BYTES = 1 << 30 };

static svx_context *ctx;

static void check(svx_status status)
{
    if (status == SVX_OK) return;
    fprintf(stderr, "%s\n", svx_context_message(ctx));
    exit(1);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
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

/* Bytes read and written in a second. */
static double bandwidth_of_copy(void)
{
    void *from, *to;
    double seconds[RUNS];
    check(svx_malloc(ctx, COPIED_BYTES, &from));
    check(svx_malloc(ctx, COPIED_BYTES, &to));
    for (int run = 0; run < RUNS; run++) {
        double began = now();
        check(svx_copy(ctx, to, from, COPIED_BYTES));
        seconds[run] = now() - began;
    }
    svx_free(ctx, from);
    svx_free(ctx, to);
    return 2.0 * COPIED_BYTES / median(seconds);
}

static svx_grid *read_pores(const char *path, int mirror, int64_t edge)
{
    svx_selection pores = {1, &(svx_value_range){0, 0}, .end = {edge, edge, edge},
                           .mirror = mirror};
    svx_image *image;
    svx_voxels *voxels;
    svx_grid *grid;
    check(svx_image_open(ctx, path, NULL, &image));
    check(svx_image_select(image, &pores, &voxels));
    check(svx_grid_from_voxels(voxels, &grid));
    svx_voxels_destroy(voxels);
    svx_image_close(image);
    return grid;
}

int main(int argc, char **argv)
{
    if (argc != 6) {
        fprintf(stderr, "usage: %s cpu|cuda IMAGE MIRROR EDGE STEPS\n", argv[0]);
        return 2;
    }
    check(svx_context_create(&ctx));
    check(svx_context_use(ctx, strcmp(argv[1], "cuda") == 0 ? SVX_BACKEND_CUDA : SVX_BACKEND_CPU));
    double copy = svx_context_ranks(ctx) == 1 ? bandwidth_of_copy() : 0, seconds[RUNS];
    svx_grid *grid = read_pores(argv[2], (int)strtol(argv[3], NULL, 10), strtol(argv[4], NULL, 10));
    int64_t count = strtol(argv[5], NULL, 10);

    svx_type type = sizeof(real) == sizeof(float) ? SVX_F32 : SVX_F64;
    svx_field *f, *next;
    svx_steps *steps;
    check(svx_field_create_array(grid, "f", Q, type, 0, &f));
    check(svx_field_create_array(grid, "next", Q, type, 0, &next));
    check(svx_steps_create(grid, &steps));
    check(SVX_ADD_RUN(steps, collide, NULL, .f = f, .next = next, .even_rate = 1, .odd_rate = 1.25F,
                      .force = 1e-6F));
    check(svx_steps_add_swap(steps, f, next));
    check(svx_steps_run(steps, 0, 2)); /* builds the links and the route */
    for (int run = 0; run < RUNS; run++) {
        double began = now();
        check(svx_steps_run(steps, 0, count));
        seconds[run] = (now() - began) / (double)count;
    }

    uint64_t checksum;
    check(svx_field_checksum(f, &checksum));
    if (svx_context_rank(ctx) == 0)
        printf("{\"device\": \"%s\", \"voxels\": %" PRId64 ", \"bytes\": %zu, \"seconds\": %g, "
               "\"copy\": %g, \"checksum\": \"%016" PRIx64 "\"}\n",
               svx_context_device(ctx), svx_grid_size(grid), sizeof(real[2 * Q]), median(seconds),
               copy, checksum);
    svx_steps_destroy(steps);
    svx_grid_destroy(grid);
    svx_context_destroy(ctx);
    return 0;
}
