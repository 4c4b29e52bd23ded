/* Kernels that report what a voxel sees. */
#include <sparvox/kernel.h>

SVX_KERNEL(locate, SVX_SELF, SVX_OUT_AS(int32_t, index), SVX_PARAMS(int32_t height, width))
{
    svx_point at = svx_where(v);
    svx_put(v, a.index, (at.z * a.height + at.y) * a.width + at.x);
}

#define PEEK(name, reach)                                                                          \
    SVX_KERNEL(name, reach, SVX_PARAMS(int dx, dy, dz), SVX_IN_AS(int32_t, index),                 \
               SVX_OUT_AS(int32_t, seen), SVX_OUT_AS(uint8_t, has))                                \
    {                                                                                              \
        svx_put(v, a.seen, svx_at(v, a.index, a.dz, a.dy, a.dx));                                  \
        svx_put(v, a.has, (uint8_t)svx_has(v, a.dz, a.dy, a.dx));                                  \
    }
PEEK(peek_self, SVX_SELF)
PEEK(peek_star, SVX_STAR)
PEEK(peek_box, SVX_BOX)

SVX_KERNEL(mix, SVX_BOX, SVX_IN(u, w), SVX_IN_AS(float, f), SVX_IN_AS(uint8_t, kind), SVX_OUT(next),
           SVX_PARAMS(char unused; double rate))
{
    double sum = 0;
    SVX_UNROLL for (int k = 0; k < 27; k++) sum +=
        (k + 1) * a.rate * svx_at(v, a.u, k / 9 - 1, k / 3 % 3 - 1, k % 3 - 1);
    svx_put(v, a.next,
            sum + svx_at(v, a.w, 0, 1, 0) * svx_at(v, a.f, 0, 0, -1) + svx_at(v, a.kind, 1, 0, 0));
}

SVX_KERNEL(shift, SVX_STAR, SVX_IN(u), SVX_OUT(next, spare))
{
    svx_put(v, a.next, svx_at(v, a.u, -1, 0, 0));
    svx_sum(v, 1);
}

/* From an index on, some voxels ask for the neighbour that their index picks, and some to go. */
SVX_KERNEL(churn, SVX_SELF, SVX_IN_AS(int32_t, index), SVX_PARAMS(int32_t from, reach))
{
    int32_t index = svx_at(v, a.index, 0, 0, 0), k = index % 27;
    if (index >= a.from && index % 2 == 0)
        svx_insert(v, k / 9 - 1, k / 3 % 3 - 1, (k % 3 - 1) * a.reach);
    if (index >= a.from && index % 5 < 2) svx_remove(v);
    svx_sum(v, 1);
}
