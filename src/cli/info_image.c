/* What sparvox info says of an image, as text or as JSON. */
#include <inttypes.h>
#include <stdio.h>

#include "src/cli/info.h"
#include "src/cli/json.h"

void cli_info_image(const cli_input *input, const char *preview)
{
    cli_session *session = input->session;
    svx_image *image = NULL;
    svx_selection selection;
    svx_status status = cli_input_open(input, session->ctx, input->path, &image, &selection);
    if (status == SVX_OK && preview) status = svx_image_write_preview(image, &selection, preview);
    if (cli_ok(session, status) && cli_prints(session)) {
        const int64_t *shape = svx_image_describe(image)->shape;
        if (session->json)
            cli_json_print(session, json_pack("{so so}", "input", cli_json_text(input->path),
                                              "shape", cli_json_shape(shape)));
        else
            printf("%s: %" PRId64 " x %" PRId64 " x %" PRId64 " voxels (z, y, x)\n", input->path,
                   shape[0], shape[1], shape[2]);
    }
    svx_image_close(image);
}
