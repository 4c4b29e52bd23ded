#include <stdlib.h>

#include <sparvox/topology.h>

#include "grid/dense.h"
#include "grid/probes.svx.h"
#include "src/grid/launch/links.h"

enum { NOWHERE = -7 };

static svx_field *located(svx_grid *grid, box b)
{
    svx_field *index;
    assert_ok(grid->ctx, svx_field_create(grid, "index", SVX_I32, NOWHERE, &index));
    assert_ok(grid->ctx,
              SVX_RUN(grid, locate, NULL, index, (int32_t)b.shape[1], (int32_t)b.shape[2]));
    return index;
}

static void check_peek(const svx_kernel *peek, box b, svx_peek_box_given given)
{
    svx_grid *grid = given.index->grid;
    svx_context *ctx = grid->ctx;
    int axes = abs(given.dx) + abs(given.dy) + abs(given.dz);
    svx_status status = svx_kernel_run(peek, grid, &given, NULL);
    if (axes > (peek->reach == SVX_BOX ? 3 : peek->reach == SVX_STAR) && svx_grid_size(grid) > 0) {
        assert_status(ctx, status, SVX_ERR_ARGUMENT);
        return;
    }
    assert_ok(ctx, status);
    size_t owned = svx_grid_owned(grid), *places = dense_places(grid, b);
    const int32_t *seen = test_download(ctx, given.seen->values, owned * sizeof *seen);
    const uint8_t *has = test_download(ctx, given.has->values, owned);
    for (size_t i = 0; i < owned; i++) {
        size_t beside = box_step(b, places[i], given.dz, given.dy, given.dx);
        bool is_there = beside != SIZE_MAX && b.label[beside];
        assert_int_equal(has[i], is_there);
        assert_int_equal(seen[i], is_there ? (int32_t)beside : NOWHERE);
    }
}

static void check_neighbours(svx_context *ctx, box b)
{
    if (test_thinned_out()) return;
    svx_grid *grid = box_grid(ctx, b);
    svx_peek_box_given given = {.index = located(grid, b)};
    assert_ok(ctx, svx_field_create(grid, "seen", SVX_I32, 0, &given.seen));
    assert_ok(ctx, svx_field_create(grid, "has", SVX_U8, 2, &given.has));
    const svx_kernel *peeks[] = {&svx_peek_self_kernel, &svx_peek_star_kernel,
                                 &svx_peek_box_kernel};
    for (int k = 0; k < 3 * 27; k++) {
        given.dx = k % 3 - 1, given.dy = k / 3 % 3 - 1, given.dz = k / 9 % 3 - 1;
        if (k >= 27 || k == 13 || k == 14) check_peek(peeks[k / 27], b, given);
    }
    svx_grid_destroy(grid);
}

static void each_offset_finds_its_voxel_at_any_density(void **state)
{
    check_neighbours(*state, box_noise(box_empty(30, 25, 41, 1), 0.45, 1));
    check_neighbours(*state, box_noise(box_empty(16, 17, 24, 1), 1, 2));
    check_neighbours(*state, box_noise(box_empty(50, 41, 57, 1), 0.02, 3));
    check_neighbours(*state, box_noise(box_empty(1, 1, 1, 1), 1, 4));
    check_neighbours(*state, box_empty(9, 9, 9, 1));
    for (int64_t width = SVX_BATCH_ROWS - 1; width <= SVX_BATCH_ROWS + 1; width++)
        check_neighbours(*state, box_noise(box_empty(1, 1, width, 1), 1, 5));
}

static void offsets_wrap_round_rings_of_any_length(void **state)
{
    const int64_t edges[] = {1, 2, 7, 8, 9, 21, 16};
    for (unsigned k = 0; k < 7; k++) {
        box b = box_empty(edges[k], edges[(k + 1) % 7], edges[(k + 4) % 7], 1);
        check_neighbours(*state, box_wrapped(box_noise(b, 0.7, k), k % 2 ? 7 : 1 + k));
    }
}

