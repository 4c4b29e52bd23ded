/* Saving and loading a checkpoint, against plain writes and reads of the same bytes.
 * Usage: [mpirun -n N] bench_checkpoint cpu|cuda FOLDER [EDGE] */
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <sparvox/checkpoint.h>

#include "mpi/collective.h"
#include "src/grid/field/field.h"

enum { FIELDS = 2, ARRAYS = FIELDS + 2, ROUNDS = 5, PIECE = 1 << 20 };
enum { SAVE, PLAIN_SAVE, LOAD, PLAIN_LOAD, COLD_LOAD, PLAIN_COLD_LOAD, MEASURES };

typedef struct bench {
    svx_context *ctx;
    svx_grid *grid;
    char path[4096], plain_path[4096];
    const char *arrays[ARRAYS]; /* the rank's keys, masks and fields */
    size_t bytes[ARRAYS];
    char *buffer;
} bench;

static void need(const bench *b, bool ok)
{
    if (ok) return;
    fprintf(stderr, "failed: %s\n", svx_context_message(b->ctx));
    exit(1);
}

/* Pores some ten voxels wide that fill a third of the box. */
static int pore_at(void *user, svx_point at)
{
    const float *wave = user;
    return wave[at.z] + wave[at.y + 7] + wave[at.x + 3] + wave[at.x + at.y + at.z] > 0.65F;
}

static void make_grid(bench *b, int64_t edge)
{
    svx_context *ctx = b->ctx;
    SVX_SCRATCH(scratch, ctx);
    float *wave = SVX_NEW_HOST(&scratch, float, 3 * (size_t)edge + 8);
    need(b, wave);
    for (int64_t i = 0; i < 3 * edge + 8; i++) wave[i] = sinf(0.3F * (float)i);
    svx_domain domain = {.shape = {edge, edge, edge}};
    need(b, svx_grid_from_function(ctx, &domain, (svx_box){.end = {edge, edge, edge}}, 1, pore_at,
                                   wave, &b->grid) == SVX_OK);
    size_t owned = svx_grid_owned(b->grid);
    double *values = SVX_NEW_HOST(&scratch, double, owned);
    need(b, values);
    for (size_t i = 0; i < owned; i++) values[i] = 1 / (double)(i + 3);
    for (int f = 0; f < FIELDS; f++) {
        svx_field *field = NULL;
        need(b, svx_field_create(b->grid, f ? "v" : "u", SVX_F64, 0, &field) == SVX_OK &&
                    svx_field_write(field, values) == SVX_OK);
        b->arrays[f] = field->values, b->bytes[f] = owned * sizeof *values;
    }
    b->arrays[FIELDS] = (const char *)b->grid->blocks.keys;
    b->bytes[FIELDS] = b->grid->halo.owned * sizeof(uint64_t);
    b->arrays[FIELDS + 1] = (const char *)b->grid->voxels.view.masks;
    b->bytes[FIELDS + 1] = b->bytes[FIELDS] * SVX_BLOCK_WORDS;
}

/* Each rank has a plain file of its own, which is the easiest case for a file system. */
static void plain_save(const bench *b)
{
    bool on_gpu = b->ctx->backend == SVX_BACKEND_CUDA;
    unlink(b->plain_path);
    int file = open(b->plain_path, O_CREAT | O_RDWR, 0666);
    for (int i = 0; i < ARRAYS; i++) {
        for (size_t at = 0; at < b->bytes[i]; at += PIECE) {
            size_t count = svx_min_size(PIECE, b->bytes[i] - at);
            if (on_gpu) need(b, svx_copy(b->ctx, b->buffer, b->arrays[i] + at, count) == SVX_OK);
            need(b, write(file, on_gpu ? b->buffer : b->arrays[i] + at, count) == (ssize_t)count);
        }
    }
    need(b, fsync(file) == 0 && lseek(file, 0, SEEK_SET) == 0);
    while (read(file, b->buffer, PIECE) > 0) continue;
    close(file);
}

static void plain_load(const bench *b, svx_arena *arena)
{
    bool on_gpu = b->ctx->backend == SVX_BACKEND_CUDA;
    int file = open(b->plain_path, O_RDONLY);
    for (int i = 0; i < ARRAYS; i++) {
        char *array = SVX_NEW(arena, char, b->bytes[i]);
        for (size_t at = 0; at < b->bytes[i]; at += PIECE) {
            size_t count = svx_min_size(PIECE, b->bytes[i] - at);
            need(b, array && read(file, on_gpu ? b->buffer : array + at, count) == (ssize_t)count);
            if (on_gpu) need(b, svx_copy(b->ctx, array + at, b->buffer, count) == SVX_OK);
        }
    }
    close(file);
}

