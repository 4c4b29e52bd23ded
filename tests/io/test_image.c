/* Every voxel that the reader selects, against a plain loop over the values that were written. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "core/context.h"
#include "src/grid/voxels.h"
#include "support/ranks.h"
#include "tests/io/stack.h"
#include <sparvox/detail/block.h>

#define ODD_SHAPE 3, 21, 77

/* A value as it is stored, and what it means. */
typedef struct value {
    uint64_t stored;
    double meant;
} value;

/* 1 + the phase of each active voxel, summed over all blocks of all ranks. */
static int32_t *paint(svx_context *ctx, const svx_voxels *voxels)
{
    const int64_t *shape = voxels->domain.shape;
    size_t n = (size_t)(shape[0] * shape[1] * shape[2]), words = voxels->planes * SVX_BLOCK_WORDS;
    int32_t *painted = test_host(n * sizeof *painted);
    const uint64_t *keys = test_download(ctx, voxels->keys, voxels->blocks * 8);
    const uint64_t *record = test_download(ctx, voxels->records, voxels->blocks * words * 8);
    for (size_t block = 0; block < voxels->blocks; block++, record += words) {
        int active = 0;
        for (int i = 0; i < 512; i++) {
            int code = 0;
            for (size_t plane = 0; plane < voxels->planes; plane++)
                code |= (int)(record[8 * plane + (size_t)i / 64] >> i % 64 & 1) << plane;
            if (code == 0) continue;
            int64_t z = svx_block_origin(keys[block], SVX_Z) + i / 64;
            int64_t y = svx_block_origin(keys[block], SVX_Y) + i / 8 % 8;
            int64_t x = svx_block_origin(keys[block], SVX_X) + i % 8;
            assert_true(code % 2 == 1 && z < shape[0] && y < shape[1] && x < shape[2]);
            painted[(z * shape[1] + y) * shape[2] + x] += 1 + code / 2;
            active++;
        }
        assert_true(active > 0);
    }
    test_all_reduce(ctx, SVX_SUM, SVX_I32, n, painted);
    return painted;
}

static int phase_of(uint64_t stored, const value *values, svx_selection selection)
{
    while (values->stored != stored) values++;
    for (size_t phase = 0; phase < selection.phases; phase++) {
        svx_value_range range = selection.values[phase];
        if (values->meant >= range.low && values->meant <= range.high) return (int)phase;
    }
    return -1;
}

static void compare_opened(svx_context *ctx, const svx_image *image, stack s, const value *values,
                           svx_selection selection)
{
    svx_voxels *voxels;
    int64_t shape[3], edge[3];
    svx_image_shape(image, shape);
    assert_memory_equal(shape, s.shape, sizeof shape);
    assert_ok(ctx, svx_image_select(image, &selection, &voxels));

    svx_voxels_shape(voxels, shape);
    int mirror = selection.mirror ? selection.mirror : 1,
        refine = selection.refine ? selection.refine : 1;
    for (int axis = 0; axis < 3; axis++) {
        edge[axis] = (selection.end[axis] ? selection.end : s.shape)[axis] - selection.begin[axis];
        assert_int_equal(shape[axis], edge[axis] * mirror * refine);
    }
    const int32_t *painted = paint(ctx, voxels);
    for (int64_t i = 0; i < shape[0] * shape[1] * shape[2]; i++) {
        int64_t at[3] = {i / shape[2] / shape[1], i / shape[2] % shape[1], i % shape[2]}, from = 0;
        for (int axis = 0; axis < 3; axis++) {
            int64_t copy = at[axis] / refine / edge[axis], within = at[axis] / refine % edge[axis];
            from = from * s.shape[axis] + selection.begin[axis] +
                   (copy % 2 ? edge[axis] - 1 - within : within);
        }
        assert_int_equal(painted[i], 1 + phase_of(s.samples[from], values, selection));
    }
    svx_voxels_destroy(voxels);
}

