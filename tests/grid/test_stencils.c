/* Arrays, wide reaches, updates in place and repeated steps, against dense loops. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <sparvox/sparvox.h>

#include "grid/dense.h"
#include "grid/stencils.svx.h"
#include "support/folder.h"

static void check_refusal(svx_context *ctx, svx_status status, const char *words)
{
    assert_status(ctx, status, SVX_ERR_ARGUMENT);
    if (!strstr(svx_context_message(ctx), words)) fail_msg("%s", svx_context_message(ctx));
}

/* SIZE_MAX past a face. */
static size_t voxel_at(box b, size_t voxel, svx_point offset)
{
    int64_t at[3] = {offset.z, offset.y, offset.x};
    for (int axis = 0; axis < 3; axis++) {
        at[axis] += box_coordinate(b, voxel, axis);
        if (b.periodic[axis]) at[axis] = (at[axis] + 4 * b.shape[axis]) % b.shape[axis];
        if (at[axis] < 0 || at[axis] >= b.shape[axis]) return SIZE_MAX;
    }
    return box_index(b, at[0], at[1], at[2]);
}

static void check_bits(const svx_field *field, box b, const double *want)
{
    const double *got = dense_of(field, b);
    size_t wrong = 0;
    for (size_t v = 0; v < b.volume; v++) wrong += got[v] != (b.label[v] ? want[v] : 0);
    assert_int_equal(wrong, 0);
}

static double *gathered(box b, const double *u, int radius, int axes)
{
    double *sums = test_host(b.volume * sizeof *sums);
    int weight = 9;
    for (int z = -radius; z <= radius; z++)
        for (int y = -radius; y <= radius; y++)
            for (int x = -radius; x <= radius; x++, weight++)
                for (size_t v = 0; !!z + !!y + !!x <= axes && v < b.volume; v++) {
                    size_t at = b.label[v] ? voxel_at(b, v, (svx_point){z, y, x}) : SIZE_MAX;
                    sums[v] += (at == SIZE_MAX ? -3 : b.label[at] ? u[at] : 5) / weight;
                }
    return sums;
}

/* Shifts the load by the values of `u`, after a commit that turns one voxel in 11 on or off. */
static void upset(svx_grid *grid, box b, const svx_field *u)
{
    const svx_point *all = dense_points(b);
    svx_point *changed[2] = {test_host(b.volume * sizeof *all), test_host(b.volume * sizeof *all)};
    size_t counts[2] = {0, 0};
    for (size_t v = 0; v < b.volume; v += 11) {
        b.label[v] = !b.label[v];
        if (grid->ctx->rank == 0) changed[b.label[v]][counts[b.label[v]]++] = all[v];
    }
    assert_ok(grid->ctx, svx_grid_remove(grid, counts[0], changed[0]));
    assert_ok(grid->ctx, svx_grid_insert(grid, counts[1], changed[1]));
    assert_ok(grid->ctx, svx_grid_commit(grid));
    svx_field *weights;
    double *heavy = dense_of(u, b);
    for (size_t v = 0; v < b.volume; v++) heavy[v] = fabs(heavy[v]) * (v < b.volume / 3 ? 9 : 1);
    assert_ok(grid->ctx, svx_field_create(grid, "weights", SVX_F64, 0, &weights));
    assert_ok(grid->ctx, svx_field_set(weights, grid->ctx->rank ? 0 : b.volume, all, heavy));
    assert_ok(grid->ctx, svx_grid_rebalance(grid, weights, 1));
    svx_field_destroy(weights);
}