static void evict_from_cache(const char *path)
{
    int file = open(path, O_RDONLY);
    posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
    close(file);
}

static double time_one(const bench *b, int measure)
{
    svx_context *ctx = b->ctx;
    SVX_SCRATCH(scratch, ctx);
    svx_grid *loaded = NULL;
    if (measure >= COLD_LOAD) evict_from_cache(measure == COLD_LOAD ? b->path : b->plain_path);
    need(b, svx_agree(ctx, SVX_OK) == SVX_OK);
    double began = svx_now();
    if (measure == SAVE) need(b, svx_checkpoint_save(b->grid, b->path, 0, NULL) == SVX_OK);
    if (measure == PLAIN_SAVE) plain_save(b);
    if (measure == LOAD || measure == COLD_LOAD)
        need(b, svx_checkpoint_load(ctx, b->path, 0, NULL, &loaded) == SVX_OK);
    if (measure == PLAIN_LOAD || measure == PLAIN_COLD_LOAD) plain_load(b, &scratch);
    need(b, svx_agree(ctx, SVX_OK) == SVX_OK);
    double seconds = svx_now() - began;
    svx_grid_destroy(loaded);
    return seconds;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void compare(const bench *b)
{
    svx_context *ctx = b->ctx;
    double seconds[MEASURES][ROUNDS], held = (double)ctx->bytes, extra[MEASURES];
    for (int round = 0; round < ROUNDS; round++) {
        for (int measure = 0; measure < MEASURES; measure++) {
            ctx->peak_bytes = ctx->bytes;
            seconds[measure][round] = time_one(b, measure);
            extra[measure] = (double)ctx->peak_bytes / held - 1;
        }
    }
    if (ctx->rank > 0) return;
    struct stat file;
    need(b, stat(b->path, &file) == 0);
    double gigabytes = 1e-9 * (double)file.st_size, voxels = (double)svx_grid_size(b->grid);
    double least = voxels * FIELDS * sizeof(double) + (double)b->grid->halo.total * 64;
    printf("%d x %s; %.0f voxels; %.3f GB, %.2f%% over the values and masks\n", ctx->ranks,
           svx_context_device(ctx), voxels, gigabytes, 100 * ((double)file.st_size / least - 1));
    printf("back-end memory beside the grid's: %.1f%% to save, %.1f%% to load\n", 100 * extra[SAVE],
           100 * (extra[LOAD] - 1));
    printf("%-18s %14s %14s %8s\n", "median GB/s", "checkpoint", "plain", "ratio");
    const char *names[] = {"save", "load, cached", "load, not cached"};
    for (int measure = 0; measure < MEASURES; measure++)
        qsort(seconds[measure], ROUNDS, sizeof(double), ascending);
    for (int measure = 0; measure < MEASURES; measure += 2) {
        double ours = seconds[measure][ROUNDS / 2], plain = seconds[measure + 1][ROUNDS / 2];
        printf("%-18s %14.2f %14.2f %7.0f%%\n", names[measure / 2], gigabytes / ours,
               gigabytes / plain, 100 * plain / ours);
    }
}

int main(int argc, char **argv)
{
    bench b = {0};
    if (argc < 3) return fputs("usage: bench_checkpoint cpu|cuda FOLDER [EDGE]\n", stderr), 2;
    if (svx_context_create(&b.ctx) != SVX_OK) return 1;
    svx_context *ctx = b.ctx;
    need(&b, svx_context_use(ctx, strcmp(argv[1], "cuda") == 0 ? SVX_BACKEND_CUDA
                                                               : SVX_BACKEND_CPU) == SVX_OK);
    snprintf(b.path, sizeof b.path, "%s/bench_checkpoint.h5", argv[2]);
    snprintf(b.plain_path, sizeof b.plain_path, "%s/bench_checkpoint.%d", argv[2], ctx->rank);
    b.buffer = SVX_NEW_PINNED(&ctx->user_memory, char, PIECE);
    need(&b, b.buffer);
    make_grid(&b, argc > 3 ? strtol(argv[3], NULL, 10) : 512);
    compare(&b);
    unlink(b.plain_path);
    if (ctx->rank == 0) unlink(b.path);
    svx_grid_destroy(b.grid);
    svx_context_destroy(ctx);
    return 0;
}