static void compare(svx_context *ctx, stack s, const value *values, svx_selection selection)
{
    svx_image *image;
    assert_ok(ctx, svx_image_open(ctx, stack_write(ctx, s), NULL, &image));
    compare_opened(ctx, image, s, values, selection);
    svx_image_close(image);
}

static void compare_drawn(svx_context *ctx, stack s, size_t count, const value *values,
                          svx_selection selection)
{
    uint64_t *choices = test_host(count * sizeof *choices);
    for (size_t i = 0; i < count; i++) choices[i] = values[i].stored;
    s.samples = stack_draw(s.shape, count, choices);
    compare(ctx, s, values, selection);
}

/* Makes each of `values` but the first a phase of its own, in a crop that splits bytes and tiles.
 */
static void compare_each(svx_context *ctx, stack s, size_t count, const value *values)
{
    svx_value_range *ranges = test_host(count * sizeof *ranges);
    for (size_t i = 1; i < count; i++)
        ranges[i - 1] = (svx_value_range){values[i].meant, values[i].meant};
    compare_drawn(ctx, s, count, values,
                  (svx_selection){count - 1, ranges, .begin = {0, 2, 3}, .end = {0, 19, 74}});
}

static const value labels[] = {{9, 9}, {0, 0}, {128, 128}, {255, 255}};
static const svx_value_range pores[] = {{0, 0}}, three[] = {{255, 255}, {-3, 8.5}, {100, 200}};

static void reads_integers_of_every_width(void **state)
{
    for (int bits = 1; bits <= 32; bits++) {
        uint64_t all = (UINT64_C(1) << bits) - 1, top = all / 2 + 1, mixed = 0x6d2b79f5 & all / 2;
        value plain[] = {{0, 0}, {all, (double)all}, {top, (double)top}, {mixed, (double)mixed}};
        value with_sign[] = {{0, 0}, {all, -1}, {top, -(double)top}, {mixed, (double)mixed}};
        stack s = {{ODD_SHAPE}, .bits = bits, .mode = bits % 3 ? "wl" : "wb"};
        compare_each(*state, s, bits == 1 ? 2 : 4, plain);
        s.format = SAMPLEFORMAT_INT;
        s.mode = bits % 3 ? "wb" : "wl";
        s.tile = 32;
        compare_each(*state, s, bits == 1 ? 2 : 4, with_sign);
    }
    value wide[] = {{0, 0}, {UINT64_C(1) << 40, 0x1p40}, {UINT64_MAX - 4, -5}};
    stack s = {{ODD_SHAPE}, .bits = 64, .mode = "wb"};
    compare_each(*state, s, 2, wide);
    s.format = SAMPLEFORMAT_INT;
    compare_each(*state, s, 3, wide);
}

static void reads_floats_of_every_width(void **state)
{
    const value values[][5] = {
        {{0x3c00, 1}, {0x8000, 0}, {0xc100, -2.5}, {0x0001, 0x1p-24}, {0x7bff, 65504}},
        {{0x3f0000, 1}, {0, 0}, {0xc04000, -2.5}, {1, 0x1p-78}, {0x7e0000, 0x1p63}},
        {{0x3f800000, 1}, {0, 0}, {0xc0200000, -2.5}, {0x3dcccccd, 0.1}, {0x7f000000, 0x1p127}},
        {{0x3ff0000000000000, 1},
         {0, 0},
         {0xc004000000000000, -2.5},
         {0x3fb999999999999a, 0.1},
         {1, 0x1p-1074}}};
    for (int i = 0; i < 4; i++) {
        stack s = {{ODD_SHAPE}, .bits = (int[]){16, 24, 32, 64}[i], .format = SAMPLEFORMAT_IEEEFP};
        compare_each(*state, s, 5, values[i]);
        s.mode = "wb";
        svx_value_range everything = {-INFINITY, INFINITY};
        compare_drawn(*state, s, 5, values[i], (svx_selection){.phases = 1, &everything});
    }
}

