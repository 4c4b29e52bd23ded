/* Fields as dense arrays of doubles over a box, the same on every rank. */
#ifndef SVX_TESTS_DENSE_H
#define SVX_TESTS_DENSE_H

#include "kernels/backend/value_shared.h"
#include "src/grid/field/field.h"
#include "support/box.h"

static inline svx_point *dense_points(box b)
{
    svx_point *points = test_host(b.volume * sizeof *points);
    for (size_t v = 0; v < b.volume; v++)
        points[v] = (svx_point){(int32_t)box_coordinate(b, v, 0), (int32_t)box_coordinate(b, v, 1),
                                (int32_t)box_coordinate(b, v, 2)};
    return points;
}

static inline double *dense_of(const svx_field *field, box b)
{
    double *dense = test_host(b.volume * sizeof *dense),
           *typed = test_host(b.volume * sizeof *typed);
    assert_ok(field->grid->ctx, svx_field_get(field, b.volume, dense_points(b), typed));
    for (size_t v = 0; v < b.volume; v++) dense[v] = svx_value_load(field->type, typed, v);
    return dense;
}

/* Its values are random, from 0 up to 100. */
static inline svx_field *dense_field(svx_grid *grid, box b, const char *name, svx_type type,
                                     double background)
{
    svx_field *field;
    uint64_t seed = (uint64_t)name[0];
    double *typed = test_host(b.volume * sizeof *typed);
    for (size_t v = 0; v < b.volume; v++)
        svx_value_store(type, typed, v, 100 * test_uniform(&seed));
    assert_ok(grid->ctx, svx_field_create(grid, name, type, background, &field));
    assert_ok(grid->ctx,
              svx_field_set(field, grid->ctx->rank == 0 ? b.volume : 0, dense_points(b), typed));
    return field;
}

/* Where in the box this rank's voxels and then its ghosts lie. */
static inline size_t *dense_places(const svx_grid *grid, box b)
{
    size_t n = svx_exchange_size(&grid->voxels.halo), *places = test_host(n * sizeof *places);
    svx_point *points = test_host(n * sizeof *points);
    assert_ok(grid->ctx, svx_grid_points(grid, n, points));
    for (size_t i = 0; i < n; i++) places[i] = box_index(b, points[i].z, points[i].y, points[i].x);
    return places;
}

#endif
