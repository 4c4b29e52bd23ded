#include "src/grid/field/field.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "kernels/grid/field/field_kernels.h"
#include "mpi/sums.h"
#include "src/grid/field/channel.h"

static bool holds_phases(const svx_field *field)
{
    return field->grid->phases > 1 && !field->parts && strcmp(field->name, SVX_PHASE_FIELD) == 0;
}

svx_status svx_grid_check_phases(const svx_grid *grid)
{
    if (!grid->phase) return SVX_OK;
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    svx_sums *sums = SVX_NEW(&scratch, svx_sums, 1), unknown;
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, count_unknown_phases, svx_grid_owned(grid), sums, grid->phase, grid->phases);
    SVX_TRY(svx_sums_over_ranks(ctx, sums, &unknown));
    SVX_REQUIRE(ctx, unknown.of[0] == 0,
                "the field \"" SVX_PHASE_FIELD "\" holds values past %zu, the grid's last phase",
                grid->phases - 1);
    return SVX_OK;
}

static void point_at(svx_field *field, void *values, size_t capacity)
{
    field->values = values;
    field->capacity = capacity;
    field->version++;
    field->is_lent = false;
    if (holds_phases(field)) field->grid->phase = values;
}

void svx_field_swap_values(svx_field *field, svx_arena *arena, void **values, size_t *capacity)
{
    svx_field old = *field;
    svx_arena_move(arena, &field->memory, *values);
    svx_arena_move(&field->memory, arena, old.values);
    point_at(field, *values, *capacity);
    *values = old.values, *capacity = old.capacity;
}

svx_status svx_field_enlarge(svx_field *field, size_t capacity)
{
    svx_context *ctx = field->grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t bytes = svx_type_bytes(field->type);
    void *values = svx_arena_take(&scratch, SVX_MEMORY_BACKEND, capacity, bytes);
    SVX_TRY(scratch.status);
    svx_copy_async(ctx, values, field->values,
                   (svx_exchange_size(&field->grid->voxels.halo) + 1) * bytes);
    svx_field_swap_values(field, &scratch, &values, &capacity);
    field->fresh_ghosts &= SVX_NEAR_GHOSTS;
    return SVX_OK;
}

svx_status svx_field_require_plain(const svx_field *field)
{
    SVX_REQUIRE(field->grid->ctx, !field || !field->parts,
                "\"%s\" is an array where one field is needed; see svx_field_part", field->name);
    return SVX_OK;
}

svx_status svx_field_require_parts(const svx_field *field)
{
    SVX_REQUIRE(field->grid->ctx, svx_field_parts(field) > 0, "the array \"%s\" has lost a part",
                field->name);
    return SVX_OK;
}

uint64_t svx_field_identity(const svx_field *field, uint64_t seed)
{
    const double traits[] = {field->type, field->background, (double)svx_grid_size(field->grid),
                             (double)field->part_count};
    seed = XXH3_64bits_withSeed(traits, sizeof traits, seed);
    return XXH3_64bits_withSeed(field->name, strlen(field->name), seed);
}

svx_status svx_field_agree(svx_context *ctx, svx_status status, const svx_field *field,
                           const char *call)
{
    if (status != SVX_OK) return svx_agree(ctx, status);
    char complaint[SVX_MESSAGE_BYTES];
    snprintf(complaint, sizeof complaint, "not all ranks call %s for the same field, \"%s\"", call,
             field->name);
    uint64_t identity = svx_field_identity(field, XXH3_64bits(call, strlen(call)));
    return svx_require_same(ctx, (int64_t)identity, complaint);
}

svx_status svx_field_enter(const svx_field *field, const char *call)
{
    if (!field) return SVX_ERR_ARGUMENT;
    return svx_field_agree(field->grid->ctx, svx_field_require_plain(field), field, call);
}

/* Names become those of HDF5 datasets, where '/' and '.' have meanings. */
svx_status svx_field_check_name(svx_context *ctx, const char *name)
{
    SVX_REQUIRE(ctx, name && *name && strlen(name) <= SVX_MAX_NAME,
                "the name of a field must have from 1 to %d bytes", SVX_MAX_NAME);
    for (const unsigned char *c = (const unsigned char *)name; *c; c++)
        SVX_REQUIRE(ctx, *c >= ' ' && !strchr("/.\x7f", *c),
                    "the name of a field may not hold '/', '.' or a control character");
    return SVX_OK;
}

static bool can_hold(svx_type type, double value)
{
    if (type == SVX_U8) return value >= 0 && value <= UINT8_MAX && value == floor(value);
    if (type == SVX_I32) return value >= INT32_MIN && value <= INT32_MAX && value == floor(value);
    return type == SVX_F64 || !isfinite(value) || fabs(value) <= FLT_MAX;
}

