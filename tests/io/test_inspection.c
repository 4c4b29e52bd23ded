/* Counts and components of images, against naive loops over the whole box. */
#include "core/context.h"
#include "tests/io/box_image.h"

static svx_connectivity flood(box b, int label, int row_axis)
{
    box alone = box_empty(b.shape[0], b.shape[1], b.shape[2], 1);
    for (size_t v = 0; v < b.volume; v++) alone.label[v] = b.label[v] == label;
    const size_t *component = box_components(alone);
    const unsigned *faces = box_faces(alone, component);
    int64_t *sizes = test_host(b.volume * sizeof *sizes);
    svx_connectivity want = {0};
    for (size_t v = 0; v < b.volume; v++) {
        if (!alone.label[v]) continue;
        sizes[component[v]]++;
        want.voxels++;
        for (int dir = 2 * row_axis; dir < 2 * row_axis + 2; dir++)
            want.wall_faces +=
                box_beside(b, v, dir) != SIZE_MAX && !alone.label[box_beside(b, v, dir)];
        want.components += component[v] == v;
        for (int axis = 0; axis < 3; axis++)
            want.spanning[axis] += (faces[component[v]] >> 2 * axis & 3) == 3;
    }
    for (int k = 0; k < SVX_LARGEST_LISTED; k++) {
        size_t best = 0;
        for (size_t v = 0; v < b.volume; v++) best = sizes[v] > sizes[best] ? v : best;
        want.largest[k] = sizes[best];
        sizes[best] = 0;
    }
    return want;
}

static void compare_counts(svx_context *ctx, const svx_image *image, box b,
                           const svx_selection *selection, int row_axis)
{
    svx_image_values values;
    svx_connectivity got[3];
    assert_ok(ctx, svx_image_count_values(image, selection, &values));
    assert_ok(ctx, svx_image_connectivity(image, selection, got));
    assert_memory_equal(values.shape, b.shape, sizeof b.shape);
    const svx_label *listed = values.label;
    double sum = 0;
    for (int label = 0; label <= (int)b.phases; label++) {
        svx_connectivity want = flood(b, label, row_axis);
        if (label > 0) assert_memory_equal(&got[label - 1], &want, sizeof want);
        if (want.voxels == 0) continue;
        assert_true(listed->value == 10 * label);
        assert_int_equal(listed++->voxels, want.voxels);
        sum += 10.0 * label * (double)want.voxels;
    }
    assert_int_equal(values.labels, listed - values.label);
    assert_close(values.mean, sum / (double)b.volume, 1e-14);
}

static void counts_and_joins_as_a_flood_fill_does(void **state)
{
    const struct {
        int64_t shape[3];
        size_t phases;
        double fill;
    } cases[] = {{{23, 9, 21}, 1, 0.33},
                 {{11, 14, 5}, 3, 0.9},
                 {{2, 12, 19}, 1, 0.5},
                 {{40, 2, 3}, 2, 0.95},
                 {{9, 8, 40}, 1, 0.97}};
    for (size_t i = 0; i < 2 * sizeof cases / sizeof *cases; i++) {
        const int64_t *shape = cases[i / 2].shape;
        box b = box_noise(box_empty(shape[0], shape[1], shape[2], cases[i / 2].phases),
                          cases[i / 2].fill, i);
        svx_image *image = open_box(*state, b, (stack){.bits = i % 4 ? 8 : 16, .fortran = i % 2});
        const svx_selection selections[] = {
            {b.phases, phases, .mirror = 1, .refine = 1},
            {b.phases, phases, .begin = {1, 1, 2}, .mirror = 2, .refine = 1},
            {b.phases, phases, .begin = {shape[0] / 2, 1, shape[2] / 2}, .mirror = 3, .refine = 2}};
        for (int k = 0; k < 3; k++)
            compare_counts(*state, image, selected(b, &selections[k]), &selections[k],
                           i % 2 ? SVX_Z : SVX_X);
        svx_image_close(image);
        test_free_all(state);
    }
}

static void counts_past_32_bits(void **state)
{
    box b = box_empty(20, 20, 20, 1);
    for (int64_t z = 0; z < 20; z++) b.label[box_index(b, z, 5, 5)] = 1;
    svx_image *image = open_box(*state, b, (stack){0});
    svx_selection selection = {1, &(svx_value_range){0, 0}, .mirror = 200, .refine = 10};
    svx_image_values values;
    svx_connectivity around;
    assert_ok(*state, svx_image_count_values(image, &selection, &values));
    assert_ok(*state, svx_image_connectivity(image, &selection, &around));
    svx_image_close(image);
    assert_int_equal(values.label[1].voxels, 20 * INT64_C(8000000000));
    assert_int_equal(around.largest[0], 7980 * INT64_C(8000000000));
    assert_int_equal(around.components, 1);
}

static void lists_labels_only_while_they_are_few(void **state)
{
    uint64_t ramp[3 * 100];
    for (size_t distinct = SVX_MAX_LABELS; distinct <= SVX_MAX_LABELS + 1; distinct++) {
        for (size_t i = 0; i < 300; i++)
            ramp[i] = (uint64_t)((int64_t)(i % distinct) - 100) & 0xffff;
        svx_image *image;
        svx_image_values values;
        stack s = {{3, 10, 10}, ramp, 16, .format = SAMPLEFORMAT_INT};
        assert_ok(*state, svx_image_open(*state, stack_write(*state, s), NULL, &image));
        assert_ok(*state, svx_image_count_values(image, &(svx_selection){0}, &values));
        svx_image_close(image);
        assert_int_equal(values.labels, distinct > SVX_MAX_LABELS ? 0 : distinct);
        assert_true(values.least == -100 && values.most == (double)distinct - 101);
    }
}

/* Label 0 is black, 1 the phase's blue and 2 white. */
static void survives_any_failed_allocation_on_one_rank(void **state)
{
    svx_context *ctx = *state;
    svx_image *image = open_box(ctx, box_noise(box_empty(9, 4, 5, 1), 0.6, 1), (stack){0});
    size_t allocations = ctx->allocations, failing = 0;
    svx_status status;
    do {
        svx_connectivity found;
        failing++;
        if (ctx->rank == ctx->ranks / 2) ctx->failing_allocation = failing;
        status = svx_image_connectivity(image, &(svx_selection){.phases = 1, phases}, &found);
        assert_int_equal(ctx->allocations, allocations);
    } while (status == SVX_ERR_MEMORY && failing < 40);
    ctx->failing_allocation = 0;
    svx_image_close(image);
    assert_true(failing > 20);
}

TEST_MAIN(TEST(counts_and_joins_as_a_flood_fill_does), TEST(counts_past_32_bits),
          TEST(lists_labels_only_while_they_are_few),
          TEST(survives_any_failed_allocation_on_one_rank))