static void add_thumbnails(TIFF *tiff, int64_t z)
{
    stack_add_page(tiff, 4, 9, 8, z == 1 ? FILETYPE_MASK : FILETYPE_REDUCEDIMAGE);
}

static void reads_every_way_of_storing(void **state)
{
    const stack ways[] = {
        {{ODD_SHAPE}, .compression = COMPRESSION_LZW, .predictor = 2, .bits = 16, .mode = "wb"},
        {{ODD_SHAPE}, .compression = COMPRESSION_ADOBE_DEFLATE, .tile = 16, .mode = "w8"},
        {{ODD_SHAPE}, .compression = COMPRESSION_PACKBITS, .tile = 128, .mode = "w8b"},
        {{ODD_SHAPE}, .photometric = PHOTOMETRIC_MINISBLACK, .before_page = add_thumbnails},
        {{ODD_SHAPE}, .photometric = PHOTOMETRIC_PALETTE},
        {{ODD_SHAPE}, .description = "ImageJ=1.53\nimages=3\nframes=3\n"},
        {{ODD_SHAPE}, .description = "{\"shape\": [21, 77]}"},
        {{ODD_SHAPE}, .description = "{\"shape\": [1, 3, 21, 77, 1]}"},
        {{ODD_SHAPE},
         .description = "<OME><Pixels SizeC=\"1\" PhysicalSizeZ=\"2\" SizeZ=\"3\"/></OME>"},
        {{9, 21, 77}, .description = "ImageJ=1.11a\nimages=9\nchannels=9\nhyperstack=true\n"},
        {{ODD_SHAPE}, .one_page = true, .description = "ImageJ=1.53\nimages=3\nslices=3\n"},
        {{ODD_SHAPE},
         .one_page = true,
         .bits = 16,
         .mode = "wb",
         .description = "ImageJ=\nimages=3"},
        {{ODD_SHAPE},
         .one_page = true,
         .bits = 32,
         .mode = "wb",
         .description = "{\"truncated\": true, \"shape\": [3, 21, 77]}"}};
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        compare_each(*state, ways[i], 4, labels);
    stack fax = {{ODD_SHAPE}, .bits = 1, .compression = COMPRESSION_CCITTFAX4};
    compare_each(*state, fax, 2, (value[]){{0, 0}, {1, 1}});
}

static void crops_mirrors_and_refines_boxes_of_any_size(void **state)
{
    const int64_t shapes[][3] = {{1, 9, 8}, {2, 1, 65}, {16, 8, 64}, {13, 17, 1}, {211, 3, 23}};
    for (size_t i = 0; i < 2 * sizeof shapes / sizeof *shapes; i++) {
        stack s = {{shapes[i / 2][0], shapes[i / 2][1], shapes[i / 2][2]}, .fortran = i % 2};
        for (int mirror = 0; mirror <= 3; mirror++) {
            svx_selection selection = {mirror % 2 ? 1 : 3, mirror % 2 ? pores : three,
                                       .mirror = mirror};
            compare_drawn(*state, s, 4, labels, selection);
            for (int axis = 0; axis < 3; axis++) {
                selection.begin[axis] = s.shape[axis] / 3;
                selection.end[axis] = s.shape[axis] - s.shape[axis] / 7;
            }
            compare_drawn(*state, s, 4, labels, selection);
            selection.refine = mirror < 2 ? 3 : 2;
            compare_drawn(*state, s, 4, labels, selection);
            test_free_all(state);
        }
    }
}

static void keeps_the_most_phases_apart(void **state)
{
    value values[SVX_MAX_PHASES + 1];
    for (uint64_t i = 0; i <= SVX_MAX_PHASES; i++) values[i] = (value){255 - i, (double)(255 - i)};
    compare_each(*state, (stack){.shape = {ODD_SHAPE}}, SVX_MAX_PHASES + 1, values);
}

static void lets_a_crop_lack_a_value_of_the_image(void **state)
{
    uint64_t samples[] = {9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 0};
    compare(*state, (stack){{3, 2, 2}, .samples = samples}, labels,
            (svx_selection){1, pores, .end = {1, 2, 2}, .mirror = 2});
}

