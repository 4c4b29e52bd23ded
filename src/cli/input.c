#include "src/cli/input.h"

#include "src/cli/json.h"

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
    return json_pack("{so so* so*}", "shape", cli_json_shape(scan->shape), "voxel_size",
                     cli_json_voxel_size(scan->spacing), "refine",
                     refine > 1 ? json_integer(refine) : NULL);
}

svx_status cli_input_open(const cli_input *input, const char *path, svx_image **image,
                          svx_selection *selection)
{
    *selection = input->selection;
    svx_status status = svx_image_open(input->session->ctx, path, &input->options, image);
    if (status == SVX_OK && input->voxel_from_file)
        status = svx_image_spacing(*image, selection->spacing);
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
    if (status == SVX_OK) status = svx_image_check(image, selection);
    if (status == SVX_OK) input->scan = cli_scan_domain(image, *selection);
    input->read_seconds = cli_now() - began;
    if (status == SVX_OK)
        status = cli_input_select(session, image, selection, &voxels, &input->read_seconds);
    svx_image_close(image);
    cli_ok(session, status);
    return voxels;
}