static double dense_at(box b, const double *values, size_t voxel, const int step[3],
                       double background)
{
    size_t beside = box_step(b, voxel, step[0], step[1], step[2]);
    return beside == SIZE_MAX ? background : values[beside];
}

static void steps_over_mixed_types_match_a_dense_loop_bit_for_bit(void **state)
{
    svx_context *ctx = *state;
    box b = box_wrapped(box_noise(box_empty(27, 30, 35, 1), 0.6, 6), 2);
    svx_grid *grid = box_grid(ctx, b);
    svx_mix_given given = {.u = dense_field(grid, b, "u", SVX_F64, 0.5),
                           .f = dense_field(grid, b, "f", SVX_F32, -2),
                           .kind = dense_field(grid, b, "kind", SVX_U8, 9),
                           .next = dense_field(grid, b, "next", SVX_F64, 0.5),
                           .rate = 0.003};
    given.w = given.u;
    double *u = dense_of(given.u, b), *f = dense_of(given.f, b), *kind = dense_of(given.kind, b);
    for (int step = 0; step < 3; step++) {
        ctx->threads = 1 + step;
        assert_ok(ctx, svx_kernel_run(&svx_mix_kernel, grid, &given, NULL));
        assert_ok(ctx, svx_field_swap(given.u, given.next));
        double *next = test_host(b.volume * sizeof *next);
        for (size_t v = 0; v < b.volume; v++) {
            for (int k = 0; k < 27; k++)
                next[v] += (k + 1) * given.rate *
                           dense_at(b, u, v, (int[]){k / 9 - 1, k / 3 % 3 - 1, k % 3 - 1}, 0.5);
            next[v] +=
                dense_at(b, u, v, (int[]){0, 1, 0}, 0.5) * dense_at(b, f, v, (int[]){0, 0, -1}, -2);
            next[v] = b.label[v] ? next[v] + dense_at(b, kind, v, (int[]){1, 0, 0}, 9) : 0.5;
        }
        u = next;
    }
    ctx->threads = 1;
    assert_memory_equal(dense_of(given.u, b), u, b.volume * sizeof *u);
    svx_grid_destroy(grid);
}

/* Only the voxels from `from` on make requests, so that some ranks make none. */
static void check_requests(svx_context *ctx, box b, int32_t from)
{
    svx_grid *grid = box_grid(ctx, b);
    svx_field *index = located(grid, b);
    svx_totals totals;
    assert_ok(ctx, SVX_RUN(grid, churn, &totals, index, from, 1));
    assert_close(totals.sum[0], (double)svx_grid_size(grid), 0);
    assert_ok(ctx, svx_grid_commit(grid));

    bool *active = test_host(b.volume);
    for (size_t v = 0; v < b.volume; v++)
        active[v] = b.label[v] && (v < (size_t)from || v % 5 >= 2);
    for (size_t v = (size_t)from; v < b.volume; v++) {
        int k = (int)(v % 27);
        size_t beside = box_step(b, v, k / 9 - 1, k / 3 % 3 - 1, k % 3 - 1);
        if (b.label[v] && v % 2 == 0 && beside != SIZE_MAX) active[beside] = true;
    }
    const double *kept = dense_of(index, b);
    for (size_t v = 0; v < b.volume; v++)
        assert_close(kept[v], active[v] && b.label[v] ? (double)v : NOWHERE, 0);
    assert_ok(ctx, SVX_RUN(grid, locate, NULL, index, (int32_t)b.shape[1], (int32_t)b.shape[2]));
    const double *now = dense_of(index, b);
    for (size_t v = 0; v < b.volume; v++) assert_close(now[v], active[v] ? (double)v : NOWHERE, 0);
    assert_status(ctx, SVX_RUN(grid, churn, NULL, index, from, 2), SVX_ERR_ARGUMENT);
    svx_grid_destroy(grid);
}

static void a_commit_applies_what_kernels_asked_for(void **state)
{
    check_requests(*state, box_noise(box_empty(40, 25, 29, 1), 0.4, 7), 25000);
    check_requests(*state, box_wrapped(box_noise(box_empty(41, 37, 50, 1), 0.005, 8), 7), 0);
}