static void check_reaches(svx_context *ctx, box b)
{
    static const struct {
        const svx_kernel *kernel;
        int radius, axes;
    } reaches[] = {{&svx_gather_star_3_kernel, 3, 1}, {&svx_gather_18_kernel, 1, 2},
                   {&svx_gather_box_2_kernel, 2, 3},  {&svx_gather_star_3_kernel, 3, 1},
                   {&svx_gather_star_4_kernel, 4, 1}, {&svx_gather_star_2_kernel, 2, 1}};
    if (test_thinned_out()) return;
    svx_grid *grid = box_grid(ctx, b);
    svx_field *u = dense_field(grid, b, "u", SVX_F64, 0),
              *next = dense_field(grid, b, "n", SVX_F64, 0);
    for (int round = 0; round < 2; round++) {
        const double *values = dense_of(u, b);
        for (size_t k = 0; k < sizeof reaches / sizeof *reaches; k++) {
            svx_gather_18_given given = {u, next, reaches[k].radius, reaches[k].axes};
            assert_ok(ctx, svx_kernel_run(reaches[k].kernel, grid, &given, NULL));
            check_bits(next, b, gathered(b, values, given.radius, given.axes));
        }
        if (round == 0) upset(grid, b, u);
    }
    check_refusal(ctx, SVX_RUN(grid, gather_18, NULL, u, next, 1, 3), "outside its neighbourhood");
    check_refusal(ctx, SVX_RUN(grid, gather_star_2, NULL, u, next, 3, 1), "gather_star_2");
    check_refusal(ctx, SVX_RUN(grid, gather_star_2, NULL, u, next, 1, 2), "gather_star_2");
    svx_grid_destroy(grid);
}

static void every_reach_reads_across_gaps_ranks_and_seams(void **state)
{
    check_reaches(*state, box_noise(box_empty(19, 17, 26, 1), 0.4, 1));
    check_reaches(*state, box_wrapped(box_noise(box_empty(16, 16, 17, 1), 1, 2), 5));
    /* The last blocks of these rings are thinner than the reach, or the rings shorter. */
    check_reaches(*state, box_wrapped(box_noise(box_empty(17, 18, 27, 1), 0.05, 3), 7));
    check_reaches(*state, box_wrapped(box_noise(box_empty(1, 9, 57, 1), 0.7, 4), 7));
    check_reaches(*state, box_wrapped(box_noise(box_empty(42, 3, 2, 1), 0.7, 5), 7));
}

/* A simulation with all the forms, beside its dense model. */
typedef struct lattice {
    box b;
    svx_grid *grid;
    svx_field *f, *next, *kind, *u, *w, *luck;
    svx_steps *steps;
    svx_totals totals;
} lattice;

static void add_steps(lattice *l)
{
    svx_context *ctx = l->grid->ctx;
    assert_ok(ctx, svx_steps_create(l->grid, &l->steps));
    assert_ok(ctx, SVX_ADD_RUN(l->steps, stream, &l->totals, .f = l->f, .kind = l->kind,
                               .next = l->next, .u = l->u));
    assert_ok(ctx, svx_steps_add_swap(l->steps, l->f, l->next));
    assert_ok(ctx, SVX_ADD_RUN(l->steps, gather_star_3, NULL, l->u, l->w, 3, 1));
    assert_ok(ctx, SVX_ADD_RUN(l->steps, gather_18, NULL, l->w, l->luck, 1, 2));
    assert_ok(ctx, SVX_ADD_RUN(l->steps, gather_18, NULL, l->w, l->u, 1, 1));
    assert_ok(ctx, SVX_ADD_RUN(l->steps, shake, NULL, .chance = 0, .u = l->u, .luck = l->luck));
}

static void start_lattice(svx_context *ctx, lattice *l)
{
    box b = l->b = box_wrapped(box_noise(box_empty(18, 13, 25, 1), 0.6, 6), 5);
    svx_grid *grid = l->grid = box_grid(ctx, b);
    assert_ok(ctx, svx_field_create_array(grid, "f", DIRECTIONS, SVX_F32, 0, &l->f));
    assert_ok(ctx, svx_field_create_array(grid, "next", DIRECTIONS, SVX_F32, 0, &l->next));
    assert_ok(ctx, svx_field_mark_scratch(l->next));
    for (size_t q = 0; q < DIRECTIONS; q++) {
        svx_field *random = dense_field(grid, b, (char[]){(char)('0' + q), 0}, SVX_F32, 0);
        assert_ok(ctx, svx_field_swap(random, svx_field_part(l->f, q)));
        svx_field_destroy(random);
    }
    l->kind = dense_field(grid, b, "kind", SVX_U8, 0);
    l->u = dense_field(grid, b, "u", SVX_F64, 0);
    l->w = dense_field(grid, b, "w", SVX_F64, 0);
    l->luck = dense_field(grid, b, "luck", SVX_F64, 0);
    add_steps(l);
}

