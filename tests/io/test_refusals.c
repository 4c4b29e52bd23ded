/* Files and selections that must be refused, with the same cause on every rank and no leak. */
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/context.h"
#include "tests/io/stack.h"

#define SHAPE 6, 7, 9

static const uint64_t labels[] = {0, 128, 255};
static const svx_value_range zero = {0, 0};
static const svx_selection pores = {.phases = 1, .values = &zero};

static svx_status try_reading(svx_context *ctx, const char *path, svx_selection selection)
{
    size_t allocations = ctx->allocations;
    svx_image *image;
    svx_voxels *voxels = NULL;
    svx_status status = svx_image_open(ctx, path, NULL, &image);
    if (status == SVX_OK) status = svx_image_select(image, &selection, &voxels);
    assert_true((status == SVX_OK) == (voxels != NULL));
    svx_voxels_destroy(voxels);
    svx_image_close(image);
    assert_int_equal(ctx->allocations, allocations);
    return status;
}

static void expect(svx_context *ctx, const char *path, svx_selection selection, svx_status status,
                   const char *words)
{
    assert_status(ctx, try_reading(ctx, path, selection), status);
    if (!strstr(ctx->message, words)) fail_msg("no \"%s\" in \"%s\"", words, ctx->message);
}

static void expect_bad_file(svx_context *ctx, const char *path, const char *words)
{
    expect(ctx, path, pores, SVX_ERR_INPUT, words);
    assert_non_null(strstr(ctx->message, path));
}

static const char *write_labels(svx_context *ctx, stack s)
{
    s.samples = stack_draw(s.shape, 3, labels);
    return stack_write(ctx, s);
}

static void overwrite(svx_context *ctx, const char *path, off_t at, size_t bytes, const void *with)
{
    if (ctx->rank == 0) {
        int file = open(path, O_WRONLY);
        assert_int_equal(pwrite(file, with, bytes, at), bytes);
        close(file);
    }
    test_barrier(ctx);
}

static void refuses_what_is_no_image(void **state)
{
    expect_bad_file(*state, "absent.tif", "No such file");
    expect_bad_file(*state, "/dev/null", "not a regular file");
    const char *path = write_labels(*state, (stack){.shape = {SHAPE}});
    overwrite(*state, path, 0, 4, "GIF8");
    expect_bad_file(*state, path, "is a GIF file");
    overwrite(*state, path, 0, 4, "junk");
    expect_bad_file(*state, path, "not a TIFF");
}

static void refuses_a_file_cut_short_anywhere(void **state)
{
    svx_context *ctx = *state;
    svx_selection first_voxel = {1, &(svx_value_range){0, 255}, .end = {1, 1, 1}};
    for (int big = 0; big < 2; big++) {
        const char *path = write_labels(ctx, (stack){{3, 2, 4}, .mode = big ? "w8b" : "w"});
        struct stat file;
        assert_int_equal(stat(path, &file), 0);
        assert_ok(ctx, try_reading(ctx, path, first_voxel));
        for (off_t bytes = file.st_size - 1; bytes >= 0; bytes--) {
            if (ctx->rank == 0) assert_int_equal(truncate(path, bytes), 0);
            assert_status(ctx, try_reading(ctx, path, first_voxel), SVX_ERR_INPUT);
        }
    }
}

static void refuses_pixels_that_do_not_decode(void **state)
{
    const char *path =
        write_labels(*state, (stack){{SHAPE}, .compression = COMPRESSION_ADOBE_DEFLATE});
    TIFF *tiff = TIFFOpen(path, "r");
    assert_true(TIFFSetDirectory(tiff, 5));
    off_t at = (off_t)TIFFGetStrileOffset(tiff, 1);
    TIFFClose(tiff);
    overwrite(*state, path, at, 4, "junk");
    expect_bad_file(*state, path, "damaged in slice 5");
}

static void add_wider_page(TIFF *tiff, int64_t z)
{
    if (z == 4) stack_add_page(tiff, 7, 10, 8, 0);
}

static void add_deeper_samples(TIFF *tiff, int64_t z)
{
    if (z == 6) stack_add_page(tiff, 7, 9, 16, 0);
}

