/* Counts, components and sections of images, against naive loops over the whole box. */
#include <string.h>

#include "io/image/inspect/sections.h"
#include "support/box.h"
#include "tests/io/stack.h"

/* A box's labels are stored ten times as large. */
static const svx_value_range phases[] = {{10, 10}, {15, 25}, {30, 30}};

static svx_image *open_box(svx_context *ctx, box b, stack how)
{
    uint64_t *samples = test_host(b.volume * sizeof *samples);
    for (size_t v = 0; v < b.volume; v++) samples[v] = 10 * (uint64_t)b.label[v];
    memcpy(how.shape, b.shape, sizeof b.shape);
    how.samples = samples;
    svx_image *image;
    assert_ok(ctx, svx_image_open(ctx, stack_write(ctx, how), NULL, &image));
    return image;
}

static box selected(box whole, const svx_selection *s)
{
    int64_t refine = s->refine, edges[3];
    for (int axis = 0; axis < 3; axis++)
        edges[axis] = (whole.shape[axis] - s->begin[axis]) * refine;
    box crop = box_empty(edges[0], edges[1], edges[2], whole.phases);
    for (size_t v = 0; v < crop.volume; v++) {
        int64_t at[3];
        for (int axis = 0; axis < 3; axis++)
            at[axis] = s->begin[axis] + box_coordinate(crop, v, axis) / refine;
        crop.label[v] = whole.label[box_index(whole, at[0], at[1], at[2])];
    }
    return box_mirrored(crop, s->mirror);
}

static svx_connectivity flood(box b, int label)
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
                           const svx_selection *selection)
{
    svx_image_values values;
    svx_connectivity got[3];
    assert_ok(ctx, svx_image_count_values(image, selection, &values));
    assert_ok(ctx, svx_image_connectivity(image, selection, got));
    assert_memory_equal(values.shape, b.shape, sizeof b.shape);
    const svx_label *listed = values.label;
    double sum = 0;
    for (int label = 0; label <= (int)b.phases; label++) {
        svx_connectivity want = flood(b, label);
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
            compare_counts(*state, image, selected(b, &selections[k]), &selections[k]);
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
        SVX_SCRATCH(arena, ctx);
        svx_slice sections[3];
        svx_image *image = open_box(ctx, b, (stack){.fortran = i % 2});
        assert_ok(ctx, svx_image_sections(&arena, image, &selection, sizes[i / 2].most, sections));
        svx_image_close(image);
        if (ctx->rank > 0) continue;
        size_t pixels[] = {sections[SVX_Y].height, sections[SVX_X].width, sections[SVX_Z].width};
        assert_memory_equal(pixels, sizes[i / 2].pixels, sizeof pixels);
        for (int axis = 0; axis < 3; axis++)
            compare_section(selected(b, &selection), axis, sections[axis]);
    }
}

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
          TEST(lists_labels_only_while_they_are_few), TEST(draws_the_central_slices_to_scale),
          TEST(survives_any_failed_allocation_on_one_rank))