static void end_lattice(lattice *l)
{
    svx_steps_destroy(l->steps);
    svx_grid_destroy(l->grid);
}

static void stream_densely(box b, double *f[DIRECTIONS], const double *kind, double *u)
{
    double *next[DIRECTIONS];
    for (size_t v = 0; v < b.volume; v++) {
        size_t at = voxel_at(b, v, (svx_point){1, -1, 0});
        u[v] += at == SIZE_MAX ? 0 : kind[at];
    }
    for (int q = 0; q < DIRECTIONS; q++) {
        svx_point to = svx_direction(q);
        next[q] = test_host(b.volume * sizeof **next);
        for (size_t v = 0; v < b.volume; v++) {
            size_t from = voxel_at(b, v, (svx_point){-to.z, -to.y, -to.x});
            next[q][v] = from != SIZE_MAX && b.label[from] ? f[q][from] : f[svx_opposite(q)][v];
            u[v] += (float)q * (float)next[q][v];
        }
    }
    for (size_t v = 0; v < b.volume; v++) u[v] /= 512;
    memcpy(f, next, sizeof next);
}

static void check_steps(lattice *l, int64_t first, int64_t count)
{
    box b = l->b;
    double *f[DIRECTIONS], *u = dense_of(l->u, b), *kind = dense_of(l->kind, b);
    for (size_t q = 0; q < DIRECTIONS; q++) f[q] = dense_of(svx_field_part(l->f, q), b);
    for (int64_t step = 0; step < count; step++) {
        stream_densely(b, f, kind, u);
        u = gathered(b, gathered(b, u, 3, 1), 1, 1);
        for (size_t v = 0; v < b.volume; v++) u[v] += 1;
    }
    assert_ok(l->grid->ctx, svx_steps_run(l->steps, first, count));
    check_bits(l->u, b, u);
    for (size_t q = 0; q < DIRECTIONS; q++) check_bits(svx_field_part(l->f, q), b, f[q]);
    assert_close(l->totals.sum[0], (double)((first + count - 1) * svx_grid_size(l->grid)), 0);
}

static void directions_are_ordered_by_length_and_in_opposite_pairs(void **state)
{
    (void)state;
    uint32_t seen = 0;
    for (int q = 0; q < DIRECTIONS; q++) {
        svx_point to = svx_direction(q), back = svx_direction(svx_opposite(q));
        assert_int_equal(abs(to.z) + abs(to.y) + abs(to.x), (q > 0) + (q > 6) + (q > 18));
        assert_true(to.z == -back.z && to.y == -back.y && to.x == -back.x);
        seen |= 1U << (9 * to.z + 3 * to.y + to.x + 13);
    }
    assert_int_equal(seen, (1U << DIRECTIONS) - 1);
}

static void steps_keep_their_bits_through_commits_and_a_restart(void **state)
{
    svx_context *ctx = *state;
    lattice l;
    start_lattice(ctx, &l);
    svx_field_view view = ctx->rank == 0 ? svx_field_edit(l.u) : (svx_field_view){0};
    check_steps(&l, 0, 3);
    assert_true(!view.values || view.values == l.u->values);
    upset(l.grid, l.b, l.u);
    check_bits(svx_field_part(l.next, 5), l.b, test_host(l.b.volume * sizeof(double)));
    check_steps(&l, 3, 2);

    uint64_t saved, loaded, swapped;
    const char *path = folder_path(ctx, "lattice.h5");
    assert_ok(ctx, svx_field_checksum(l.f, &saved));
    assert_ok(ctx, svx_checkpoint_save(l.grid, path, 0, NULL));
    end_lattice(&l);
    assert_ok(ctx, svx_checkpoint_load(ctx, path, 0, NULL, &l.grid));
    l.f = svx_field_find(l.grid, "f"), l.kind = svx_field_find(l.grid, "kind");
    l.u = svx_field_find(l.grid, "u"), l.w = svx_field_find(l.grid, "w");
    l.luck = svx_field_find(l.grid, "luck");
    assert_ok(ctx, svx_field_checksum(l.f, &loaded));
    assert_ok(ctx, svx_field_swap(svx_field_part(l.f, 1), svx_field_part(l.f, 2)));
    assert_ok(ctx, svx_field_checksum(l.f, &swapped));
    assert_true(loaded == saved && swapped != saved);
    assert_ok(ctx, svx_field_create_array(l.grid, "next", DIRECTIONS, SVX_F32, 0, &l.next));
    add_steps(&l);
    check_steps(&l, 5, 1);
    end_lattice(&l);
}