typedef struct column {
    box b;
    svx_grid *grid;
    svx_field *u, *next, *spare;
} column;

static column full_column(svx_context *ctx)
{
    column c = {.b = box_noise(box_empty(200, 8, 8, 1), 1, 0)};
    c.grid = box_grid(ctx, c.b);
    c.u = dense_field(c.grid, c.b, "u", SVX_F64, 0);
    c.next = dense_field(c.grid, c.b, "next", SVX_F64, 0);
    c.spare = dense_field(c.grid, c.b, "spare", SVX_F64, 0);
    return c;
}

/* The voxels whose `next` is not the `u` below them. */
static size_t wrongly_shifted(column c)
{
    assert_ok(c.grid->ctx, SVX_RUN(c.grid, shift, NULL, c.u, c.next, c.spare));
    double *u = dense_of(c.u, c.b), *next = dense_of(c.next, c.b);
    size_t wrong = 0;
    for (size_t v = 64; v < c.b.volume; v++) wrong += next[v] != u[v - 64];
    return wrong;
}

static void fill(svx_context *ctx, void *values, int byte, size_t bytes)
{
    assert_ok(ctx, svx_copy(ctx, values, memset(test_host(bytes), byte, bytes), bytes));
}

static void only_stale_halos_travel(void **state)
{
    svx_context *ctx = *state;
    column c = full_column(ctx);
    const double *spare = dense_of(c.spare, c.b);
    assert_int_equal(wrongly_shifted(c), 0);
    assert_true(c.grid->links->interior + 2 >= c.grid->links->batches);

    /* Ghosts that are spoilt behind the library's back stay spoilt. */
    const svx_exchange *halo = &c.grid->voxels.halo;
    fill(ctx, (double *)c.u->values + halo->owned, 0, halo->ghosts * sizeof(double));
    assert_int_equal(wrongly_shifted(c), 64 * (ctx->ranks - 1));
    if (ctx->rank == 0) fill(ctx, svx_field_edit(c.u).values, 0x3f, halo->owned * sizeof(double));
    assert_int_equal(wrongly_shifted(c), 0);
    assert_memory_equal(dense_of(c.spare, c.b), spare, c.b.volume * sizeof *spare);
    svx_grid_destroy(c.grid);
}

static void a_view_may_be_written_between_runs(void **state)
{
    svx_context *ctx = *state;
    column c = full_column(ctx);
    svx_field_view view = svx_field_edit(c.u);
    for (int byte = 0x3d; byte <= 0x3f; byte++) {
        fill(ctx, view.values, byte, view.owned * sizeof(double));
        assert_int_equal(wrongly_shifted(c), 0);
    }
    svx_grid_destroy(c.grid);
}

/* The last rank alone passes `wrong`. */
static void check_refusal(column c, svx_shift_given wrong, const char *words)
{
    svx_context *ctx = c.grid->ctx;
    svx_shift_given given =
        ctx->rank == ctx->ranks - 1 ? wrong : (svx_shift_given){c.u, c.next, c.spare};
    svx_totals totals;
    assert_status(ctx, svx_kernel_run(&svx_shift_kernel, c.grid, &given, &totals),
                  SVX_ERR_ARGUMENT);
    assert_non_null(strstr(svx_context_message(ctx), words));
}

static void one_rank_s_misuse_is_an_error_on_all(void **state)
{
    svx_context *ctx = *state;
    column c = full_column(ctx), other = full_column(ctx);
    svx_field *single = dense_field(c.grid, c.b, "single", SVX_F32, 0);
    check_refusal(c, (svx_shift_given){c.u, c.u, c.spare},
                  "next of the kernel shift makes one field both");
    check_refusal(c, (svx_shift_given){c.u, c.next, c.next},
                  "spare of the kernel shift is the same");
    check_refusal(c, (svx_shift_given){c.u, c.next, NULL},
                  "spare of the kernel shift was given no");
    check_refusal(c, (svx_shift_given){other.u, c.next, c.spare}, "another grid");
    check_refusal(c, (svx_shift_given){single, c.next, c.spare}, "another type");

    svx_kernel old = svx_shift_kernel;
    old.layout--;
    assert_status(ctx, svx_kernel_run(&old, c.grid, &(svx_shift_given){c.u, c.next, c.spare}, NULL),
                  SVX_ERR_ARGUMENT);
    assert_non_null(strstr(svx_context_message(ctx), "rebuild"));
    assert_int_equal(wrongly_shifted(c), 0);
    svx_grid_destroy(c.grid);
    svx_grid_destroy(other.grid);
}

