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
    return field->grid->phases > 1 && strcmp(field->name, SVX_PHASE_FIELD) == 0;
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

uint64_t svx_field_identity(const svx_field *field, uint64_t seed)
{
    const double traits[] = {field->type, field->background, (double)svx_grid_size(field->grid)};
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
    return field ? svx_field_agree(field->grid->ctx, SVX_OK, field, call) : SVX_ERR_ARGUMENT;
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
                         .ghosts_are_fresh = true};
    return field;
}

svx_field *svx_field_scratch(svx_arena *arena, svx_grid *grid, svx_type type, double background)
{
    return make_field(arena, grid, type, background, 0);
}

svx_field svx_field_borrower(svx_grid *grid, const char *name)
{
    svx_field field = {.grid = grid,
                       .type = SVX_F64,
                       .capacity = svx_exchange_size(&grid->voxels.halo) + 1,
                       .is_borrower = true};
    snprintf(field.name, sizeof field.name, "%s", name);
    return field;
}

void svx_field_borrow(svx_field *field, double *values)
{
    point_at(field, values, field->capacity);
    field->ghosts_are_fresh = false;
}

static svx_field *look_up(const svx_grid *grid, const char *name)
{
    svx_field *field = grid->fields;
    while (field && strcmp(field->name, name) != 0) field = field->next;
    return field;
}

svx_status svx_field_add(svx_grid *grid, const char *name, svx_type type, double background,
                         size_t unset, svx_field **out)
{
    svx_context *ctx = grid->ctx;
    SVX_TRY(svx_field_check_name(ctx, name));
    SVX_REQUIRE(ctx, !look_up(grid, name), "the grid has a field \"%s\" already", name);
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

void svx_field_destroy(svx_field *field)
{
    if (!field || field->is_borrower) return;
    svx_halo_abandon(field);
    svx_field **link = &field->grid->fields;
    while (*link != field) link = &(*link)->next;
    *link = field->next;
    if (holds_phases(field)) {
        field->grid->phases = 1;
        field->grid->phase = NULL;
        field->grid->version++;
    }
    svx_arena_release(&field->memory);
}

svx_field *svx_field_find(const svx_grid *grid, const char *name)
{
    svx_field *field = name ? look_up(grid, name) : NULL;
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

static svx_status check_alike(const svx_field *field, const svx_field *other)
{
    bool same_background = field->background == other->background ||
                           (isnan(field->background) && isnan(other->background));
    SVX_REQUIRE(field->grid->ctx,
                field->grid == other->grid && field->type == other->type && same_background,
                "the fields \"%s\" and \"%s\" cannot be swapped: they differ in grid, type or "
                "background",
                field->name, other->name);
    SVX_REQUIRE(field->grid->ctx, !field->is_borrower && !other->is_borrower,
                "the fields that a solver lends to its operator cannot be swapped");
    SVX_TRY(svx_halo_require_idle(field->grid, field));
    return svx_halo_require_idle(field->grid, other);
}

svx_status svx_field_swap(svx_field *field, svx_field *other)
{
    if (!field || !other) return SVX_ERR_ARGUMENT;
    svx_context *ctx = field->grid->ctx;
    svx_status status = check_alike(field, other);
    if (status != SVX_OK) return svx_agree(ctx, status);
    uint64_t pair = svx_field_identity(field, 0) + svx_field_identity(other, 0);
    SVX_TRY(svx_require_same(ctx, (int64_t)pair, "not all ranks swap the same two fields"));
    svx_field first = *field, second = *other;
    svx_field_swap_values(field, &other->memory, &second.values, &second.capacity);
    point_at(other, second.values, second.capacity);
    field->ghosts_are_fresh = second.ghosts_are_fresh;
    other->ghosts_are_fresh = first.ghosts_are_fresh;
    return SVX_OK;
}

svx_field_view svx_field_edit(svx_field *field)
{
    if (!field) return (svx_field_view){0};
    const svx_exchange *halo = &field->grid->voxels.halo;
    field->is_lent = true;
    return (svx_field_view){svx_field_overwrite(field), halo->owned, halo->ghosts, field,
                            field->version};
}
