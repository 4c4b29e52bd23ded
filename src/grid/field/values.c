/* Getting a field's values in and out: by coordinate, in the rank's order, or as a checksum. */
#include <string.h>

#include "kernels/backend/exchange_kernels.h"
#include "kernels/grid/field/values_kernels.h"
#include "kernels/grid/points_kernels.h"
#include "mpi/ids.h"
#include "src/containers/offsets.h"
#include "src/grid/field/field.h"

/* Where each rank's points were sent, and which voxels they name on their owners. */
typedef struct route {
    uint32_t *slot;             /* in host memory: each point's place among those sent */
    int64_t *sent, *received;   /* as the `firsts` of parcels */
    size_t arrivals;            /* by the sender's rank, and then in its order */
    uint32_t *numbers, nowhere; /* of each arrival's voxel; if absent, that of the background */
} route;

static svx_status send_points(svx_arena *arena, const svx_grid *grid, size_t n,
                              const svx_point *points, route *way, svx_parcels *arrived)
{
    svx_context *ctx = grid->ctx;
    way->slot = SVX_NEW_HOST(arena, uint32_t, n);
    SVX_TRY(arena->status);
    SVX_SCRATCH(scratch, ctx);
    svx_point *inside = SVX_NEW_HOST(&scratch, svx_point, n);
    SVX_TRY(scratch.status);
    SVX_TRY(svx_points_bring_inside(ctx, &grid->domain, n, points, inside));
    for (size_t i = 0; i < n; i++)
        way->slot[i] =
            (uint32_t)svx_owner_of(ctx, grid->splitters, (int64_t)svx_point_key(inside[i]));

    svx_parcels grouped;
    SVX_TRY(svx_parcels_group(&scratch, n, sizeof *inside, inside, way->slot, &grouped));
    way->sent = grouped.firsts;
    svx_arena_move(&scratch, arena, way->sent);
    return svx_deliver(arena, grouped, arrived);
}

static svx_status find_route(svx_arena *arena, const svx_field *field, size_t n,
                             const svx_point *points, const void *values, route *way)
{
    const svx_grid *grid = field->grid;
    svx_context *ctx = grid->ctx;
    SVX_REQUIRE(ctx, values || n == 0, "the values for the field \"%s\" are NULL", field->name);
    if (n > INT32_MAX)
        return svx_fail(ctx, SVX_ERR_LIMIT, "one call takes at most %d points of a rank, not %zu",
                        INT32_MAX, n);
    svx_parcels arrived;
    SVX_TRY(send_points(arena, grid, n, points, way, &arrived));
    way->received = arrived.firsts;
    way->arrivals = (size_t)arrived.firsts[ctx->ranks];
    way->nowhere = (uint32_t)svx_exchange_size(&grid->voxels.halo);
    way->numbers = SVX_NEW(arena, uint32_t, way->arrivals);
    SVX_TRY(arena->status);

    SVX_SCRATCH(scratch, ctx);
    svx_point *ours = NULL;
    SVX_TRY(SVX_UPLOAD(&scratch, arrived.items, way->arrivals, &ours));
    svx_arena_drop(arena, arrived.items);
    SVX_LAUNCH(ctx, number_points, way->arrivals, ours, grid->halo.owned, grid->blocks.keys,
               grid->voxels.view, way->nowhere, way->numbers);
    return SVX_OK;
}

static svx_status get(const svx_field *field, size_t n, const svx_point *points, char *values)
{
    svx_context *ctx = field->grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t bytes = svx_type_bytes(field->type);
    route way;
    SVX_TRY(find_route(&scratch, field, n, points, values, &way));
    char *found = SVX_NEW(&scratch, char, (way.arrivals * bytes)), *replies = NULL;
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, pack, way.arrivals, bytes, way.numbers, field->values, found);
    SVX_TRY(SVX_DOWNLOAD(&scratch, found, way.arrivals * bytes, &replies));

    svx_parcels answers;
    SVX_TRY(svx_deliver(&scratch, (svx_parcels){replies, bytes, way.received}, &answers));
    for (size_t i = 0; i < n; i++)
        memcpy(values + i * bytes, (char *)answers.items + way.slot[i] * bytes, bytes);
    return SVX_OK;
}