static svx_timing cost_of_steps(svx_context *ctx, svx_steps *steps, int64_t count)
{
    size_t levels = 0;
    const svx_timing *timings = NULL;
    assert_ok(ctx, svx_timings_start(ctx));
    assert_ok(ctx, svx_steps_run(steps, 0, count));
    assert_ok(ctx, svx_timings_get(ctx, &levels, &timings));
    return levels > 0 ? timings[0] : (svx_timing){0};
}

/* Across a plane, 9 of the 27 directions lead into the next rank. */
static void a_step_sends_one_message_to_each_neighbour_and_nothing_else(void **state)
{
    svx_context *ctx = *state;
    box b = box_wrapped(box_noise(box_empty(128, 8, 8, 1), 1, 0), 6);
    svx_grid *grid = box_grid(ctx, b);
    svx_field *f, *next, *kind = dense_field(grid, b, "kind", SVX_U8, 0);
    svx_field *u = dense_field(grid, b, "u", SVX_F64, 0);
    svx_steps *steps;
    assert_ok(ctx, svx_field_create_array(grid, "f", DIRECTIONS, SVX_F32, 0, &f));
    assert_ok(ctx, svx_field_create_array(grid, "next", DIRECTIONS, SVX_F32, 0, &next));
    assert_ok(ctx, svx_steps_create(grid, &steps));
    assert_ok(ctx, SVX_ADD_RUN(steps, stream, NULL, .f = f, .kind = kind, .next = next, .u = u));
    assert_ok(ctx, svx_steps_add_swap(steps, f, next));
    assert_ok(ctx, svx_steps_run(steps, 0, 2));
    svx_timing few = cost_of_steps(ctx, steps, 2), more = cost_of_steps(ctx, steps, 12);
    int64_t neighbours = ctx->ranks > 3 ? 2 : ctx->ranks - 1;
    assert_int_equal(more.collectives, few.collectives);
    assert_int_equal(more.messages - few.messages, 10 * neighbours);
    assert_int_equal(more.bytes - few.bytes, 10 * neighbours * 64 * 9 * sizeof(float));
    svx_steps_destroy(steps);
    svx_grid_destroy(grid);
}

static void each_allocation_of_the_steps_may_fail(void **state)
{
    svx_context *ctx = *state;
    lattice l;
    start_lattice(ctx, &l);
    size_t failures = 0;
    /* What an attempt has built stays, so a later one reaches further with the same count. */
    for (svx_status status = SVX_ERR_MEMORY; status != SVX_OK; failures++) {
        ctx->failing_allocation = ctx->rank == ctx->ranks / 2 ? failures + 1 : 0;
        status = svx_steps_run(l.steps, 0, 2);
        ctx->failing_allocation = 0;
        assert_true(status == SVX_OK || status == SVX_ERR_MEMORY);
    }
    assert_true(failures > 20);
    check_steps(&l, 2, 2);
    end_lattice(&l);
}

static void random_numbers_are_uniform_and_an_update_in_place_happens_once(void **state)
{
    svx_context *ctx = *state;
    box b = box_noise(box_empty(21, 23, 25, 1), 1, 0);
    svx_grid *grid = box_grid(ctx, b);
    svx_field *u = dense_field(grid, b, "u", SVX_F64, 0),
              *luck = dense_field(grid, b, "l", SVX_F64, 0);
    svx_steps *steps;
    assert_ok(ctx, svx_steps_create(grid, &steps));
    assert_ok(ctx, SVX_ADD_RUN(steps, shake, NULL, 0, u, luck));
    assert_ok(ctx, svx_steps_run(steps, 1, 1));
    const double *other = dense_of(luck, b);
    assert_ok(ctx, svx_field_fill(u, 2.5));
    assert_ok(ctx, SVX_RUN(grid, shake, NULL, 0.25, u, luck));

    /* Products of numbers that should be independent have a mean of 0 and a deviation of 1/12. */
    double *drawn = dense_of(luck, b), *want = test_host(b.volume * sizeof *want), sums[6] = {0};
    const size_t strides[] = {1, 25, (size_t)23 * 25};
    for (size_t v = 0; v < b.volume; v++) {
        double own = drawn[v] - 0.5;
        for (int k = 0; k < 3; k++) sums[k] += own * (drawn[(v + strides[k]) % b.volume] - 0.5);
        sums[3] += own * (other[v] - 0.5);
        sums[4] += own * own - 1.0 / 12;
        sums[5] += own / sqrt(12);
        b.label[v] = drawn[v] >= 0.25, want[v] = 3.5;
    }
    for (int k = 0; k < 6; k++) assert_true(fabs(sums[k]) < 4 * sqrt((double)b.volume) / 12);
    assert_ok(ctx, svx_grid_commit(grid));
    check_bits(u, b, want);
    upset(grid, b, u);
    assert_ok(ctx, SVX_RUN(grid, shake, NULL, 0, u, luck));
    check_bits(luck, b, drawn);
    svx_steps_destroy(steps);
    svx_grid_destroy(grid);
}