static void claim_depth(TIFF *tiff, int64_t z)
{
    if (z == 0) TIFFSetField(tiff, TIFFTAG_IMAGEDEPTH, 4);
}

static void refuses_pages_that_are_not_slices(void **state)
{
    const struct {
        stack stack;
        const char *words;
    } cases[] = {
        {{{SHAPE}, .before_page = add_wider_page}, "slice 4 is 7 x 10 of u8"},
        {{{SHAPE}, .before_page = add_deeper_samples}, "slice 6 is 7 x 9 of u16"},
        {{{SHAPE}, .before_page = claim_depth, .tile = 16}, "pixels of slice 1 are missing"},
        {{{SHAPE}, .channels = 3, .photometric = PHOTOMETRIC_RGB}, "3 channels that differ"},
        {{{SHAPE}, .bits = 64, .format = SAMPLEFORMAT_COMPLEXIEEEFP}, "samples"},
        {{{SHAPE}, .description = "ImageJ=1\nimages=6\nchannels=2\nslices=3\n"}, "channels"},
        {{{SHAPE}, .description = "ImageJ=1\nimages=6\nslices=2\nframes=3\n"}, "time points"},
        {{{SHAPE}, .description = "ImageJ=1\nimages=6\nchannels=6\n"}, "channels"},
        {{{SHAPE}, .description = "<OME><Pixels SizeC=\"2\" SizeZ=\"3\"/></OME>"}, "channels"},
        {{{SHAPE}, .description = "{\"shape\": [2, 3, 7, 9]}"}, "channels"},
        {{{SHAPE}, .description = "{\"shape\": [3, 7, 9]}"}, "gives 3 slices"},
        {{{1, 7, 9}, .description = "{\"shape\": [7, 9, 1]}"}, "last two axes"},
        {{{SHAPE}, .description = "ImageJ=1\nimages=7\n"}, "gives 7 slices"},
        {{{SHAPE}, .one_page = true, .description = "ImageJ=1\nimages=60\n"}, "gives 60 slices"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_bad_file(*state, write_labels(*state, cases[i].stack), cases[i].words);
}

static void write_claim(svx_context *ctx, const char *path, uint32_t edge)
{
    if (ctx->rank > 0) return;
    TIFF *tiff = TIFFOpen(path, "w");
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, edge);
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, edge);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_LZW);
    assert_int_equal(TIFFWriteRawStrip(tiff, 0, (char[]){"tiny"}, 4), 4);
    TIFFClose(tiff);
}

static void refuses_huge_claims_before_allocating(void **state)
{
    const char *path = write_labels(*state, (stack){.shape = {SHAPE}});
    write_claim(*state, path, 1000000);
    expect_bad_file(*state, path, "1000000 x 1000000");
    write_claim(*state, path, 60000);
    expect_bad_file(*state, path, "3600000000 bytes");
    write_claim(*state, path, 40000);
    expect_bad_file(*state, path, "cannot hold");
}