svx_status svx_field_get(const svx_field *field, size_t n, const svx_point *points, void *values)
{
    SVX_TRY(svx_field_enter(field, __func__));
    return svx_agree(field->grid->ctx, get(field, n, points, values));
}

static svx_status keep_last_arrivals(svx_context *ctx, route way)
{
    SVX_SCRATCH(scratch, ctx);
    svx_pairs pairs = svx_pairs_take(&scratch, way.arrivals);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, pair_numbers, way.arrivals, way.numbers, pairs);
    SVX_TRY(svx_sort_pairs(&scratch, way.arrivals, &pairs));
    SVX_LAUNCH(ctx, void_overwritten, way.arrivals, way.arrivals, pairs, way.nowhere, way.numbers);
    return SVX_OK;
}

static svx_status set(svx_field *field, size_t n, const svx_point *points, const char *values)
{
    svx_context *ctx = field->grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t bytes = svx_type_bytes(field->type);
    route way;
    SVX_TRY(find_route(&scratch, field, n, points, values, &way));
    SVX_TRY(keep_last_arrivals(ctx, way));
    char *grouped = SVX_NEW_HOST(&scratch, char, (n * bytes)), *ours = NULL;
    SVX_TRY(scratch.status);
    for (size_t i = 0; i < n; i++) memcpy(grouped + way.slot[i] * bytes, values + i * bytes, bytes);

    svx_parcels arrived;
    SVX_TRY(svx_deliver(&scratch, (svx_parcels){grouped, bytes, way.sent}, &arrived));
    SVX_TRY(SVX_UPLOAD(&scratch, arrived.items, way.arrivals * bytes, &ours));
    SVX_TRY(svx_agree(ctx, SVX_OK)); /* all ranks write, or none */
    SVX_LAUNCH(ctx, store_numbered, way.arrivals, bytes, way.numbers, way.nowhere, ours,
               svx_field_overwrite(field));
    return SVX_OK;
}

svx_status svx_field_set(svx_field *field, size_t n, const svx_point *points, const void *values)
{
    SVX_TRY(svx_field_enter(field, __func__));
    return svx_agree(field->grid->ctx, set(field, n, points, values));
}

static svx_status copy_owned(const svx_field *field, void *to, const void *from)
{
    const svx_grid *grid = field->grid;
    SVX_TRY(svx_field_require_plain(field));
    size_t bytes = svx_grid_owned(grid) * svx_type_bytes(field->type);
    SVX_REQUIRE(grid->ctx, (to && from) || bytes == 0, "the values for the field \"%s\" are NULL",
                field->name);
    return svx_copy(grid->ctx, to, from, bytes);
}

svx_status svx_field_read(const svx_field *field, void *values)
{
    return field ? copy_owned(field, values, field->values) : SVX_ERR_ARGUMENT;
}

svx_status svx_field_write(svx_field *field, const void *values)
{
    return field ? copy_owned(field, svx_field_overwrite(field), values) : SVX_ERR_ARGUMENT;
}

static svx_status add_hashes(const svx_field *field, uint64_t *checksum)
{
    const svx_grid *grid = field->grid;
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t words = svx_grid_owned_words(grid);
    uint64_t *hashes = SVX_NEW(&scratch, uint64_t, words);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, hash_values, words, grid->blocks.keys, grid->voxels.view,
               svx_type_bytes(field->type), field->values, hashes);
    SVX_TRY(svx_reduce_words(ctx, SVX_SUM, words, hashes, checksum));
    return svx_all_reduce(ctx, SVX_SUM, SVX_U64, 1, checksum);
}

static svx_status hash_parts(const svx_field *field, uint64_t *checksum)
{
    uint64_t so_far = 0;
    for (size_t k = 0; k < svx_field_parts(field); k++) {
        uint64_t of_part = 0;
        SVX_TRY(add_hashes(svx_field_part(field, k), &of_part));
        so_far = svx_hash_mix(so_far) + of_part;
    }
    *checksum = so_far;
    return SVX_OK;
}

svx_status svx_field_checksum(const svx_field *field, uint64_t *checksum)
{
    if (!field) return SVX_ERR_ARGUMENT;
    svx_context *ctx = field->grid->ctx;
    SVX_TRY(svx_field_agree(ctx, svx_field_require_parts(field), field, __func__));
    return svx_agree(ctx, hash_parts(field, checksum));
}
