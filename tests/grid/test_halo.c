#include <math.h>
#include <string.h>

#include <sparvox/halo.h>
#include <sparvox/topology.h>

#include "grid/dense.h"
#include "support/ranks.h"

static const svx_type types[] = {SVX_U8, SVX_I32, SVX_F32, SVX_F64};
static const char *const names[] = {"byte", "int", "float", "double"};
enum { TYPES = 4 };

static box porous(void)
{
    return box_wrapped(box_noise(box_empty(21, 30, 19, 1), 0.5, 1), 5);
}

static void *values_of(svx_context *ctx, svx_field_view view)
{
    return test_download(ctx, view.values,
                         (view.owned + view.ghosts) * svx_type_bytes(view.field->type));
}

static void fields_travel_together_and_arrive_in_any_order(void **state)
{
    svx_context *ctx = *state;
    box b = porous();
    svx_grid *grid = box_grid(ctx, b);
    const size_t *places = dense_places(grid, b);
    svx_field_view views[TYPES];
    for (int k = 0; k < TYPES; k++)
        views[k] = svx_field_edit(dense_field(grid, b, names[k], types[k], 0));
    assert_int_equal(views[0].ghosts > 0, ctx->ranks > 1);
    for (int k = 0; k < TYPES; k++) assert_ok(ctx, svx_halo_fill_begin(views[k]));
    for (int k = TYPES - 1; k >= 0; k--) {
        assert_ok(ctx, svx_halo_fill_end(views[k]));
        const double *want = dense_of(views[k].field, b);
        const void *got = values_of(ctx, views[k]);
        for (size_t i = 0; i < views[k].owned + views[k].ghosts; i++)
            assert_close(svx_value_load(types[k], got, i), want[places[i]], 0);
    }
    svx_grid_destroy(grid);
}

/* Every copy of a voxel gets a small whole number of its own. */
static void check_reduction(svx_field *field, box b, svx_operator op)
{
    svx_context *ctx = field->grid->ctx;
    const size_t *places = dense_places(field->grid, b);
    svx_field_view view = svx_field_edit(field);
    void *values = values_of(ctx, view);
    int32_t *want = test_host(b.volume * sizeof *want);
    for (size_t v = 0; v < b.volume; v++) want[v] = op == SVX_MIN ? INT32_MAX : 0;
    uint64_t seed = (uint64_t)ctx->rank;
    for (size_t i = 0; i < view.owned + view.ghosts; i++) {
        want[places[i]] = (int32_t)(test_random(&seed) % 30);
        svx_value_store(field->type, values, i, want[places[i]]);
    }
    test_all_reduce(ctx, op, SVX_I32, b.volume, want);
    assert_ok(ctx, svx_copy(ctx, view.values, values,
                            (view.owned + view.ghosts) * svx_type_bytes(field->type)));
    assert_ok(ctx, svx_halo_reduce_begin(view));
    assert_ok(ctx, svx_halo_reduce_end(view, op));
    values = values_of(ctx, view);
    for (size_t i = 0; i < view.owned; i++)
        assert_close(svx_value_load(field->type, values, i), want[places[i]], 0);
}

static void ghosts_combine_into_their_owners(void **state)
{
    box b = porous();
    svx_grid *grid = box_grid(*state, b);
    for (int k = 0; k < TYPES; k++) {
        svx_field *field = dense_field(grid, b, names[k], types[k], 0);
        for (svx_operator op = SVX_SUM; op <= (k < 2 ? SVX_OR : SVX_MAX); op++)
            check_reduction(field, b, op);
    }
    svx_grid_destroy(grid);
}

static void check_refusal(svx_context *ctx, svx_status status, const char *words)
{
    assert_status(ctx, status, SVX_ERR_ARGUMENT);
    assert_non_null(strstr(svx_context_message(ctx), words));
}

static void misuse_is_an_error_on_every_rank(void **state)
{
    svx_context *ctx = *state;
    box b = porous();
    svx_grid *grid = box_grid(ctx, b);
    svx_field *u = dense_field(grid, b, "u", SVX_F64, 0),
              *w = dense_field(grid, b, "w", SVX_F64, 0);
    svx_field_view old = svx_field_edit(u);
    assert_ok(ctx, svx_field_swap(u, w));
    svx_field_view view = svx_field_edit(u);
    check_refusal(ctx, svx_halo_fill_begin(ctx->rank == ctx->ranks - 1 ? old : view), "stale");
    assert_ok(ctx, svx_grid_dilate(grid, SVX_STAR));
    check_refusal(ctx, svx_halo_reduce_begin(view), "stale");
    view = svx_field_edit(u);
    check_refusal(ctx, svx_halo_fill_end(view), "no halo fill");
    bool odd = ctx->rank == 0;
    if (ctx->ranks > 1) {
        check_refusal(ctx, svx_halo_fill_begin(odd ? view : svx_field_edit(w)), "same field");
        check_refusal(ctx, odd ? svx_halo_fill_begin(view) : svx_halo_reduce_begin(view),
                      "not all");
    }
    assert_ok(ctx, svx_halo_reduce_begin(view));
    if (ctx->ranks > 1)
        check_refusal(ctx, svx_halo_reduce_end(view, odd ? SVX_MIN : SVX_MAX), "operator");
    check_refusal(ctx, svx_halo_fill_begin(view), "not ended");
    check_refusal(ctx, svx_halo_fill_end(view), "no halo fill");
    check_refusal(ctx, svx_field_swap(w, u), "not ended");
    check_refusal(ctx, svx_grid_dilate(grid, SVX_STAR), "not ended");
    check_refusal(ctx, svx_halo_reduce_end(view, SVX_OR), "integers");
    svx_grid_destroy(grid);
}

TEST_MAIN(TEST(fields_travel_together_and_arrive_in_any_order),
          TEST(ghosts_combine_into_their_owners), TEST(misuse_is_an_error_on_every_rank))
