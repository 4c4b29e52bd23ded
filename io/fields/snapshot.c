#include "io/fields/snapshot.h"

#include <string.h>

#include "core/types.h"
#include "src/grid/field/field.h"

/* The CPU's memory is the host's, so it needs no second copy. NULL on failure, as from the arena.
 */
static const void *on_host(svx_arena *arena, const void *backend, size_t count, size_t size)
{
    if (arena->ctx->backend == SVX_BACKEND_CPU) return backend;
    void *copy = svx_arena_take(arena, SVX_MEMORY_HOST, count, size);
    if (copy && count > 0) svx_copy_async(arena->ctx, copy, backend, count * size);
    return copy;
}

static svx_status check_array(const svx_grid *grid, const svx_output_array *given)
{
    svx_context *ctx = grid->ctx;
    const svx_field *const *fields = given->fields;
    SVX_REQUIRE(ctx, fields[0] && !fields[1] == !fields[2],
                "an array must have one field or three");
    SVX_REQUIRE(ctx, given->name || !fields[1], "the vector that begins with \"%s\" needs a name",
                fields[0]->name);
    if (given->name) SVX_TRY(svx_field_check_name(ctx, given->name));
    for (int i = 0; i < 3 && fields[i]; i++) {
        SVX_REQUIRE(ctx, fields[i]->grid == grid, "the field \"%s\" belongs to another grid",
                    fields[i]->name);
        SVX_TRY(fields[1] ? svx_field_require_plain(fields[i])
                          : svx_field_require_parts(fields[i]));
        SVX_REQUIRE(ctx, fields[i]->type == fields[0]->type,
                    "the fields \"%s\" and \"%s\" cannot make a vector: they differ in type",
                    fields[0]->name, fields[i]->name);
    }
    return SVX_OK;
}

static svx_status add_array(svx_arena *arena, const svx_grid *grid, const svx_output_array *given,
                            svx_snapshot *snapshot)
{
    SVX_TRY(check_array(grid, given));
    const svx_field *first = given->fields[0];
    svx_snapshot_array array = {.name = given->name ? given->name : first->name,
                                .type = first->type,
                                .components = given->fields[1] ? 3 : svx_field_parts(first),
                                .is_vector = given->fields[1] != NULL,
                                .whole = first->parts ? first : NULL};
    array.values = SVX_NEW_HOST(arena, const void *, array.components);
    SVX_TRY(arena->status);
    for (size_t i = 0; i < snapshot->count; i++)
        SVX_REQUIRE(grid->ctx, strcmp(snapshot->arrays[i].name, array.name) != 0,
                    "two arrays are named \"%s\"", array.name);
    for (size_t i = 0; i < array.components; i++) {
        const svx_field *part = array.is_vector ? given->fields[i] : svx_field_part(first, i);
        array.values[i] =
            on_host(arena, part->values, snapshot->voxels, svx_type_bytes(array.type));
    }
    snapshot->arrays[snapshot->count++] = array;
    return arena->status;
}

svx_status svx_snapshot_take(svx_arena *arena, const svx_grid *grid, size_t count,
                             const svx_output_array *arrays, svx_snapshot *out)
{
    size_t words = svx_grid_owned_words(grid), fields = 0;
    for (const svx_field *field = grid->fields; field; field = field->next)
        fields += !field->is_scratch;
    SVX_REQUIRE(grid->ctx, count > 0 ? arrays != NULL : fields > 0, "there is no field to write");
    *out = (svx_snapshot){.ctx = grid->ctx,
                          .domain = &grid->domain,
                          .blocks = grid->halo.owned,
                          .voxels = grid->voxels.halo.owned};
    out->keys = on_host(arena, grid->blocks.keys, out->blocks, sizeof(uint64_t));
    out->numbering.masks = on_host(arena, grid->voxels.view.masks, words, sizeof(uint64_t));
    out->numbering.offsets = on_host(arena, grid->voxels.view.offsets, words + 1, sizeof(uint32_t));
    out->arrays = SVX_NEW_HOST(arena, svx_snapshot_array, count > 0 ? count : fields);
    SVX_TRY(arena->status);

    for (size_t i = 0; i < count; i++) SVX_TRY(add_array(arena, grid, &arrays[i], out));
    for (const svx_field *field = grid->fields; field && count == 0; field = field->next) {
        /* A field of faces may share its name with another, so its parts keep their own. */
        const svx_field *shown = field->whole && !field->whole->is_of_faces ? field->whole : field;
        if (!field->is_scratch && field == svx_field_part(shown, 0))
            SVX_TRY(add_array(arena, grid, &(svx_output_array){.fields = {shown}}, out));
    }
    return svx_synchronize(grid->ctx);
}
