/* A matrix from triplets on any rank. The host routes them; the back end sorts and merges them. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "mpi/ids.h"
#include "src/solvers/matrix/matrix.h"

int64_t *svx_equal_shares(svx_arena *arena, int64_t total)
{
    int ranks = arena->ctx->ranks;
    int64_t *firsts = SVX_NEW_HOST(arena, int64_t, (size_t)ranks + 1);
    for (int rank = 1; firsts && rank <= ranks; rank++)
        firsts[rank] = firsts[rank - 1] + total / ranks + (rank <= total % ranks);
    return firsts;
}

svx_status svx_triplets_deliver(svx_arena *arena, const int64_t *firsts, svx_triplets given,
                                svx_triplets *arrived)
{
    svx_context *ctx = arena->ctx;
    *arrived = given;
    if (ctx->ranks == 1) return SVX_OK;
    SVX_SCRATCH(scratch, ctx);
    uint32_t *owners = SVX_NEW_HOST(&scratch, uint32_t, given.count);
    SVX_TRY(scratch.status);
    for (size_t i = 0; i < given.count; i++)
        owners[i] = (uint32_t)svx_owner_of(ctx, firsts, given.items[i].row);

    svx_parcels grouped, parcels;
    SVX_TRY(svx_parcels_group(&scratch, given.count, sizeof *given.items, given.items, owners,
                              &grouped));
    svx_arena_drop(&scratch, owners);
    SVX_TRY(svx_deliver(arena, grouped, &parcels));
    *arrived = (svx_triplets){(size_t)parcels.firsts[ctx->ranks], parcels.items};
    return SVX_OK;
}

static int compare(const void *left, const void *right)
{
    const svx_triplet *a = left, *b = right;
    if (a->row != b->row) return a->row < b->row ? -1 : 1;
    if (a->column != b->column) return a->column < b->column ? -1 : 1;
    return (a->value > b->value) - (a->value < b->value);
}

void svx_triplets_sort(svx_triplets triplets)
{
    qsort(triplets.items, triplets.count, sizeof *triplets.items, compare);
}

static svx_status check(svx_context *ctx, svx_matrix_shape shape, svx_triplets given)
{
    SVX_REQUIRE(ctx, shape.rows >= 0 && shape.columns >= 0, "a matrix cannot have a negative size");
    SVX_REQUIRE(ctx, given.count == 0 || given.items, "%zu triplets are NULL", given.count);
    SVX_TRY(svx_require_same(ctx, shape.rows, "the ranks differ on the number of rows"));
    SVX_TRY(svx_require_same(ctx, shape.columns, "the ranks differ on the number of columns"));
    int64_t longer = shape.rows > shape.columns ? shape.rows : shape.columns;
    if (longer / ctx->ranks >= INT32_MAX || shape.own_rows > INT32_MAX)
        return svx_fail(ctx, SVX_ERR_LIMIT,
                        "a rank holds fewer than 2^31 rows and columns, so a matrix of %" PRId64
                        " by %" PRId64 " needs at least %" PRId64 " ranks with equal shares",
                        shape.rows, shape.columns, longer / INT32_MAX + 1);
    for (size_t i = 0; i < given.count; i++) {
        svx_triplet t = given.items[i];
        SVX_REQUIRE(ctx,
                    t.row >= 0 && t.row < shape.rows && t.column >= 0 && t.column < shape.columns,
                    "triplet %zu of rank %d lies at (%" PRId64 ", %" PRId64
                    "), outside the matrix of %" PRId64 " by %" PRId64,
                    i, ctx->rank, t.row, t.column, shape.rows, shape.columns);
        SVX_REQUIRE(ctx, isfinite(t.value), "triplet %zu of rank %d is not finite: it holds %g", i,
                    ctx->rank, t.value);
    }
    return SVX_OK;
}

static svx_status share_rows(svx_arena *arena, svx_matrix_shape shape, int64_t **firsts)
{
    SVX_TRY(svx_number_globally(arena, shape.own_rows, firsts));
    int64_t claimed = (*firsts)[arena->ctx->ranks];
    SVX_REQUIRE(arena->ctx, claimed == 0 || claimed == shape.rows,
                "the ranks' own rows add up to %" PRId64 ", not to the matrix's %" PRId64, claimed,
                shape.rows);
    if (claimed == 0) *firsts = svx_equal_shares(arena, shape.rows);
    return arena->status;
}

static bool is_ghost(const svx_context *ctx, const int64_t *firsts, int64_t column)
{
    return column < firsts[ctx->rank] || column >= firsts[ctx->rank + 1];
}

/* How many triplets the ghost part takes, and its rows in ascending order. */
typedef struct border {
    size_t triplets, row_count;
    int64_t *rows;
} border;

