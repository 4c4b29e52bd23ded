#include "src/physics/structure/common.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/grid/grid_kernels.h"
#include "src/grid/scan_warnings.h"
#include "src/physics/warnings.h"

svx_status svx_materials_keep(svx_property_solver *solver)
{
    svx_context *ctx = solver->grid->ctx;
    const svx_property_problem *p = &solver->problem;
    svx_materials *kept = solver->physics = calloc(1, sizeof *kept);
    for (size_t phase = 0; kept && phase < solver->grid->phases; phase++) {
        bool is_given = phase < p->phases;
        kept->diffusivity[phase] = is_given && p->diffusivity ? p->diffusivity[phase] : 1;
        kept->porosity[phase] = is_given && p->porosity ? p->porosity[phase] : 0;
        if (is_given && p->names)
            snprintf(kept->names[phase], sizeof *kept->names, "%s", p->names[phase]);
        else
            snprintf(kept->names[phase], sizeof *kept->names, "%zu", phase);
    }
    return svx_agree(ctx, kept ? SVX_OK : svx_fail(ctx, SVX_ERR_MEMORY, "out of host memory"));
}

static svx_status solve_once(svx_property_solver *solver, svx_axis axis, double tolerance,
                             const svx_property_extras *extras, svx_find_fn *find, json_t *details)
{
    svx_context *ctx = solver->grid->ctx;
    svx_field *const *vector = extras->vector;
    SVX_REQUIRE(ctx, !(extras->profile || extras->scalar || vector[0] || vector[1] || vector[2]),
                "%s has no fields and no profile", solver->property->name);
    SVX_REQUIRE(ctx, (unsigned)axis <= SVX_X, "there is no axis %d", axis);
    SVX_TRY(svx_check_tolerance(ctx, tolerance));
    SVX_TRY(svx_require_same(
        ctx, 4 * axis + 2 * solver->problem.from_high_face + solver->problem.solves_fluids,
        "the ranks differ in the face or in what to solve"));
    double began = svx_now();
    solver->result = (svx_property_result){0};
    SVX_TRY(find(solver, axis, tolerance, details));
    SVX_TRY(svx_warn_of_sample(&solver->result.warnings, solver->grid));
    free(solver->details);
    solver->result.details = solver->details = json_dumps(details, JSON_COMPACT);
    solver->result.solve_seconds = svx_now() - began;
    return solver->details ? SVX_OK : svx_fail(ctx, SVX_ERR_MEMORY, "out of host memory");
}

svx_status svx_solve_once(svx_property_solver *solver, svx_axis axis, double tolerance,
                          const svx_property_extras *extras, svx_find_fn *find)
{
    json_t *details = json_object();
    svx_status status = solve_once(solver, axis, tolerance, extras, find, details);
    json_decref(details);
    return svx_agree(solver->grid->ctx, status);
}

svx_status svx_solve_for(svx_property_solver *solver, const svx_property *property, const char *key,
                         const svx_grid *grid, svx_axis axis, double tolerance, double *value)
{
    const svx_materials *materials = solver->physics;
    svx_property_problem problem = solver->problem;
    problem.phases = grid->phases;
    problem.diffusivity = materials->diffusivity;
    problem.porosity = materials->porosity;
    problem.names = NULL;
    if (problem.walls != SVX_WALLS_SMOOTH) problem.walls = SVX_WALLS_VOXEL;
    svx_property_solver *other = NULL;
    const svx_property_result *result = NULL;
    SVX_TRY(svx_property_create(property, grid, &problem, &other));
    svx_status status = svx_property_solve(other, axis, tolerance, NULL, &result);
    for (size_t i = 0; result && property->columns[i].key; i++)
        if (strcmp(property->columns[i].key, key) == 0) *value = result->values[i];
    for (size_t i = 0; result && i < result->warnings.count; i++)
        svx_warnings_add(&solver->result.warnings, result->warnings.text[i]);
    svx_property_destroy(other);
    return status;
}

svx_status svx_add_profile(const svx_grid *grid, const uint64_t *masks, int axis, json_t *object,
                           const char *key)
{
    svx_context *ctx = grid->ctx;
    SVX_SCRATCH(scratch, ctx);
    size_t layers = (size_t)grid->domain.shape[axis];
    uint64_t *on_backend = SVX_NEW_ZEROS(&scratch, uint64_t, layers), *counts = NULL;
    double *shares = SVX_NEW_HOST(&scratch, double, layers);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, count_in_layers, grid->halo.owned * SVX_BLOCK_EDGE, grid->blocks.keys, masks,
               axis, on_backend);
    SVX_TRY(SVX_DOWNLOAD(&scratch, on_backend, layers, &counts));
    SVX_TRY(svx_all_reduce(ctx, SVX_SUM, SVX_U64, layers, counts));
    for (size_t layer = 0; layer < layers; layer++)
        shares[layer] = (double)counts[layer] / svx_sample_layer(grid, axis, (int64_t)layer);
    json_object_set_new(object, key, svx_json_reals(layers, shares));
    return SVX_OK;
}

const svx_column svx_interface_columns[] = {{"first", .label = "between"},
                                            {"second", .label = "and"},
                                            {"area", "area", .traits = SVX_COLUMN_PER_LENGTH},
                                            {0}};

void svx_add_interfaces(const svx_property_solver *solver,
                        double areas[SVX_MOST_MEASURED][SVX_MOST_MEASURED], json_t *details)
{
    const svx_materials *materials = solver->physics;
    json_t *list = json_array();
    for (size_t i = 0; i < solver->grid->phases; i++)
        for (size_t j = i + 1; j < solver->grid->phases; j++)
            json_array_append_new(list,
                                  json_pack("{ss ss sf}", "first", materials->names[i], "second",
                                            materials->names[j], "area", areas[i][j]));
    json_object_set_new(details, "interfaces", list);
}

json_t *svx_json_real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *svx_json_reals(size_t count, const double *values)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) json_array_append_new(list, svx_json_real(values[i]));
    return list;
}
