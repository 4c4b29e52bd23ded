/* Times going from a TIFF stack to voxel masks, beside libtiff only decoding it on as many threads.
 * Usage: bench_reading [IMAGE PHASE]...  Without any, it makes stacks and folders of 100 to 10,000
 * slices. */
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include <tiffio.h>

#include <sparvox/sparvox.h>

enum { RUNS = 5, EDGE = 128, DISTINCT = 20, MOST_SLICES = 10000, PATH_BYTES = 128 };

static void require(bool condition, const char *what)
{
    if (condition) return;
    fprintf(stderr, "bench_reading: %s\n", what);
    exit(1);
}

typedef struct seconds {
    double wall, cpu;
} seconds;

static seconds now(void)
{
    return (seconds){omp_get_wtime(), (double)clock() / CLOCKS_PER_SEC};
}

static void keep_best(seconds *best, seconds began)
{
    seconds end = now();
    *best =
        (seconds){fmin(best->wall, end.wall - began.wall), fmin(best->cpu, end.cpu - began.cpu)};
}

static TIFF *open_slice(const char *folder, int64_t z, const char *mode)
{
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "%s/%d.tif", folder, (int)z);
    TIFF *tiff = TIFFOpen(path, mode);
    require(tiff, path);
    return tiff;
}

static void decode_page(TIFF *tiff, void *strip)
{
    tmsize_t bytes = TIFFStripSize(tiff);
    for (uint32_t i = 0, strips = TIFFNumberOfStrips(tiff); i < strips; i++)
        require(TIFFReadEncodedStrip(tiff, i, strip, bytes) > 0, "cannot decode a strip");
}

/* The least that libtiff allows: each thread walks the pages once, and decodes its own. */
static void decode_stack(const char *path, int64_t slices)
{
#pragma omp parallel
    {
        TIFF *tiff = TIFFOpen(path, "rmc");
        require(tiff, path);
        void *strip = malloc((size_t)TIFFStripSize(tiff));
        for (int64_t z = 0; z < slices; z++) {
            require(z == 0 || TIFFReadDirectory(tiff), "each slice must have a page");
            if (z % omp_get_num_threads() == omp_get_thread_num()) decode_page(tiff, strip);
        }
        free(strip);
        TIFFClose(tiff);
    }
}

static void decode_folder(const char *path, int64_t slices)
{
#pragma omp parallel for schedule(dynamic)
    for (int64_t z = 0; z < slices; z++) {
        uint8_t strip[EDGE * EDGE];
        TIFF *tiff = open_slice(path, z, "rmc");
        decode_page(tiff, strip);
        TIFFClose(tiff);
    }
}

static void compare(svx_context *ctx, const char *title, const char *path, double phase)
{
    const svx_selection selection = {.phases = 1, .values = &(svx_value_range){phase, phase}};
    seconds ours = {INFINITY, INFINITY}, theirs = ours;
    int64_t shape[3];
    for (int run = 0; run < RUNS; run++) {
        svx_image *image = NULL;
        svx_voxels *voxels = NULL;
        seconds began = now();
        require(svx_image_open(ctx, path, NULL, &image) == SVX_OK &&
                    svx_image_select(image, &selection, &voxels) == SVX_OK,
                svx_context_message(ctx));
        keep_best(&ours, began);
        bool is_folder = strcmp(svx_image_describe(image)->format, "tiff folder") == 0;
        svx_image_shape(image, shape);
        svx_voxels_destroy(voxels);
        svx_image_close(image);

        began = now();
        (is_folder ? decode_folder : decode_stack)(path, shape[SVX_Z]);
        keep_best(&theirs, began);
    }
    printf("%-26s %7d %11.1f %11.1f %7.2f %10.2f %13.1f\n", title, (int)shape[SVX_Z],
           1e3 * ours.wall, 1e3 * theirs.wall, ours.wall / theirs.wall, ours.cpu / theirs.cpu,
           1e6 * ours.cpu / (double)shape[SVX_Z]);
}

/* A slice as one Deflate strip. */
typedef struct packed {
    tmsize_t count;
    uint8_t bytes[EDGE * EDGE];
} packed;

static void make_slices(svx_context *ctx, packed slices[DISTINCT])
{
    const svx_spheres spheres = {{DISTINCT, EDGE, EDGE}, .porosity = 0.3, .radius = 5, .seed = 1};
    require(svx_spheres_write(ctx, &spheres, "sample.tif") == SVX_OK, svx_context_message(ctx));
    TIFF *sample = TIFFOpen("sample.tif", "r");
    require(sample && remove("sample.tif") == 0, "cannot read the sample");
    for (packed *slice = slices; slice < slices + DISTINCT; slice++, TIFFReadDirectory(sample))
        slice->count = TIFFReadRawStrip(sample, 0, slice->bytes, sizeof slice->bytes);
    TIFFClose(sample);
}

static void write_page(TIFF *to, packed *slice)
{
    TIFFSetField(to, TIFFTAG_IMAGELENGTH, EDGE);
    TIFFSetField(to, TIFFTAG_IMAGEWIDTH, EDGE);
    TIFFSetField(to, TIFFTAG_ROWSPERSTRIP, EDGE);
    TIFFSetField(to, TIFFTAG_BITSPERSAMPLE, 8);
    TIFFSetField(to, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    TIFFSetField(to, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
    require(TIFFWriteRawStrip(to, 0, slice->bytes, slice->count) > 0 && TIFFWriteDirectory(to),
            "cannot write");
}

static void compare_depths(svx_context *ctx)
{
    char scratch[] = "reading_XXXXXX", path[PATH_BYTES];
    require(mkdtemp(scratch) && chdir(scratch) == 0 && mkdir("slices", 0700) == 0,
            "cannot make a folder here");
    static packed samples[DISTINCT];
    make_slices(ctx, samples);
    for (int64_t slices = 100, z = 0; slices <= MOST_SLICES; slices *= 10) {
        TIFF *stack = TIFFOpen("stack.tif", "a");
        require(stack, "cannot write a stack");
        for (; z < slices; z++) {
            TIFF *slice = open_slice("slices", z, "w");
            write_page(slice, &samples[z % DISTINCT]);
            TIFFClose(slice);
            write_page(stack, &samples[z % DISTINCT]);
        }
        TIFFClose(stack);
        compare(ctx, "stack of spheres", "stack.tif", 0);
        compare(ctx, "folder of spheres", "slices", 0);
    }
    for (int z = 0; z < MOST_SLICES; z++) {
        snprintf(path, sizeof path, "slices/%d.tif", z);
        remove(path);
    }
    require(!remove("slices") && !remove("stack.tif") && !chdir("..") && !remove(scratch),
            "cannot clean up");
}

int main(int argc, char **argv)
{
    svx_context *ctx = NULL;
    require(argc % 2 == 1, "give a phase after each image");
    require(svx_context_create(&ctx) == SVX_OK && svx_context_ranks(ctx) == 1,
            "run it on one rank");
    TIFFSetWarningHandler(NULL);
    printf("%s, best of %d\n%-26s %7s %11s %11s %7s %10s %13s\n", svx_context_device(ctx), RUNS,
           "image", "slices", "Sparvox, ms", "libtiff, ms", "ratio", "CPU ratio", "CPU us/slice");
    for (int i = 1; i < argc; i += 2)
        compare(ctx, basename(argv[i]), argv[i], strtod(argv[i + 1], NULL));
    if (argc == 1) compare_depths(ctx);
    svx_context_destroy(ctx);
    return 0;
}
