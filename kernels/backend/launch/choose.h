/* Branch-free selection, for unpredictable conditions. A compiler may make a branch of ?:. */
#ifndef SVX_KERNELS_BACKEND_LAUNCH_CHOOSE_H
#define SVX_KERNELS_BACKEND_LAUNCH_CHOOSE_H

#include <sparvox/detail/bits.h>

SVX_FN uint64_t svx_only_if(bool condition, uint64_t value)
{
    return value & (0 - (uint64_t)condition);
}

SVX_FN double svx_double_only_if(bool condition, double value)
{
    return svx_double_of(svx_only_if(condition, svx_bits_of(value)));
}

SVX_FN uint64_t svx_choose(bool condition, uint64_t one, uint64_t other)
{
    return other ^ svx_only_if(condition, one ^ other);
}

#endif