static void refuses_selections_that_make_no_sense(void **state)
{
    const char *path = write_labels(*state, (stack){.shape = {SHAPE}});
    const struct {
        svx_selection selection;
        const char *words;
    } cases[] = {
        {{1, &zero, .end = {6, 8, 9}}, "0:8 along y"},
        {{1, &zero, .begin = {0, 0, 9}}, "9:9 along x"},
        {{1, &zero, .begin = {-1, 0, 0}}, "-1:6 along z"},
        {{1, &zero, .mirror = -1}, "not -1"},
        {{1, &zero, .mirror = SVX_MAX_MIRROR + 1}, "not 257"},
        {{1, &zero, .refine = SVX_MAX_REFINE + 1}, "not 65"},
        {{.phases = SVX_MAX_PHASES + 1, &zero}, "129 phases"},
        {{.phases = 1, &(svx_value_range){5, 2}}, "5..2 is empty"},
        {{.phases = 1, &(svx_value_range){NAN, NAN}}, "NaN"},
        {{.phases = 2, (svx_value_range[]){{0, 128}, {128, 128}}}, "0..128 and 128 overlap"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect(*state, path, cases[i].selection, SVX_ERR_ARGUMENT, cases[i].words);

    svx_selection tiled = {1, &zero, .mirror = SVX_MAX_MIRROR};
    expect(*state, stack_write(*state, (stack){.shape = {1, 1, 16385}}), tiled, SVX_ERR_LIMIT,
           "4194560 voxels along x");
    expect(*state, stack_write(*state, (stack){.shape = {3, 99, 99}}), tiled, SVX_ERR_LIMIT,
           "more ranks");
}

static void lists_the_values_of_the_whole_image(void **state)
{
    svx_selection none = {0},
                  absent = {2, (svx_value_range[]){{0, 0}, {0.5, 127}}, .end = {1, 1, 1}};
    const char *path = write_labels(*state, (stack){.shape = {SHAPE}});
    expect(*state, path, none, SVX_ERR_ARGUMENT, "holds the values 0, 128 and 255");
    expect(*state, path, absent, SVX_ERR_INPUT, "0.5..127; it holds the values 0, 128 and 255");
    svx_selection past_the_type = {.phases = 1, &(svx_value_range){256, 256}};
    expect(*state, path, past_the_type, SVX_ERR_INPUT, "phase 256");

    uint64_t ramp[60], floats[] = {0x7fc00000, 0x3dcccccd, 0xc0200000};
    for (uint64_t i = 0; i < 60; i++) ramp[i] = 1000 + (7 * i + 30) % 60;
    path = stack_write(*state, (stack){{3, 4, 5}, ramp, .bits = 16});
    expect(*state, path, pores, SVX_ERR_INPUT, "many values in the range 1000..1059");
    path = stack_write(*state, (stack){{3, 1, 1}, floats, 32, .format = SAMPLEFORMAT_IEEEFP});
    expect(*state, path, none, SVX_ERR_ARGUMENT, "the values -2.5, 0.1 and NaN");
}

static void refuses_nan_and_infinity_inside_the_crop(void **state)
{
    const struct {
        int bits;
        uint64_t nan, infinity;
    } types[] = {{16, 0x7e00, 0xfc00},
                 {24, 0x7f8000, 0x7f0000},
                 {32, 0x7fc00000, 0x7f800000},
                 {64, UINT64_MAX, 0x7ff0000000000000}};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        uint64_t samples[6][7][9] = {[2][3][4] = types[i].nan, [5][6][8] = types[i].infinity};
        const char *path = stack_write(
            *state,
            (stack){{SHAPE}, (uint64_t *)samples, types[i].bits, .format = SAMPLEFORMAT_IEEEFP});
        expect_bad_file(*state, path, "NaN at z, y, x = 2, 3, 4");
        expect(*state, path, (svx_selection){1, &zero, .begin = {1, 4, 2}}, SVX_ERR_INPUT,
               "infinity at z, y, x = 5, 6, 8");
        assert_ok(*state, try_reading(*state, path, (svx_selection){1, &zero, .end = {6, 7, 4}}));
    }
}

static void survives_any_failed_allocation_on_one_rank(void **state)
{
    svx_context *ctx = *state;
    const char *path = write_labels(ctx, (stack){.shape = {SHAPE}});
    svx_selection two = {2, (svx_value_range[]){{0, 0}, {255, 255}}, .end = {6, 1, 1}, .mirror = 2};
    size_t failing = 0;
    svx_status status;
    do {
        failing++;
        if (ctx->rank == ctx->ranks - 1) ctx->failing_allocation = failing;
        status = try_reading(ctx, path, two);
    } while (status == SVX_ERR_MEMORY);
    ctx->failing_allocation = 0;
    assert_ok(ctx, status);
    assert_true(failing > 10);
}

TEST_MAIN(TEST(refuses_what_is_no_image), TEST(refuses_a_file_cut_short_anywhere),
          TEST(refuses_pixels_that_do_not_decode), TEST(refuses_pages_that_are_not_slices),
          TEST(refuses_huge_claims_before_allocating), TEST(refuses_selections_that_make_no_sense),
          TEST(lists_the_values_of_the_whole_image), TEST(refuses_nan_and_infinity_inside_the_crop),
          TEST(survives_any_failed_allocation_on_one_rank))
