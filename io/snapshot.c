#include "io/snapshot.h"

#include <string.h>

#include "src/core/types.h"
#include "src/grid/field.h"

/* The CPU's memory is the host's, so it needs no second copy. NULL on failure, as from the arena.
 */
static const void *on_host(svx_arena *arena, const void *backend, size_t count, size_t size)
{
    if (arena->ctx->backend == SVX_BACKEND_CPU) return backend;
    void *copy = svx_arena_take(arena, SVX_MEMORY_HOST, count, size);
    if (copy && count > 0) svx_copy_async(arena->ctx, copy, backend, count * size);
    return copy;
}

static svx_status check_quantity(const svx_grid *grid, const svx_output_array *quantity)
{
    svx_context *ctx = grid->ctx;
    const svx_field *const *fields = quantity->fields;
    SVX_REQUIRE(ctx, fields[0] && !fields[1] == !fields[2],
                "a quantity must have one field or three");
    SVX_REQUIRE(ctx, quantity->name || !fields[1],
                "the vector that begins with \"%s\" needs a name", fields[0]->name);
    if (quantity->name) SVX_TRY(svx_field_check_name(ctx, quantity->name));
    for (int i = 0; i < 3 && fields[i]; i++) {
        SVX_REQUIRE(ctx, fields[i]->grid == grid, "the field \"%s\" belongs to another grid",
                    fields[i]->name);
        SVX_REQUIRE(ctx, fields[i]->type == fields[0]->type,
                    "the fields \"%s\" and \"%s\" cannot make a vector: they differ in type",
                    fields[0]->name, fields[i]->name);
    }
    return SVX_OK;
}

static svx_status add_array(svx_arena *arena, const svx_grid *grid,
                            const svx_output_array *quantity, svx_snapshot *snapshot)
{
    SVX_TRY(check_quantity(grid, quantity));
    const svx_field *first = quantity->fields[0];
    svx_snapshot_array array = {.name = quantity->name ? quantity->name : first->name,
                                .type = first->type,
                                .components = quantity->fields[1] ? 3 : 1};
    for (size_t i = 0; i < snapshot->count; i++)
        SVX_REQUIRE(grid->ctx, strcmp(snapshot->arrays[i].name, array.name) != 0,
                    "two quantities are named \"%s\"", array.name);
    for (size_t i = 0; i < array.components; i++)
        array.values[i] = on_host(arena, quantity->fields[i]->values, snapshot->voxels,
                                  svx_type_bytes(array.type));
    snapshot->arrays[snapshot->count++] = array;
    return arena->status;
}

svx_status svx_snapshot_take(svx_arena *arena, const svx_grid *grid, size_t count,
                             const svx_output_array *quantities, svx_snapshot *out)
{
    size_t words = svx_grid_owned_words(grid), fields = 0;
    for (const svx_field *field = grid->fields; field; field = field->next) fields++;
    SVX_REQUIRE(grid->ctx, count > 0 ? quantities != NULL : fields > 0,
                "there is no field to write");
    *out = (svx_snapshot){.ctx = grid->ctx,
                          .domain = &grid->domain,
                          .blocks = grid->halo.owned,
                          .voxels = grid->voxels.halo.owned};
    out->keys = on_host(arena, grid->blocks.keys, out->blocks, sizeof(uint64_t));
    out->numbering.masks = on_host(arena, grid->voxels.view.masks, words, sizeof(uint64_t));
    out->numbering.offsets = on_host(arena, grid->voxels.view.offsets, words + 1, sizeof(uint32_t));
    out->arrays = SVX_NEW_HOST(arena, svx_snapshot_array, count > 0 ? count : fields);
    SVX_TRY(arena->status);

    for (size_t i = 0; i < count; i++) SVX_TRY(add_array(arena, grid, &quantities[i], out));
    for (const svx_field *field = grid->fields; field && count == 0; field = field->next)
        SVX_TRY(add_array(arena, grid, &(svx_output_array){.fields = {field}}, out));
    return svx_synchronize(grid->ctx);
}
