#include <limits>

#include "kernels/backend/device/extremes_cuda.cuh"
#include "kernels/containers/segments/strips_cuda.cuh"

using namespace svx::detail;

namespace
{

template <class T>
struct stored_value {
    const T *values;
    __device__ T operator()(size_t slot) const { return __ldcs(values + slot); }
};

template <class T, class Combine>
void reduce_with(const svx_segments *segments, T identity, Combine combine, const void *values,
                 void *out)
{
    stored_value<T> term = {static_cast<const T *>(values)};
    reduce_strips(segments, plain_job<T, Combine, stored_value<T>>{identity, combine, term}, out);
}

/* Signed sums wrap around as unsigned ones do, so they are taken as `Sum`. */
template <class T, class Sum = T>
void reduce_as(const svx_segments *segments, svx_operator op, const void *values, void *out)
{
    using limits = std::numeric_limits<T>;
    constexpr T highest = limits::has_infinity ? limits::infinity() : limits::max();
    constexpr T lowest = limits::has_infinity ? T(0) - highest : limits::min();
    if (op == SVX_SUM) reduce_with(segments, Sum(0), svx_strip_sum{}, values, out);
    if (op == SVX_MIN) reduce_with(segments, highest, minimum{}, values, out);
    if (op == SVX_MAX) reduce_with(segments, lowest, maximum{}, values, out);
}

} // namespace

void svx_reduce_segments_cuda(const svx_segments *segments, svx_operator op, svx_type type,
                              const void *values, void *out)
{
    if (type == SVX_I32) reduce_as<int32_t, uint32_t>(segments, op, values, out);
    if (type == SVX_U32) reduce_as<uint32_t>(segments, op, values, out);
    if (type == SVX_I64) reduce_as<int64_t, uint64_t>(segments, op, values, out);
    if (type == SVX_U64) reduce_as<uint64_t>(segments, op, values, out);
    if (type == SVX_F32) reduce_as<float>(segments, op, values, out);
    if (type == SVX_F64) reduce_as<double>(segments, op, values, out);
}