static svx_status plan_halo(svx_arena *arena, svx_matrix *matrix, const int64_t *firsts,
                            svx_triplets ours, border *out)
{
    svx_context *ctx = arena->ctx;
    size_t count = 0;
    for (size_t i = 0; i < ours.count; i++) count += is_ghost(ctx, firsts, ours.items[i].column);
    int64_t *rows = SVX_NEW_HOST(arena, int64_t, count);
    int64_t *columns = SVX_NEW_HOST(arena, int64_t, count);
    SVX_TRY(arena->status);
    for (size_t i = 0, next = 0; next < count; i++) {
        if (!is_ghost(ctx, firsts, ours.items[i].column)) continue;
        rows[next] = ours.items[i].row;
        columns[next++] = ours.items[i].column;
    }
    *out = (border){count, svx_ids_sort(count, rows), rows};
    return svx_exchange_create(&matrix->memory, firsts, svx_ids_sort(count, columns), columns,
                               sizeof(double), &matrix->halo);
}

/* Packs the `count` triplets of the ghost part if `b` is given, and else those of the own part. */
static svx_status pack(svx_matrix *matrix, const int64_t *firsts, svx_triplets ours, size_t count,
                       const border *b)
{
    svx_context *ctx = matrix->memory.ctx;
    const svx_exchange *halo = &matrix->halo;
    SVX_SCRATCH(host, ctx);
    uint32_t *places = SVX_NEW_HOST(&host, uint32_t, 2 * count);
    double *values = SVX_NEW_HOST(&host, double, count);
    SVX_TRY(host.status);
    uint32_t *columns = places + count;
    for (size_t i = 0, next = 0; next < count; i++) {
        svx_triplet t = ours.items[i];
        if (is_ghost(ctx, firsts, t.column) != (b != NULL)) continue;
        places[next] = b ? (uint32_t)svx_ids_below(b->row_count, b->rows, t.row)
                         : (uint32_t)(t.row - matrix->rows.first);
        columns[next] = b ? (uint32_t)svx_ids_below(halo->ghosts, halo->ghost_ids, t.column)
                          : (uint32_t)(t.column - halo->first);
        values[next++] = t.value;
    }

    SVX_SCRATCH(backend, ctx);
    uint32_t *sent_places = places;
    double *sent_values = values;
    if (ctx->backend != SVX_BACKEND_CPU) {
        SVX_TRY(SVX_UPLOAD(&backend, places, 2 * count, &sent_places));
        SVX_TRY(SVX_UPLOAD(&backend, values, count, &sent_values));
    }
    svx_local_shape shape = {b ? b->row_count : matrix->rows.count, b ? halo->ghosts : halo->owned,
                             SVX_F64, NULL};
    return svx_local_matrix_from_triplets(ctx, shape, count, sent_places, sent_places + count,
                                          sent_values, b ? &matrix->ghost : &matrix->own);
}

static svx_status assemble(svx_context *ctx, svx_matrix_shape shape, svx_triplets given,
                           svx_matrix **out)
{
    SVX_TRY(check(ctx, shape, given));
    SVX_TRY(svx_matrix_start(ctx, out));
    svx_matrix *matrix = *out;
    SVX_SCRATCH(scratch, ctx);
    int64_t *firsts = NULL;
    svx_triplets ours;
    SVX_TRY(share_rows(&scratch, shape, &firsts));
    matrix->rows = (svx_range){firsts[ctx->rank],
                               (size_t)(firsts[ctx->rank + 1] - firsts[ctx->rank]), shape.rows};
    SVX_TRY(svx_triplets_deliver(&scratch, firsts, given, &ours));

    if (shape.columns != shape.rows) firsts = svx_equal_shares(&scratch, shape.columns);
    border b;
    SVX_TRY(scratch.status);
    SVX_TRY(plan_halo(&scratch, matrix, firsts, ours, &b));
    SVX_TRY(pack(matrix, firsts, ours, ours.count - b.triplets, NULL));
    SVX_TRY(pack(matrix, firsts, ours, b.triplets, &b));

    uint32_t *rows = SVX_NEW_HOST(&scratch, uint32_t, b.row_count);
    SVX_TRY(scratch.status);
    for (size_t i = 0; i < b.row_count; i++) rows[i] = (uint32_t)(b.rows[i] - matrix->rows.first);
    matrix->border = b.row_count;
    return SVX_UPLOAD(&matrix->memory, rows, b.row_count, &matrix->border_rows);
}

svx_status svx_matrix_from_triplets(svx_context *ctx, svx_matrix_shape shape, size_t count,
                                    const svx_triplet *triplets, svx_matrix **out)
{
    svx_matrix *matrix = NULL;
    svx_status status =
        assemble(ctx, shape, (svx_triplets){count, (svx_triplet *)triplets}, &matrix);
    return svx_matrix_finish(ctx, status, matrix, out);
}
