#include "src/grid/voxels.h"

#include <string.h>

#include "src/grid/grid.h"

size_t svx_planes_for(size_t phases)
{
    size_t bits = 0;
    while ((size_t)1 << bits < phases) bits++;
    return 1 + bits;
}

svx_status svx_voxels_reserve(svx_context *ctx, const svx_domain *domain, size_t phases,
                              size_t blocks, svx_voxels **out)
{
    *out = NULL;
    SVX_TRY(svx_domain_check(ctx, domain));
    SVX_SCRATCH(memory, ctx);
    size_t planes = svx_planes_for(phases);
    svx_voxels *voxels = SVX_NEW_HOST(&memory, svx_voxels, 1);
    uint64_t *keys = SVX_NEW(&memory, uint64_t, blocks);
    uint64_t *records = SVX_NEW(&memory, uint64_t, blocks * planes * SVX_BLOCK_WORDS);
    SVX_TRY(memory.status);
    *voxels = (svx_voxels){svx_arena_keep(&memory), *domain, .phases = phases, planes, blocks, keys,
                           .records = records};
    *out = voxels;
    return SVX_OK;
}

void svx_voxels_shape(const svx_voxels *voxels, int64_t shape[3])
{
    memcpy(shape, voxels->domain.shape, sizeof voxels->domain.shape);
}

void svx_voxels_destroy(svx_voxels *voxels)
{
    if (!voxels) return;
    if (voxels->outside) svx_arena_release(&voxels->outside->memory);
    svx_arena_release(&voxels->memory);
}