svx_status svx_field_check_type(svx_context *ctx, const char *name, svx_type type,
                                double background)
{
    SVX_REQUIRE(ctx, type == SVX_F32 || type == SVX_F64 || type == SVX_I32 || type == SVX_U8,
                "the field \"%s\" must be of SVX_F32, SVX_F64, SVX_I32 or SVX_U8", name);
    SVX_REQUIRE(ctx, can_hold(type, background),
                "the type of the field \"%s\" cannot hold its background, %g", name, background);
    return SVX_OK;
}

static svx_field *make_field(svx_arena *arena, svx_grid *grid, svx_type type, double background,
                             size_t unset)
{
    size_t capacity = svx_exchange_size(&grid->voxels.halo) + 1;
    svx_field *field = SVX_NEW_HOST(arena, svx_field, 1);
    char *values = svx_arena_take(arena, SVX_MEMORY_BACKEND, capacity, svx_type_bytes(type));
    if (arena->status != SVX_OK) return NULL;
    SVX_LAUNCH(grid->ctx, fill_values, capacity - unset, type, background,
               values + unset * svx_type_bytes(type));
    *field = (svx_field){.grid = grid,
                         .type = type,
                         .background = background,
                         .values = values,
                         .capacity = capacity,
                         .fresh_ghosts = SVX_NEAR_GHOSTS};
    return field;
}

svx_field *svx_field_scratch(svx_arena *arena, svx_grid *grid, svx_type type, double background)
{
    return make_field(arena, grid, type, background, 0);
}

svx_field svx_field_borrower(svx_grid *grid, const char *name)
{
    svx_field field = {.grid = grid, .type = SVX_F64, .is_held = true};
    snprintf(field.name, sizeof field.name, "%s", name);
    return field;
}

void svx_field_borrow(svx_field *field, double *values, size_t capacity)
{
    point_at(field, values, capacity);
    field->fresh_ghosts = 0;
}

svx_field *svx_field_named(const svx_grid *grid, const char *name)
{
    for (svx_field *field = grid->fields; field; field = field->next)
        if (strcmp(field->name, name) == 0) return field;
    for (svx_field *array = grid->arrays; array; array = array->next)
        if (array->part_count > 0 && strcmp(array->name, name) == 0) return array;
    return NULL;
}

svx_status svx_field_add(svx_grid *grid, const char *name, svx_type type, double background,
                         size_t unset, svx_field **out)
{
    svx_context *ctx = grid->ctx;
    SVX_TRY(svx_field_check_name(ctx, name));
    const svx_field *namesake = svx_field_named(grid, name);
    SVX_REQUIRE(ctx, !namesake || namesake->is_of_faces, "the grid has a field \"%s\" already",
                name);
    SVX_TRY(svx_field_check_type(ctx, name, type, background));

    SVX_SCRATCH(memory, ctx);
    svx_field *field = make_field(&memory, grid, type, background, unset);
    SVX_TRY(memory.status);
    memcpy(field->name, name, strlen(name) + 1);
    point_at(field, field->values, field->capacity);
    field->memory = svx_arena_keep(&memory);

    svx_field **last = &grid->fields;
    while (*last) last = &(*last)->next;
    *last = *out = field;
    return SVX_OK;
}

svx_status svx_field_create(svx_grid *grid, const char *name, svx_type type, double background,
                            svx_field **out)
{
    svx_field *field = NULL;
    svx_status status = svx_field_add(grid, name, type, background, 0, &field);
    status = svx_field_agree(grid->ctx, status, field, __func__);
    if (status != SVX_OK) svx_field_destroy(field);
    *out = status == SVX_OK ? field : NULL;
    return status;
}

static void dissolve(svx_field *array)
{
    while (array->part_count > 0) array->parts[--array->part_count]->whole = NULL;
}

static void release(svx_field *field)
{
    svx_halo_abandon(field);
    svx_field **link = field->parts ? &field->grid->arrays : &field->grid->fields;
    while (*link != field) link = &(*link)->next;
    *link = field->next;
    if (holds_phases(field)) {
        field->grid->phases = 1;
        field->grid->phase = NULL;
        field->grid->version++;
    }
    svx_arena_release(&field->memory);
}

void svx_field_destroy(svx_field *field)
{
    if (!field || field->is_held) return;
    if (field->whole) dissolve(field->whole);
    for (size_t k = 0; k < field->part_count; k++) release(field->parts[k]);
    release(field);
}

static svx_status check_scratch(const svx_field *field)
{
    SVX_REQUIRE(field->grid->ctx, !holds_phases(field) && !field->whole,
                "the field \"%s\" cannot be scratch, since it %s", field->name,
                field->whole ? "is only a part of an array" : "holds the grid's phases");
    return SVX_OK;
}

