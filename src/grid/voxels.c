#include "src/grid/voxels.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "src/grid/grid.h"

size_t svx_planes_for(size_t phases)
{
    size_t bits = 0;
    while ((size_t)1 << bits < phases) bits++;
    return 1 + bits;
}

svx_status svx_domain_check(svx_context *ctx, const svx_domain *domain)
{
    const double *spacing = domain->spacing;
    bool has_spacing = spacing[0] != 0 || spacing[1] != 0 || spacing[2] != 0;
    for (int axis = 0; axis < 3; axis++) {
        int64_t edge = domain->shape[axis];
        char name = "zyx"[axis];
        SVX_REQUIRE(ctx, edge >= 0 && edge <= SVX_MAX_EDGE,
                    "the shape along %c must be from 0 to %d, not %" PRId64, name, SVX_MAX_EDGE,
                    edge);
        SVX_REQUIRE(ctx, edge > 0 || !domain->periodic[axis], "the periodic axis %c needs a shape",
                    name);
        SVX_REQUIRE(ctx, !has_spacing || (spacing[axis] > 0 && isnormal(spacing[axis])),
                    "a voxel's edge along %c must be positive and finite, not %g", name,
                    spacing[axis]);
    }
    return SVX_OK;
}

svx_status svx_domain_agree(svx_context *ctx, const svx_domain *domain)
{
    SVX_REQUIRE(ctx, domain, "the domain is NULL");
    SVX_TRY(svx_domain_check(ctx, domain));
    uint64_t hash = XXH3_64bits(domain->shape, sizeof domain->shape);
    hash = XXH3_64bits_withSeed(domain->periodic, sizeof domain->periodic, hash);
    hash =
        XXH3_64bits_withSeed(domain->spacing, sizeof domain->spacing, hash + domain->is_unitless);
    return svx_require_same(ctx, (int64_t)hash, "the ranks differ in the grid's domain");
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
    *voxels = (svx_voxels){
        svx_arena_keep(&memory), *domain, .phases = phases, planes, blocks, keys, records};
    *out = voxels;
    return SVX_OK;
}

void svx_voxels_shape(const svx_voxels *voxels, int64_t shape[3])
{
    memcpy(shape, voxels->domain.shape, sizeof voxels->domain.shape);
}

void svx_voxels_destroy(svx_voxels *voxels)
{
    if (voxels) svx_arena_release(&voxels->memory);
}
