#include "cli/input.h"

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

svx_domain cli_scan_domain(const svx_image *image, svx_selection selection)
{
    selection.refine = 1;
    return svx_image_domain(image, &selection);
}

json_t *cli_scan_as_json(const cli_input *input, const svx_domain *scan)
{
    int refine = input->selection.refine;
    return json_pack("{so so* so* ss*}", "shape", cli_json_shape(scan->shape), "voxel_size",
                     cli_json_voxel_size(scan->spacing), "refine",
                     refine > 1 ? json_integer(refine) : NULL, "axes",
                     *input->axes ? input->axes : NULL);
}

json_t *cli_axes_as_json(const svx_image *image)
{
    const char *axes = svx_image_describe(image)->axes;
    return *axes ? json_string(axes) : NULL;
}

void cli_input_note_axes(cli_input *input, const svx_image *image)
{
    snprintf(input->axes, sizeof input->axes, "%s", svx_image_describe(image)->axes);
}

/* A solver knows only the voxels, so this warning must come from the image. */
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

svx_voxels *cli_input_read(cli_input *input)
{
    cli_session *session = input->session;
    double began = cli_now();
    svx_image *image = NULL;
    svx_voxels *voxels = NULL;
    svx_selection *selection = &input->selection;
    svx_status status = cli_input_open(input, input->path, &image, selection);
    if (status == SVX_OK) cli_input_note_axes(input, image);
    if (status == SVX_OK) status = svx_image_check(image, selection);
    if (status == SVX_OK) input->scan = cli_scan_domain(image, *selection);
    input->read_seconds = cli_now() - began;
    if (status == SVX_OK)
        status = cli_input_select(session, image, selection, &voxels, &input->read_seconds);
    svx_image_close(image);
    cli_ok(session, status);
    return voxels;
}
