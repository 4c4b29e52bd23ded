#include "cli/input.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/json.h"

cli_unit cli_user_unit(const cli_input *input)
{
    static const cli_unit units[] = {
        {1e-9, "nm", "nm"}, {1e-3, "mm", "mm"}, {1e-2, "cm", "cm"}, {1, "m", "m"}};
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (units[i].metres == input->typed_unit) return units[i];
    return (cli_unit){1e-6, "um", "µm"};
}

const char *cli_name_of(const cli_input *input, svx_value_range values)
{
    for (const cli_name *name = input->names; name < input->names + input->name_count; name++)
        if (name->values.low == values.low && name->values.high == values.high) return name->text;
    return NULL;
}

cli_scan cli_scan_of(const svx_image *image, svx_selection selection)
{
    selection.refine = 1;
    cli_scan scan = {.domain = svx_image_domain(image, &selection)};
    snprintf(scan.axes, sizeof scan.axes, "%s", svx_image_describe(image)->axes);
    return scan;
}

double cli_scan_edge(const cli_input *input, const cli_scan *scan, int axis)
{
    return input->has_unit ? scan->domain.spacing[axis] / cli_user_unit(input).metres : 0;
}

void cli_json_add_scan(json_t *object, const cli_input *input, const cli_scan *scan)
{
    int refine = input->selection.refine;
    json_object_update_new(object, json_pack("{so so* so* ss*}", "shape",
                                             cli_json_shape(scan->domain.shape), "voxel_size",
                                             cli_json_voxel_size(scan->domain.spacing), "refine",
                                             refine > 1 ? json_integer(refine) : NULL, "axes",
                                             *scan->axes ? scan->axes : NULL));
}

void cli_print_subject(const cli_input *input, const char *path, const cli_scan *scan)
{
    FILE *out = input->session->out;
    const int64_t *shape = scan->domain.shape;
    cli_print_text(out, path);
    fprintf(out, ": %" PRId64 " x %" PRId64 " x %" PRId64 " voxels (z, y, x)", shape[0], shape[1],
            shape[2]);
    if (*scan->axes) fprintf(out, " [%s]", scan->axes);
    if (input->selection.refine > 1)
        fprintf(out, ", each split %d times per axis", input->selection.refine);
}

/* The warning about lossy compression. A solver sees only voxels, so it must come from the
 * image. */
static svx_status find_loss(const svx_image *image, const svx_selection *selection,
                            svx_warnings *warnings)
{
    const char *loss = svx_image_describe(image)->loss;
    svx_warnings all = {0};
    *warnings = all;
    if (*loss) CLI_TRY(svx_image_warnings(image, selection, &all));
    for (size_t i = 0; i < all.count; i++)
        if (all.text[i] == loss) warnings->text[warnings->count++] = loss;
    return SVX_OK;
}

svx_status cli_input_open(const cli_input *input, const char *path, svx_image **image,
                          svx_selection *selection)
{
    *selection = input->selection;
    const cli_session *session = input->session;
    svx_status status = session->array
                            ? svx_image_from_array(session->ctx, path, session->array, image)
                            : svx_image_open(session->ctx, path, &input->options, image);
    if (status == SVX_OK && input->voxel_from_file)
        status = svx_image_spacing(*image, selection->spacing);
    if (status == SVX_OK && input->of_image) status = find_loss(*image, selection, input->of_image);
    if (status == SVX_OK) return SVX_OK;
    svx_image_close(*image);
    *image = NULL;
    return status;
}

svx_status cli_input_select(cli_session *session, svx_image *image, const svx_selection *selection,
                            svx_voxels **voxels, double *seconds)
{
    bool is_first = !session->has_backend;
    double began = cli_now(), started_before = session->start_seconds;
    *voxels = NULL;
    if (is_first && session->backend != SVX_BACKEND_CPU) {
        svx_context_wake_gpu(session->ctx);
        CLI_TRY(svx_image_read_ahead(image, selection));
    }
    if (is_first && !cli_start_backend(session)) return SVX_OK;
    CLI_TRY(svx_image_select(image, selection, voxels));
    *seconds += cli_now() - began - (session->start_seconds - started_before);
    if (is_first) cli_announce_backend(session);
    return SVX_OK;
}