static void ranks_that_differ_get_an_error_and_no_hang(void **state)
{
    svx_context *ctx = *state;
    column c = full_column(ctx);
    svx_status want = ctx->ranks > 1 ? SVX_ERR_ARGUMENT : SVX_OK;
    bool odd = ctx->rank == 0;
    svx_field *index = located(c.grid, c.b), *either = odd ? c.u : c.spare, *made;
    svx_totals totals;
    uint64_t checksum;
    double value = 0;
    assert_status(ctx, SVX_RUN(c.grid, shift, odd ? &totals : NULL, c.u, c.next, c.spare), want);
    assert_status(ctx, SVX_RUN(c.grid, shift, NULL, either, c.next, odd ? c.spare : c.u), want);
    assert_status(ctx,
                  odd ? SVX_RUN(c.grid, locate, NULL, index, 8, 8)
                      : SVX_RUN(c.grid, shift, NULL, c.u, c.next, c.spare),
                  want);
    assert_status(
        ctx, odd ? svx_grid_commit(c.grid) : SVX_RUN(c.grid, shift, NULL, c.u, c.next, c.spare),
        want);
    assert_non_null(strstr(svx_context_message(ctx), want ? "same kernel" : ""));
    assert_status(ctx, svx_field_create(c.grid, "t", odd ? SVX_F32 : SVX_F64, 0, &made), want);
    assert_status(ctx, svx_field_create(c.grid, "b", SVX_F64, odd, &made), want);
    assert_status(ctx, svx_field_swap(either, c.next), want);
    assert_status(ctx, svx_field_get(odd ? index : c.u, 1, &(svx_point){0}, &value), want);
    assert_status(ctx, svx_field_set(either, 1, &(svx_point){0}, &value), want);
    assert_status(ctx, svx_field_checksum(either, &checksum), want);
    assert_status(ctx, svx_field_label_components(either, NULL), want);
    assert_status(ctx, svx_grid_rebalance(c.grid, either, 1), want);
    assert_int_equal(wrongly_shifted(c), 0);
    svx_grid_destroy(c.grid);
}

static void each_allocation_may_fail_on_one_rank_and_the_next_run_works(void **state)
{
    svx_context *ctx = *state;
    size_t failures = 0;
    for (svx_status status = SVX_ERR_MEMORY; status != SVX_OK; failures++) {
        column c = full_column(ctx);
        svx_totals totals;
        ctx->failing_allocation = ctx->rank == ctx->ranks / 2 ? failures + 1 : 0;
        status = SVX_RUN(c.grid, shift, &totals, c.u, c.next, c.spare);
        ctx->failing_allocation = 0;
        assert_true(status == SVX_ERR_MEMORY || totals.sum[0] == (double)c.b.volume);
        assert_int_equal(wrongly_shifted(c), 0);
        svx_grid_destroy(c.grid);
        test_free_all(state);
    }
    assert_true(failures > 10);
}

TEST_MAIN(TEST(each_offset_finds_its_voxel_at_any_density),
          TEST(offsets_wrap_round_rings_of_any_length),
          TEST(steps_over_mixed_types_match_a_dense_loop_bit_for_bit),
          TEST(a_commit_applies_what_kernels_asked_for), TEST(only_stale_halos_travel),
          TEST(a_view_may_be_written_between_runs), TEST(one_rank_s_misuse_is_an_error_on_all),
          TEST(ranks_that_differ_get_an_error_and_no_hang),
          TEST(each_allocation_may_fail_on_one_rank_and_the_next_run_works))