static void sums_by_label_are_exact(void **state)
{
    enum { LABELS = 70000 };
    svx_context *ctx = *state;
    box b = box_noise(box_empty(20, 21, 22, 1), 0.7, 8);
    svx_grid *grid = box_grid(ctx, b);
    svx_field *labels = dense_field(grid, b, "l", SVX_I32, 0),
              *terms = dense_field(grid, b, "t", SVX_F64, 0);
    int32_t *label = test_host(b.volume * sizeof *label);
    double *term = test_host(b.volume * sizeof *term), *got = test_host(LABELS * sizeof *got);
    double *want = test_host(LABELS * sizeof *want), *count = test_host(LABELS * sizeof *count);
    /* The labels differ hugely in scale. In each, large terms cancel and leave the small ones. */
    for (size_t v = 0; v < b.volume; v++) {
        label[v] = v % 13 == 0 ? -1 : (int32_t)(v / 700 * 5000);
        term[v] = ldexp((double)(v % 101) - 40, label[v] / 50 - 600);
        if (!b.label[v] || label[v] < 0) continue;
        int64_t nth = (int64_t)count[label[v]]++;
        if (nth < 2) term[v] = ldexp(nth ? -1 : 1, label[v] / 50 - 530);
        if (nth == 2 && label[v] == 5000) term[v] = -INFINITY;
        if (nth >= 2) want[label[v]] += term[v];
    }
    size_t mine = ctx->rank == 0 ? b.volume : 0;
    assert_ok(ctx, svx_field_set(labels, mine, dense_points(b), label));
    assert_ok(ctx, svx_field_set(terms, mine, dense_points(b), term));
    assert_ok(ctx, svx_field_sum_by_label(labels, terms, LABELS, got));
    assert_memory_equal(got, want, LABELS * sizeof *got);
    assert_ok(ctx, svx_field_sum_by_label(labels, NULL, LABELS, got));
    assert_memory_equal(got, count, LABELS * sizeof *got);
    check_refusal(ctx, svx_field_sum_by_label(labels, terms, 65000, got), "below 65000");
    assert_ok(ctx, svx_field_fill(labels, 1));
    assert_ok(ctx, svx_field_sum_by_label(labels, labels, 2, got));
    assert_true(got[0] == 0 && got[1] == (double)svx_grid_size(grid));
    svx_grid_destroy(grid);
}

