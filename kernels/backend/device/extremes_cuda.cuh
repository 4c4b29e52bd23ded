/* SVX_MIN and SVX_MAX as function objects. They skip NaN. */
#ifndef SVX_KERNELS_BACKEND_DEVICE_EXTREMES_CUDA_CUH
#define SVX_KERNELS_BACKEND_DEVICE_EXTREMES_CUDA_CUH

namespace svx::detail
{

struct minimum {
    template <class T>
    __device__ T operator()(T a, T b) const
    {
        return min(a, b);
    }
};

struct maximum {
    template <class T>
    __device__ T operator()(T a, T b) const
    {
        return max(a, b);
    }
};

} // namespace svx::detail

#endif
