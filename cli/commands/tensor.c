#include "cli/commands/tensor.h"

#include <sparvox/diffusion.h>

#include "cli/report/tables.h"
#include "cli/warnings.h"

const cli_column cli_tensor_columns[] = {
    {"d_eff_z", "D_eff z", .traits = CLI_CHIEF},
    {"d_eff_y", "D_eff y", .traits = CLI_CHIEF},
    {"d_eff_x", "D_eff x", .traits = CLI_CHIEF},
    {"effective_fraction", "effective fraction", .traits = CLI_CHIEF | CLI_WEIGHED | CLI_AFTER_KEY},
    {"volume_fraction", "volume fraction", .traits = CLI_CHIEF},
    {"error_estimate", "error estimate", .traits = CLI_ROUGH},
    {"iterations", "iterations", .traits = CLI_COUNT},
    {0}};

static json_t *vector(const double values[3])
{
    return cli_json_reals(3, values, sizeof *values);
}

static void describe(const svx_diffusion_tensor *t, int axis, bool is_first, json_t *result)
{
    for (int other = 0; other < 3; other++)
        json_object_set_new(result, cli_tensor_columns[other].key,
                            cli_json_real(t->d_eff[axis][other]));
    const double(*along)[3] = t->principal_axes;
    // clang-format off
    json_object_update_new(result, json_pack("{sf sf so si so so s[ooo] s{sf sf}}",
        "effective_fraction", t->effective_fraction,
        "volume_fraction", t->volume_fraction,
        "error_estimate", cli_json_real(t->error_estimate),
        "iterations", t->iterations,
        "warnings", cli_warnings_of(&t->warnings),
        "principal_values", vector(t->principal_values),
        "principal_axes", vector(along[0]), vector(along[1]), vector(along[2]),
        "seconds", "setup", is_first ? t->setup_seconds : 0,
                   "solve", is_first ? t->solve_seconds : 0));
    // clang-format on
}

/* The first axis solves for them all. */
svx_status cli_tensor_solve(void *solver, svx_axis axis, double tolerance, const cli_extras *extras,
                            json_t *result)
{
    const svx_diffusion_tensor *tensor = *extras->shared;
    bool is_first = !tensor;
    if (is_first) CLI_TRY(svx_diffusion_solve_tensor(solver, tolerance, &tensor));
    *extras->shared = tensor;
    describe(tensor, axis, is_first, result);
    return SVX_OK;
}

static double entry(const json_t *results, size_t row, size_t column)
{
    return cli_json_number(json_array_get(results, row), cli_tensor_columns[column].key);
}

json_t *cli_tensor_of(const json_t *results)
{
    json_t *rows = json_array();
    for (size_t row = 0; row < 3; row++)
        json_array_append_new(rows, json_pack("[fff]", entry(results, row, 0),
                                              entry(results, row, 1), entry(results, row, 2)));
    const json_t *first = json_array_get(results, 0);
    return json_pack("{so sO sO}", "tensor", rows, "principal_values",
                     json_object_get(first, "principal_values"), "principal_axes",
                     json_object_get(first, "principal_axes"));
}

void cli_print_tensor(const cli_study *study, const json_t *results)
{
    FILE *out = study->input.session->out;
    const json_t *first = json_array_get(results, 0);
    double volume = cli_json_number(first, "volume_fraction");
    double effective = cli_json_number(first, "effective_fraction");
    cli_print_subject(&study->input, first);
    fprintf(out, ", periodic, volume fraction %#.6g", volume);
    if (effective != volume) fprintf(out, ", effective fraction %#.6g", effective);
    fprintf(out, "\n\n%-16s%13s%13s%13s\n", "D_eff", "z", "y", "x");
    for (size_t row = 0; row < 3; row++)
        fprintf(out, "%-16s%13.6g%13.6g%13.6g\n", cli_axis_name((int)row), entry(results, row, 0),
                entry(results, row, 1), entry(results, row, 2));
    fprintf(out, "\n%-16s%13s%13s%13s\n", "principal value", "z", "y", "x");
    for (size_t k = 0; k < 3; k++) {
        double z = 0, y = 0, x = 0;
        json_unpack(json_array_get(json_object_get(first, "principal_axes"), k), "[fff]", &z, &y,
                    &x);
        fprintf(out, "%-16.6g%13.4f%13.4f%13.4f\n",
                json_number_value(json_array_get(json_object_get(first, "principal_values"), k)), z,
                y, x);
    }
    for (size_t axis = 0; axis < 3; axis++)
        if (entry(results, axis, axis) == 0)
            fprintf(out, "\nNo connected path goes round %s.\n", cli_axis_name((int)axis));
}
