#include <sparvox/kernel.h>

SVX_KERNEL(tally, SVX_SELF, SVX_IN(u), SVX_PARAMS(int last))
{
    double here = svx_at(v, a.u, 0, 0, 0);
    svx_sum(v, here);
    svx_sum_in(v, 1, 1);
    if (here > 0) svx_sum_in(v, a.last, here);
    if (here > 0) svx_sum_in(v, a.last, -2 * here);
    svx_min(v, here);
    svx_max(v, here);
}
