/* The pictures of an image's central slices. */
#include "tests/io/box_image.h"

static void compare_section(box b, int axis, svx_slice picture)
{
    static const uint8_t colours[][3] = {{0, 0, 0}, {0, 114, 178}, {255, 255, 255}};
    int down = axis == SVX_Z ? SVX_Y : SVX_Z, across = axis == SVX_X ? SVX_Y : SVX_X;
    for (size_t i = 0; i < picture.height * picture.width; i++) {
        size_t row = i / picture.width, column = i % picture.width;
        int64_t at[3];
        at[axis] = b.shape[axis] / 2;
        at[down] = (int64_t)(((double)row + 0.5) * (double)b.shape[down] / (double)picture.height);
        at[across] =
            (int64_t)(((double)column + 0.5) * (double)b.shape[across] / (double)picture.width);
        assert_memory_equal(picture.pixels + 3 * i,
                            colours[b.label[box_index(b, at[0], at[1], at[2])]], 3);
    }
}

static void draws_the_central_slices_to_scale(void **state)
{
    svx_context *ctx = *state;
    box b = box_noise(box_empty(12, 7, 22, 2), 0.7, 1);
    svx_selection selection = {1,           phases,      .begin = {2, 1, 2},
                               .mirror = 2, .refine = 2, .spacing = {3, 1, 1}};
    const struct {
        size_t most, pixels[3];
    } sizes[] = {{300, {240, 48, 160}}, {30, {30, 6, 20}}};
    for (int i = 0; i < 4; i++) {
        static uint8_t room[3][3 * 300 * 300];
        svx_slice sections[] = {{.pixels = room[0]}, {.pixels = room[1]}, {.pixels = room[2]}};
        svx_image *image = open_box(ctx, b, (stack){.fortran = i % 2});
        assert_ok(ctx, svx_image_draw_slices(image, &selection, sizes[i / 2].most, sections));
        svx_image_close(image);
        if (svx_context_rank(ctx) > 0) continue;
        size_t pixels[] = {sections[SVX_Y].height, sections[SVX_X].width, sections[SVX_Z].width};
        assert_memory_equal(pixels, sizes[i / 2].pixels, sizeof pixels);
        for (int axis = 0; axis < 3; axis++)
            compare_section(selected(b, &selection), axis, sections[axis]);
    }
}

TEST_MAIN(TEST(draws_the_central_slices_to_scale))