static void takes_crops_from_its_cache_once_it_has_their_slices(void **state)
{
    svx_context *ctx = *state;
    stack s = {{30, 9, 77}, .bits = 16, .compression = COMPRESSION_LZW};
    s.samples = stack_draw(s.shape, 4, (uint64_t[]){9, 0, 128, 255});
    const char *path = stack_write(ctx, s);
    svx_image *image, *too_large;
    svx_image_options options = {.cache_bytes = 30 * 9 * 77 * 2};
    assert_ok(ctx, svx_image_open(ctx, path, &options, &image));
    options.cache_bytes--;
    assert_ok(ctx, svx_image_open(ctx, path, &options, &too_large));
    /* The last crop has none of the phases, which must not make the image be searched again. */
    const svx_selection crops[] = {{3, three, .begin = {11, 2, 3}, .end = {17, 8, 40}},
                                   {3, three, .begin = {2, 0, 30}},
                                   {3, three, .begin = {0, 1, 12}, .end = {9, 2, 20}}};
    for (int i = 0; i < 6; i++) {
        if (i == 3 && ctx->rank == 0) assert_int_equal(truncate(path, 8), 0);
        test_barrier(ctx);
        compare_opened(ctx, image, s, labels, crops[i % 3]);
        if (i < 3) compare_opened(ctx, too_large, s, labels, crops[i]);
    }
    svx_voxels *voxels;
    assert_status(ctx, svx_image_select(too_large, crops, &voxels), SVX_ERR_INPUT);
    svx_image_close(too_large);
    svx_image_close(image);
}

static void takes_what_was_read_ahead_for_that_selection_alone(void **state)
{
    svx_context *ctx = *state;
    stack s = {.shape = {30, 9, 77}};
    s.samples = stack_draw(s.shape, 4, (uint64_t[]){9, 0, 128, 255});
    const char *path = stack_write(ctx, s);
    svx_selection ahead = {3, three, .begin = {2, 0, 30}};
    svx_image *image;
    assert_ok(ctx, svx_image_open(ctx, path, NULL, &image));
    assert_ok(ctx, svx_image_read_ahead(image, &ahead));
    compare_opened(ctx, image, s, labels, (svx_selection){3, three, .begin = {2, 1, 30}});
    compare_opened(ctx, image, s, labels, (svx_selection){2, three, .begin = {2, 0, 30}});
    if (ctx->rank == 0) assert_int_equal(truncate(path, 8), 0);
    test_barrier(ctx);
    compare_opened(ctx, image, s, labels, ahead);
    svx_voxels *voxels;
    assert_status(ctx, svx_image_select(image, &ahead, &voxels), SVX_ERR_INPUT);
    svx_image_close(image);
}

static void note_progress(void *user, const char *stage, double fraction)
{
    double *latest = user;
    assert_string_equal(stage, "reading");
    assert_true(fraction > *latest);
    *latest = fraction;
}

static void reports_progress_on_the_first_rank(void **state)
{
    double latest = -1;
    svx_context_on_progress(*state, note_progress, &latest);
    compare_drawn(*state, (stack){.shape = {200, 2, 2}}, 4, labels,
                  (svx_selection){.phases = 1, pores});
    svx_context_on_progress(*state, NULL, NULL);
    assert_true(latest == (svx_context_rank(*state) == 0 ? 1 : -1));
}

TEST_MAIN(TEST(reads_integers_of_every_width), TEST(reads_floats_of_every_width),
          TEST(reads_every_way_of_storing), TEST(crops_mirrors_and_refines_boxes_of_any_size),
          TEST(keeps_the_most_phases_apart), TEST(lets_a_crop_lack_a_value_of_the_image),
          TEST(takes_crops_from_its_cache_once_it_has_their_slices),
          TEST(takes_what_was_read_ahead_for_that_selection_alone),
          TEST(reports_progress_on_the_first_rank))