svx_status svx_field_mark_scratch(svx_field *field)
{
    if (!field) return SVX_ERR_ARGUMENT;
    SVX_TRY(svx_field_agree(field->grid->ctx, check_scratch(field), field, __func__));
    field->is_scratch = true;
    for (size_t k = 0; k < field->part_count; k++) field->parts[k]->is_scratch = true;
    return SVX_OK;
}

static svx_status check_fill(const svx_field *field, double value)
{
    SVX_TRY(svx_field_require_parts(field));
    SVX_REQUIRE(field->grid->ctx, can_hold(field->type, value),
                "the type of the field \"%s\" cannot hold %g", field->name, value);
    return SVX_OK;
}

svx_status svx_field_fill(svx_field *field, double value)
{
    if (!field) return SVX_ERR_ARGUMENT;
    svx_context *ctx = field->grid->ctx;
    SVX_TRY(svx_field_agree(ctx, check_fill(field, value), field, __func__));
    for (size_t k = 0; k < svx_field_parts(field); k++)
        SVX_LAUNCH(ctx, fill_values, svx_grid_owned(field->grid), field->type, value,
                   svx_field_overwrite(svx_field_part(field, k)));
    return SVX_OK;
}

svx_field *svx_field_find(const svx_grid *grid, const char *name)
{
    svx_field *field = name ? svx_field_named(grid, name) : NULL;
    if (!field) svx_set_message(grid->ctx, "the grid has no field \"%s\"", name ? name : "");
    return field;
}

const char *svx_field_name(const svx_field *field)
{
    return field->name;
}

svx_type svx_field_type(const svx_field *field)
{
    return field->type;
}

size_t svx_field_parts(const svx_field *field)
{
    return field->parts ? field->part_count : 1;
}

svx_field *svx_field_part(const svx_field *field, size_t part)
{
    if (part < svx_field_parts(field))
        return field->parts ? field->parts[part] : (svx_field *)field;
    svx_set_message(field->grid->ctx, "the field \"%s\" has no part %zu", field->name, part);
    return NULL;
}

bool svx_fields_are_alike(const svx_field *field, const svx_field *other)
{
    bool same_background = field->background == other->background ||
                           (isnan(field->background) && isnan(other->background));
    return field->grid == other->grid && field->type == other->type && same_background;
}

svx_status svx_field_check_swap(const svx_field *field, const svx_field *other)
{
    SVX_TRY(svx_field_require_parts(field));
    SVX_REQUIRE(field->grid->ctx,
                svx_fields_are_alike(field, other) &&
                    svx_field_parts(field) == svx_field_parts(other),
                "the fields \"%s\" and \"%s\" cannot be swapped: they differ in grid, type, "
                "background or parts",
                field->name, other->name);
    for (size_t k = 0; k < svx_field_parts(field); k++) {
        SVX_REQUIRE(field->grid->ctx,
                    !svx_field_part(field, k)->is_held && !svx_field_part(other, k)->is_held,
                    "the fields \"%s\" and \"%s\" cannot be swapped while a solver works on one",
                    field->name, other->name);
        SVX_TRY(svx_halo_require_idle(field->grid, svx_field_part(field, k)));
        SVX_TRY(svx_halo_require_idle(field->grid, svx_field_part(other, k)));
    }
    return SVX_OK;
}

void svx_field_swap_checked(svx_field *field, svx_field *other)
{
    for (size_t k = 0; k < svx_field_parts(field); k++) {
        svx_field *one = svx_field_part(field, k), *two = svx_field_part(other, k);
        void *values = two->values;
        size_t capacity = two->capacity;
        svx_ghost_set fresh = two->fresh_ghosts;
        svx_field_swap_values(one, &two->memory, &values, &capacity);
        point_at(two, values, capacity);
        two->fresh_ghosts = one->fresh_ghosts;
        one->fresh_ghosts = fresh;
    }
}

svx_status svx_field_swap(svx_field *field, svx_field *other)
{
    if (!field || !other) return SVX_ERR_ARGUMENT;
    svx_context *ctx = field->grid->ctx;
    svx_status status = svx_field_check_swap(field, other);
    if (status != SVX_OK) return svx_agree(ctx, status);
    uint64_t pair = svx_field_identity(field, 0) + svx_field_identity(other, 0);
    SVX_TRY(svx_require_same(ctx, (int64_t)pair, "not all ranks swap the same two fields"));
    svx_field_swap_checked(field, other);
    return SVX_OK;
}

svx_field_view svx_field_edit(svx_field *field)
{
    if (!field || svx_field_require_plain(field) != SVX_OK) return (svx_field_view){0};
    const svx_exchange *halo = &field->grid->voxels.halo;
    field->is_lent = true;
    return (svx_field_view){svx_field_overwrite(field), halo->owned, halo->ghosts, field,
                            field->version};
}
