#include "src/solvers/inputs.h"

#include <math.h>
#include <string.h>

#include "kernels/grid/field/field_kernels.h"
#include "kernels/solvers/network/inputs_kernels.h"
#include "kernels/solvers/network/poisson.svx.h"

svx_status svx_check_tolerance(svx_context *ctx, double tolerance)
{
    SVX_REQUIRE(ctx, tolerance >= SVX_MIN_TOLERANCE && tolerance <= SVX_MAX_TOLERANCE,
                "the tolerance must be from %g to %g, not %g", SVX_MIN_TOLERANCE, SVX_MAX_TOLERANCE,
                tolerance);
    return svx_require_same(ctx, (int64_t)svx_bits_of(tolerance),
                            "the ranks differ in the tolerance");
}

svx_status svx_check_version(const svx_grid *grid, uint64_t version)
{
    SVX_REQUIRE(grid->ctx, grid->version == version,
                "the grid's voxels or their ranks have changed since this solver was set up; "
                "create a new one");
    return SVX_OK;
}

svx_status svx_check_unchanged(const svx_grid *grid, uint64_t version)
{
    SVX_TRY(svx_check_version(grid, version));
    return svx_grid_check_phases(grid);
}

static svx_status check_owner(const svx_grid *grid, const svx_field *field, const char *what)
{
    SVX_REQUIRE(grid->ctx, field && field->grid == grid, "%s must be a field of the solver's grid",
                what);
    return svx_field_require_plain(field);
}

svx_status svx_check_vector_field(const svx_grid *grid, const svx_field *field, const char *what)
{
    SVX_TRY(check_owner(grid, field, what));
    SVX_REQUIRE(grid->ctx, field->type == SVX_F64, "%s, the field \"%s\", must be of SVX_F64", what,
                field->name);
    return SVX_OK;
}

svx_status svx_check_result_field(const svx_grid *grid, const svx_field *field, const char *what)
{
    SVX_TRY(check_owner(grid, field, what));
    SVX_REQUIRE(grid->ctx, field->type == SVX_F32 || field->type == SVX_F64,
                "%s, the field \"%s\", must be of SVX_F32 or SVX_F64", what, field->name);
    return SVX_OK;
}

svx_status svx_check_result_fields(const svx_grid *grid, size_t count,
                                   const svx_field *const *fields)
{
    int64_t asked = 0;
    for (size_t k = 0; k < count; k++) {
        asked = 2 * asked + (fields[k] != NULL);
        if (!fields[k]) continue;
        SVX_TRY(svx_check_result_field(grid, fields[k], "a result"));
        for (size_t earlier = 0; earlier < k; earlier++)
            SVX_REQUIRE(grid->ctx, fields[earlier] != fields[k],
                        "the field \"%s\" is given for two results", fields[k]->name);
    }
    return svx_require_same(grid->ctx, asked, "the ranks ask for different fields");
}

svx_status svx_load_quantity(svx_quantity quantity, const char *what, double divisor, svx_field *to)
{
    const svx_grid *grid = to->grid;
    size_t voxels = grid->voxels.halo.owned;
    if (!quantity.field) {
        SVX_LAUNCH(grid->ctx, fill_values, voxels, SVX_F64, quantity.constant / divisor,
                   svx_field_overwrite(to));
        return SVX_OK;
    }
    SVX_TRY(check_owner(grid, quantity.field, what));
    SVX_LAUNCH(grid->ctx, load_doubles, voxels, quantity.field->type, quantity.field->values,
               divisor, svx_field_overwrite(to));
    return SVX_OK;
}

svx_status svx_load_phases(const double *of_phase, svx_field *to)
{
    const svx_grid *grid = to->grid;
    SVX_SCRATCH(scratch, grid->ctx);
    double *table = NULL;
    SVX_TRY(SVX_UPLOAD(&scratch, of_phase, grid->phases, &table));
    SVX_LAUNCH(grid->ctx, look_up_phases, grid->voxels.halo.owned, grid->phase, table,
               svx_field_overwrite(to));
    return SVX_OK;
}

svx_status svx_load_finite(svx_quantity quantity, const char *what, svx_field *to, double *least,
                           double *most)
{
    svx_totals range;
    SVX_TRY(svx_load_quantity(quantity, what, 1, to));
    SVX_TRY(SVX_RUN(to->grid, find_range, &range, .values = to));
    SVX_REQUIRE(to->grid->ctx, range.min > -INFINITY && range.max < INFINITY,
                "%s must be finite, but has the value %g", what,
                isfinite(range.min) ? range.max : range.min);
    *least = range.min;
    *most = range.max;
    return SVX_OK;
}

void svx_store_doubles(const double *from, svx_field *to)
{
    SVX_LAUNCH(to->grid->ctx, store_doubles, svx_grid_owned(to->grid), from, to->background,
               to->type, svx_field_overwrite(to));
}

svx_status svx_marking_create(svx_arena *arena, svx_grid *grid, const svx_units *units,
                              const svx_face faces[3][2], const svx_field *left_out,
                              svx_marking *out)
{
    svx_context *ctx = grid->ctx;
    *out = (svx_marking){.marks = svx_field_scratch(arena, grid, SVX_U8, 0),
                         .masks = SVX_NEW(arena, uint64_t, svx_grid_owned_words(grid))};
    SVX_TRY(arena->status);
    memcpy(out->boundary.along, units->along, sizeof units->along);
    for (int dir = 0; dir < SVX_DIRECTIONS; dir++) {
        int axis = dir / 2;
        svx_face face = faces[axis][dir % 2];
        char name = "zyx"[axis], end = "-+"[dir % 2];
        SVX_REQUIRE(ctx, face.fixed || face.value == 0,
                    "the face %c%c has the value %g but is not fixed", name, end, face.value);
        SVX_TRY(svx_require_same(ctx, face.fixed ? ~(int64_t)svx_bits_of(face.value) : 0,
                                 "the ranks differ in the fixed faces"));
        if (!face.fixed) continue;
        SVX_REQUIRE(ctx, grid->domain.shape[axis] > 0 && !grid->domain.periodic[axis],
                    "there is no face %c%c to fix: that axis is periodic or has no shape", name,
                    end);
        SVX_REQUIRE(ctx, isfinite(face.value), "the value on the face %c%c must be finite, not %g",
                    name, end, face.value);
        out->dirichlet_faces |= 1U << dir;
        out->boundary.value[dir] = face.value;
    }
    SVX_LAUNCH(ctx, mark_voxels, svx_grid_owned_words(grid), grid->blocks, grid->voxels.view,
               out->dirichlet_faces, left_out ? left_out->values : NULL,
               svx_field_overwrite(out->marks), out->masks);
    return SVX_OK;
}
