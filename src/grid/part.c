#include "src/grid/part.h"

#include "kernels/grid/part_kernels.h"
#include "src/grid/change/change.h"
#include "src/grid/field/field.h"
#include "src/grid/outside.h"

svx_status svx_grid_part(const svx_grid *grid, const uint64_t *masks, bool keeps_phases,
                         svx_grid **out)
{
    SVX_ON_RETURN(svx_accumulator_release) svx_accumulator *accumulator = NULL;
    svx_block_set blocks;
    SVX_TRY(svx_masks_accumulate(grid, masks, &accumulator));
    SVX_TRY(svx_accumulator_sort(accumulator, &blocks));
    SVX_TRY(svx_grid_build_split(grid->ctx, &grid->domain, blocks, grid->splitters, out));
    svx_grid *part = *out;
    part->scan = grid->scan;
    if (keeps_phases && grid->phases > 1) {
        svx_field *phase = NULL;
        part->phases = grid->phases;
        SVX_TRY(svx_field_create(part, SVX_PHASE_FIELD, SVX_U8, 0, &phase));
        SVX_LAUNCH(grid->ctx, inherit_phases, svx_grid_owned_words(part), part->blocks.keys,
                   grid->blocks.keys, grid->halo.owned, part->voxels.view, grid->voxels.view,
                   grid->phase, svx_field_overwrite(phase));
    }
    return grid->outside ? svx_outside_attach(part, grid->outside->blocks.own) : SVX_OK;
}
