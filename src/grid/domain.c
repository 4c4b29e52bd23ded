/* Checking the space that a grid lives in. */
#include <inttypes.h>
#include <math.h>
#include <xxhash.h>

#include "src/grid/grid.h"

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
