#include "src/grid/scan_warnings.h"

void svx_warnings_add(svx_warnings *warnings, const char *text)
{
    for (size_t i = 0; i < warnings->count; i++)
        if (warnings->text[i] == text) return;
    warnings->text[warnings->count++] = text;
}

void svx_warn_of_edges(svx_warnings *warnings, svx_edges_source edges)
{
    if (edges == SVX_EDGES_FROM_FILE)
        svx_warnings_add(warnings, "the file's calibration gives the voxels unequal edges, so its "
                                   "proportions are used; to change that, give `spacing`");
    if (edges == SVX_EDGES_IN_DOUBT)
        svx_warnings_add(warnings,
                         "the file's calibration gives two unequal edges but not the third, "
                         "so the voxels are taken as cubes; give `spacing`");
}

void svx_warn_of_plug(svx_warnings *warnings, const svx_thumbnail *thumbnail)
{
    if (svx_looks_like_plug(thumbnail))
        svx_warnings_add(
            warnings, "the image looks like a round core plug, yet all of the box counts as the "
                      "sample, which would make every result wrong; if it is one, give `cylinder` "
                      "or `outside`");
}
