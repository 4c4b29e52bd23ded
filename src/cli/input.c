#include "src/cli/input.h"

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

svx_voxels *cli_input_read(cli_input *input)
{
    cli_session *session = input->session;
    double began = cli_now(), started_before = session->start_seconds;
    svx_image *image = NULL;
    svx_voxels *voxels = NULL;
    svx_selection *selection = &input->selection;
    bool ok = cli_ok(session, cli_input_open(input, input->path, &image, selection)) &&
              cli_ok(session, svx_image_check(image, selection)) && cli_start_backend(session) &&
              cli_ok(session, svx_image_select(image, selection, &voxels));
    svx_image_close(image);
    if (!ok) return NULL;
    svx_voxels_shape(voxels, input->shape);
    input->read_seconds = cli_now() - began - (session->start_seconds - started_before);
    cli_announce_backend(session);
    return voxels;
}