static void a_face_field_is_one_thing_also_after_a_restart(void **state)
{
    svx_context *ctx = *state;
    box b = box_noise(box_empty(30, 9, 9, 1), 0.5, 9);
    svx_grid *grid = box_grid(ctx, b);
    svx_face_field flow, other;
    const char *path = folder_path(ctx, "faces.h5");
    assert_ok(ctx, svx_face_field_create(grid, "u", SVX_F64, 0, &flow));
    assert_ok(ctx, svx_face_field_create(grid, "other", SVX_F64, 0, &other));
    assert_ok(ctx, svx_field_fill(other.whole, 1));
    assert_ok(ctx, svx_field_fill(other.on[1][1], 8));
    assert_ok(ctx, svx_field_swap(flow.whole, other.whole));
    svx_face_field_destroy(&other);
    double *want = dense_of(dense_field(grid, b, "u", SVX_F64, 0), b);
    assert_ok(ctx, svx_checkpoint_save(grid, path, 0, NULL));
    svx_grid_destroy(grid);

    assert_ok(ctx, svx_checkpoint_load(ctx, path, 0, NULL, &grid));
    check_refusal(ctx, svx_face_field_find(grid, "other", &other), "no face field");
    assert_ok(ctx, svx_face_field_find(grid, "u", &flow));
    svx_field *u = svx_field_find(grid, "u"), *eight = flow.on[1][1], *one = flow.on[0][0];
    assert_ok(ctx, SVX_RUN(grid, diverge, NULL, .flow = flow.whole, .scale = one, .u = u, .dx = 0,
                           .weight = {0, 2}, .shift = 0));
    assert_ok(ctx, SVX_RUN(grid, diverge, NULL, {{one, one}, {one, one}, {eight, one}}, eight, u, 0,
                           {1, 0}, 0.5));
    for (size_t v = 0; v < b.volume; v++) want[v] = (want[v] + 2 + 16 + 2 + 1 + 1 + 8) * 8 + 0.5;
    check_bits(u, b, want);
    svx_grid_destroy(grid);
}

static void a_restart_makes_no_array_of_fields_that_are_only_named_like_parts(void **state)
{
    svx_context *ctx = *state;
    svx_grid *grid = box_grid(ctx, box_noise(box_empty(9, 9, 9, 1), 0.5, 9));
    svx_field *made;
    const char *path = folder_path(ctx, "names.h5"), *plain[] = {"f[2]", "v[0]", "v[1]"};
    assert_ok(ctx, svx_field_create_array(grid, "f", 2, SVX_F64, NAN, &made));
    for (int k = 0; k < 3; k++)
        assert_ok(ctx, svx_field_create(grid, plain[k], SVX_F64, NAN, &made));
    assert_ok(ctx, svx_checkpoint_save(grid, path, 0, NULL));
    svx_grid_destroy(grid);
    assert_ok(ctx, svx_checkpoint_load(ctx, path, 0, NULL, &grid));
    assert_int_equal(svx_field_parts(svx_field_find(grid, "f")), 2);
    assert_ok(ctx, svx_field_create(grid, "v", SVX_F64, 0, &made));
    svx_grid_destroy(grid);
}

