/* The inside of a field. */
#ifndef SVX_GRID_FIELD_FIELD_H
#define SVX_GRID_FIELD_FIELD_H

#include <sparvox/detail/reach.h>
#include <sparvox/field.h>

#include "src/grid/grid.h"

/* In a grid of several phases, this field holds them. Without it the grid has one. */
#define SVX_PHASE_FIELD "phase"

/* Which ghosts of a field are meant. Bit SVX_LINES + step stands for those that lie at that step
 * from an owned voxel, and each higher bit for all the ghosts of one wide reach. */
typedef uint32_t svx_ghost_set;
#define SVX_NEAR_GHOSTS ((UINT32_C(1) << (2 * SVX_LINES + 1)) - 1)

struct svx_field {
    svx_arena memory;
    svx_grid *grid;
    svx_field *next; /* in the order of creation */
    char name[SVX_MAX_NAME + 1];
    svx_type type;
    double background;
    bool is_scratch;

    /* An array has parts and no values. The grid lists it among its `arrays`. */
    svx_field **parts; /* NULL for a plain field */
    size_t part_count;
    bool is_of_faces;
    svx_field *whole; /* the array that this is a part of, or NULL */

    /* In the order of the grid's `voxels`, ghosts included, and then once the background, which is
     * where kernels find an absent neighbour. The ghosts of a wide reach may follow. */
    void *values;
    size_t capacity;            /* in values; may be more than they need */
    uint64_t version;           /* counts the times that `values` was replaced */
    svx_ghost_set fresh_ghosts; /* whoever writes to `values` clears this */
    bool is_lent;               /* the user has a view of `values`, and may write at any time */
    bool is_held; /* a solver is at work on `values`, so they must stay where they are */
};

svx_status svx_field_check_name(svx_context *ctx, const char *name);
/* Refuses a type that no field may have, or that cannot hold `background`. */
svx_status svx_field_check_type(svx_context *ctx, const char *name, svx_type type,
                                double background);
/* The local part of svx_field_create. It leaves the first `unset` values to the caller. */
svx_status svx_field_add(svx_grid *grid, const char *name, svx_type type, double background,
                         size_t unset, svx_field **out);

/* The plain field, or else the array, of that name. NULL if there is neither. */
svx_field *svx_field_named(const svx_grid *grid, const char *name);
/* Refuses an array. Accepts NULL. */
svx_status svx_field_require_plain(const svx_field *field);
/* Refuses an array that has lost its parts. */
svx_status svx_field_require_parts(const svx_field *field);

/* array.c. Adds the array of faces, or of `parts` numbered fields, with them. Collective. */
svx_status svx_array_create(svx_grid *grid, const char *name, size_t parts, bool is_of_faces,
                            svx_type type, double background, svx_field **out);
/* Joins loaded fields again, into the array of `count` parts that begins with `first`. With a
 * `count` of 0 it looks for a field of faces, which is known by its parts' names alone. Local. */
svx_status svx_array_restore(svx_field *first, size_t count);

/* A field without a name, which lasts as long as `arena`. The grid does not list it, save it or
 * carry it through a change. NULL on failure, as from the arena. */
svx_field *svx_field_scratch(svx_arena *arena, svx_grid *grid, svx_type type, double background);

/* A field of doubles that has no values of its own, and that the grid does not list. It shows a
 * kernel the array that it last borrowed, which must have a 0 where the background goes. */
svx_field svx_field_borrower(svx_grid *grid, const char *name);
void svx_field_borrow(svx_field *field, double *values, size_t capacity);

/* The values, for writing now. */
static inline void *svx_field_overwrite(svx_field *field)
{
    field->fresh_ghosts = 0;
    return field->values;
}

/* A hash that tells fields apart, and is the same on all ranks. */
uint64_t svx_field_identity(const svx_field *field, uint64_t seed);
/* As svx_agree, but the ranks must also name the same `field` in the same `call`. Unless `status`
 * is SVX_OK, `field` may be NULL. */
svx_status svx_field_agree(svx_context *ctx, svx_status status, const svx_field *field,
                           const char *call);
/* svx_field_agree at the start of a collective `call` for a plain field. A NULL field, as from
 * svx_field_find, gives SVX_ERR_ARGUMENT and keeps that call's message. */
svx_status svx_field_enter(const svx_field *field, const char *call);

/* Refuses a grid whose phase field names a phase that it does not have. Collective. */
svx_status svx_grid_check_phases(const svx_grid *grid);

/* Exchanges the field's array for `*values`, which has `*capacity` and lies in `arena`. */
void svx_field_swap_values(svx_field *field, svx_arena *arena, void **values, size_t *capacity);

/* Makes room for `capacity` values, and keeps those that the field has. Local. */
svx_status svx_field_enlarge(svx_field *field, size_t capacity);
/* In grid, type and background. */
bool svx_fields_are_alike(const svx_field *field, const svx_field *other);
/* The two halves of svx_field_swap. Local. */
svx_status svx_field_check_swap(const svx_field *field, const svx_field *other);
void svx_field_swap_checked(svx_field *field, svx_field *other);

/* Copies `n` host points to `inside`, wrapped around periodic axes. Any outside are an error. */
svx_status svx_points_bring_inside(svx_context *ctx, const svx_domain *domain, size_t n,
                                   const svx_point *points, svx_point *inside);

/* Adds the points to an accumulator of plain masks. */
svx_status svx_accumulator_add_points(svx_context *ctx, svx_accumulator **accumulator,
                                      const svx_domain *domain, size_t n, const svx_point *points);

#endif
