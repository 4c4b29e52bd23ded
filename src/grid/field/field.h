/* The inside of a field. */
#ifndef SVX_GRID_FIELD_FIELD_H
#define SVX_GRID_FIELD_FIELD_H

#include <sparvox/field.h>

#include "src/grid/grid.h"

/* In a grid of several phases, this field holds them. Without it the grid has one. */
#define SVX_PHASE_FIELD "phase"

struct svx_field {
    svx_arena memory;
    svx_grid *grid;
    svx_field *next; /* in the order of creation */
    char name[SVX_MAX_NAME + 1];
    svx_type type;
    double background;

    /* In the order of the grid's `voxels`, ghosts included, and then once the background, which is
     * where kernels find an absent neighbour. */
    void *values;
    size_t capacity;       /* in values; may be more than they need */
    uint64_t version;      /* counts the times that `values` was replaced */
    bool ghosts_are_fresh; /* whoever writes to `values` clears this */
    bool is_lent;          /* the user has a view of `values`, and may write at any time */
    bool is_borrower;      /* `values` is a solver's vector; see svx_field_borrower */
};

svx_status svx_field_check_name(svx_context *ctx, const char *name);
/* Refuses a type that no field may have, or that cannot hold `background`. */
svx_status svx_field_check_type(svx_context *ctx, const char *name, svx_type type,
                                double background);
/* The local part of svx_field_create. It leaves the first `unset` values to the caller. */
svx_status svx_field_add(svx_grid *grid, const char *name, svx_type type, double background,
                         size_t unset, svx_field **out);

/* A field without a name, which lasts as long as `arena`. The grid does not list it, save it or
 * carry it through a change. NULL on failure, as from the arena. */
svx_field *svx_field_scratch(svx_arena *arena, svx_grid *grid, svx_type type, double background);

/* A field of doubles that has no values of its own, and that the grid does not list. It shows a
 * kernel the array that it last borrowed, which is as long as its `capacity` and ends in a 0. */
svx_field svx_field_borrower(svx_grid *grid, const char *name);
void svx_field_borrow(svx_field *field, double *values);

/* The values, for writing now. */
static inline void *svx_field_overwrite(svx_field *field)
{
    field->ghosts_are_fresh = false;
    return field->values;
}

/* A hash that tells fields apart, and is the same on all ranks. */
uint64_t svx_field_identity(const svx_field *field, uint64_t seed);
/* As svx_agree, but the ranks must also name the same `field` in the same `call`. Unless `status`
 * is SVX_OK, `field` may be NULL. */
svx_status svx_field_agree(svx_context *ctx, svx_status status, const svx_field *field,
                           const char *call);
/* svx_field_agree at the start of a collective `call`. A NULL field, as from svx_field_find, gives
 * SVX_ERR_ARGUMENT and keeps that call's message. */
svx_status svx_field_enter(const svx_field *field, const char *call);

/* Refuses a grid whose phase field names a phase that it does not have. Collective. */
svx_status svx_grid_check_phases(const svx_grid *grid);

/* Exchanges the field's array for `*values`, which has `*capacity` and lies in `arena`. */
void svx_field_swap_values(svx_field *field, svx_arena *arena, void **values, size_t *capacity);

/* Copies `n` host points to `inside`, wrapped around periodic axes. Any outside are an error. */
svx_status svx_points_bring_inside(svx_context *ctx, const svx_domain *domain, size_t n,
                                   const svx_point *points, svx_point *inside);

/* Adds the points to an accumulator of plain masks. */
svx_status svx_accumulator_add_points(svx_context *ctx, svx_accumulator **accumulator,
                                      const svx_domain *domain, size_t n, const svx_point *points);

#endif