static void mistakes_are_named(void **state)
{
    svx_context *ctx = *state;
    lattice l;
    start_lattice(ctx, &l);
    svx_field *six, *five, *u = l.u, *w = l.w, *none;
    assert_ok(ctx, svx_field_create_array(l.grid, "six", 6, SVX_F64, 0, &six));
    assert_ok(ctx, svx_field_create_array(l.grid, "five", 5, SVX_F64, 0, &five));
#define DIVERGE(call, target, ...)                                                                 \
    call(target, diverge, NULL, __VA_ARGS__, .weight = {1, 2}, .shift = 0)
    check_refusal(ctx, DIVERGE(SVX_RUN, l.grid, .flow = five, .scale = w, .u = u, .dx = 0),
                  "flow of the kernel diverge has 6 parts, but the array \"five\" has 5");
    check_refusal(ctx, DIVERGE(SVX_RUN, l.grid, .flow = {{w, w}}, .scale = w, .u = u, .dx = 0),
                  "flow[2] of the kernel diverge was given no field");
    check_refusal(ctx, DIVERGE(SVX_RUN, l.grid, .flow = six, .scale = six, .u = u, .dx = 0),
                  "scale of the kernel diverge was given an array");
    check_refusal(ctx, DIVERGE(SVX_RUN, l.grid, .flow = six, .scale = u, .u = u, .dx = 0),
                  "u of the kernel diverge makes one field both");
    check_refusal(ctx, DIVERGE(SVX_RUN, l.grid, .flow = six, .scale = w, .u = u, .dx = 1),
                  "SVX_INOUT");
    assert_ok(ctx, SVX_RUN(l.grid, pull_in_place, NULL, .f = six, .q = 0));
    check_refusal(ctx, SVX_RUN(l.grid, pull_in_place, NULL, .f = six, .q = 1), "SVX_INOUT");
    check_refusal(ctx, DIVERGE(SVX_ADD_RUN, l.steps, .flow = six, .scale = w, .u = u),
                  "parameter dx of the kernel diverge");
    check_refusal(ctx, SVX_ADD_RUN(l.steps, diverge, NULL, .flow = {{six}}, w, u, ',' * 0, {1, .5}),
                  "parameter shift of the kernel diverge");

    double value = 0;
    check_refusal(ctx, svx_field_swap(six, five), "parts");
    check_refusal(ctx, svx_field_get(six, 1, &(svx_point){0}, &value), "is an array");
    check_refusal(ctx, svx_field_read(six, &value), "is an array");
    check_refusal(ctx, svx_grid_rebalance(l.grid, six, 1), "is an array");
    check_refusal(ctx, svx_field_fill(l.kind, 0.5), "cannot hold");
    check_refusal(ctx, svx_field_create(l.grid, "six", SVX_F64, 0, &none), "already");
    check_refusal(ctx, svx_field_create_array(l.grid, "u", 2, SVX_F64, 0, &none), "already");
    check_refusal(ctx, svx_field_create_array(l.grid, "none", 0, SVX_F64, 0, &none), "from 1 to");
    check_refusal(ctx, svx_steps_run(l.steps, 0, ctx->rank ? 1 : -1), "cannot take -1 steps");
    if (ctx->ranks > 1) check_refusal(ctx, svx_steps_run(l.steps, 0, ctx->rank), "same steps");
    svx_field_destroy(svx_field_part(five, 2));
    check_refusal(ctx, svx_field_fill(five, 1), "has lost a part");

    /* An error inside the steps comes after the last, and leaves no rank waiting. */
    assert_ok(ctx,
              DIVERGE(SVX_ADD_RUN, l.steps, .flow = six, .scale = w, .u = u, .dx = ctx->rank == 0));
    check_refusal(ctx, svx_steps_run(l.steps, 0, 2), "the kernel diverge uses an offset");
    end_lattice(&l);
}

#define WARNING(kernel)                                                                            \
    "sparvox: warning: the parameter radius of the kernel " kernel                                 \
    " was given no value, so it is 0\n"

static void a_run_warns_once_of_a_forgotten_parameter(void **state)
{
    svx_context *ctx = *state;
    box b = box_noise(box_empty(9, 9, 9, 1), 0.5, 9);
    svx_grid *grid = box_grid(ctx, b);
    svx_field *u = dense_field(grid, b, "u", SVX_F64, 0),
              *luck = dense_field(grid, b, "l", SVX_F64, 0);
    FILE *caught = tmpfile();
    int real = dup(STDERR_FILENO);
    assert_true(caught && real >= 0 && dup2(fileno(caught), STDERR_FILENO) >= 0);
    svx_status status = SVX_RUN(grid, shake, NULL, 0, u, luck);
    for (int k = 0; k < 2 && !status; k++) {
        status = SVX_RUN(grid, gather_18, NULL, .u = u, .next = luck);
        if (!status) status = SVX_RUN(grid, gather_star_2, NULL, .u = u, .next = luck);
    }
    assert_true(dup2(real, STDERR_FILENO) >= 0 && close(real) == 0);
    assert_ok(ctx, status);
    char text[256] = "";
    assert_true(pread(fileno(caught), text, sizeof text - 1, 0) >= 0 && fclose(caught) == 0);
    assert_string_equal(text, ctx->rank ? "" : WARNING("gather_18") WARNING("gather_star_2"));
    svx_grid_destroy(grid);
}

TEST_MAIN(TEST(every_reach_reads_across_gaps_ranks_and_seams),
          TEST(directions_are_ordered_by_length_and_in_opposite_pairs),
          TEST(steps_keep_their_bits_through_commits_and_a_restart),
          TEST(each_allocation_of_the_steps_may_fail),
          TEST(random_numbers_are_uniform_and_an_update_in_place_happens_once),
          TEST(sums_by_label_are_exact), TEST(a_face_field_is_one_thing_also_after_a_restart),
          TEST(a_restart_makes_no_array_of_fields_that_are_only_named_like_parts),
          TEST(mistakes_are_named), TEST(a_run_warns_once_of_a_forgotten_parameter),
          TEST(a_step_sends_one_message_to_each_neighbour_and_nothing_else))
