/* For test_huge_stack.py. Only the last pixel is written, so the file takes no room. */
#include "io/fields/imagej_layout.h"
#include "support/test.h"

static void lays_out_a_stack_past_4_gb(void **state)
{
    svx_context *ctx = *state;
    svx_imagej_stack stack = {.shape = {1100, 1000, 1001},
                              .spacing = (double[3]){0},
                              .count = 1,
                              .channels = &(svx_imagej_channel){"u", {0, 1}}};
    svx_output_file file;
    int64_t pixels_at = 0, bytes = INT64_C(4) * 1100 * 1000 * 1001;
    assert_ok(ctx, svx_output_file_begin(ctx, "huge.tif", &file));
    assert_ok(ctx, svx_imagej_lay_out(&file, &stack, &pixels_at));
    assert_ok(ctx, svx_output_file_put(&file, pixels_at + bytes - 4, &(float){7}, 4));
    assert_ok(ctx, svx_output_file_end(&file, SVX_OK));
}

TEST_MAIN(TEST(lays_out_a_stack_past_4_gb))
