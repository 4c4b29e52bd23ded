/* A study's results as JSON. */
#include "cli/batch/results.h"

#include <math.h>
#include <string.h>

#include "cli/files/destinations.h"

/* A list of the `member` of each of `count` structs. */
#define MEMBERS(structs, count, member)                                                            \
    cli_json_reals(count, (count) ? &(structs)->member : NULL, sizeof *(structs))

static json_t *vector_as_json(const double values[3])
{
    return cli_json_reals(3, values, sizeof *values);
}

static void add_principal_axes(json_t *object, const double values[3], const double axes[3][3])
{
    json_object_set_new(object, "principal_values", vector_as_json(values));
    json_object_set_new(object, "principal_axes",
                        json_pack("[ooo]", vector_as_json(axes[0]), vector_as_json(axes[1]),
                                  vector_as_json(axes[2])));
}

json_t *cli_result_details(const cli_result *result)
{
    return result->solved.details ? json_loads(result->solved.details, 0, NULL) : NULL;
}

void cli_json_add_principal_axes(json_t *object, const cli_result *result)
{
    const svx_property_result *r = &result->solved;
    json_t *smooth = json_object_get(object, "smooth");
    add_principal_axes(object, r->principal_values, r->principal_axes);
    if (smooth) add_principal_axes(smooth, r->smooth_principal_values, r->smooth_principal_axes);
}

void cli_json_set_column(json_t *object, const cli_study *study, const svx_column *column,
                         json_t *value)
{
    if (column->traits & CLI_OF_SECOND_SOLVE && !cli_solves_twice(study)) {
        json_decref(value);
    } else if (column->traits & SVX_COLUMN_SMOOTH) {
        if (!json_object_get(object, "smooth"))
            json_object_set_new(object, "smooth", json_object());
        json_object_set_new(json_object_get(object, "smooth"),
                            column->key + strlen(SVX_SMOOTH_PREFIX), value);
    } else {
        json_object_set_new(object, column->key, value);
    }
}

static void add_seconds(json_t *object, double setup, double solve)
{
    if (object)
        json_object_set_new(object, "seconds",
                            json_pack("{sf sf}", "setup", setup, "solve", solve));
}

static json_t *subject_as_json(const cli_study *study, const cli_result *r, bool is_whole)
{
    const cli_sample *sample = r->sample;
    json_t *row = is_whole ? json_pack("{so so ss*}", "input", cli_json_text(sample->path), "shape",
                                       cli_json_shape(r->scan->domain.shape), "axis",
                                       cli_has_axis(study) ? cli_axis_name(r->axis) : NULL)
                           : json_object();
    if (sample->size > 0) {
        if (is_whole) json_object_set_new(row, "size", json_integer(sample->size));
        json_object_set_new(row, "sample", json_integer(sample->number));
        json_object_set_new(row, "origin", cli_json_shape(sample->origin));
    } else if (*r->scan->axes) {
        json_object_set_new(row, "axes", json_string(r->scan->axes));
    }
    char path[PATH_MAX];
    for (int is_rhs = 0; is_rhs < 2 && !r->is_cached; is_rhs++)
        if (cli_system_file(study, sample, r->axis, is_rhs, path))
            json_object_set_new(row, is_rhs ? "rhs" : "matrix", cli_json_text(path));
    return row;
}

json_t *cli_result_as_json(const cli_study *study, const cli_result *result, bool is_whole)
{
    const svx_property *property = study->property;
    const svx_property_result *r = &result->solved;
    json_t *row = subject_as_json(study, result, is_whole);
    for (size_t i = 0; property->columns[i].key; i++) {
        bool is_count = property->columns[i].traits & SVX_COLUMN_COUNT && fabs(r->values[i]) < 1e18;
        cli_json_set_column(row, study, &property->columns[i],
                            is_count ? json_integer(llround(r->values[i]))
                                     : cli_json_real(r->values[i]));
    }
    json_object_set(row, "warnings", result->warnings);
    if (result->is_cached) {
        json_object_set_new(row, "skipped", json_true());
        return row;
    }
    if (r->details) json_object_update_new(row, cli_result_details(result));
    if (property->is_tensor) cli_json_add_principal_axes(row, result);
    add_seconds(row, r->setup_seconds, r->solve_seconds);
    add_seconds(json_object_get(row, "smooth"), r->smooth_setup_seconds, r->smooth_solve_seconds);
    // clang-format off
    if (is_whole && !property->is_tensor && !property->has_one_result)
        json_object_set_new(row, "history", json_pack("{so so}",
            property->columns[property->history_column].key, MEMBERS(r->history, r->iterates, value),
            "error_estimate", MEMBERS(r->history, r->iterates, error_estimate)));
    if (r->profile)
        json_object_set_new(row, "profile", json_pack("{so so so}",
            "volume_fraction", MEMBERS(r->profile, r->layers, volume_fraction),
            "percolating_fraction", MEMBERS(r->profile, r->layers, percolating_fraction),
            property->scalar, MEMBERS(r->profile, r->layers, mean)));
    // clang-format on
    return row;
}

void cli_batch_print_json(const cli_study *study, const cli_batch_results *batch, json_t *fields)
{
    double read_seconds = 0;
    json_t *failures = json_array();
    for (const cli_outcome *o = batch->outcomes; o < batch->outcomes + study->count; o++) {
        read_seconds += o->read_seconds;
        if (o->failure)
            json_array_append_new(failures,
                                  json_pack("{so so}", "input", cli_json_text(o->sample->path),
                                            "message", cli_json_text(o->failure)));
    }
    json_object_update_new(fields, json_pack("{sO so sf ss}", "warnings", batch->warnings,
                                             "failures", failures, "tolerance", study->tolerance,
                                             "length_unit", cli_length_unit(&study->input)));
    if (study->input.walls)
        json_object_set_new(fields, "walls", json_string(cli_walls_name(study->input.walls)));
    cli_json_print_run(study->input.session, read_seconds, batch->peak_bytes, fields);
}
