/* SVX_MIN and SVX_MAX for the CPU. They skip a NaN on the right; an identity starts on the left. */
#ifndef SVX_KERNELS_BACKEND_DEVICE_EXTREMES_CPU_H
#define SVX_KERNELS_BACKEND_DEVICE_EXTREMES_CPU_H

#include <math.h>
#include <stdint.h>

#define SVX_LESSER(a, b) ((b) < (a) ? (b) : (a))
#define SVX_GREATER(a, b) ((b) > (a) ? (b) : (a))

/* Calls DEFINE(name, type, lowest, highest) for each type that they take. */
#define SVX_FOR_ORDERED_TYPES(DEFINE)                                                              \
    DEFINE(i32, int32_t, INT32_MIN, INT32_MAX)                                                     \
    DEFINE(u32, uint32_t, 0, UINT32_MAX)                                                           \
    DEFINE(i64, int64_t, INT64_MIN, INT64_MAX)                                                     \
    DEFINE(u64, uint64_t, 0, UINT64_MAX)                                                           \
    DEFINE(f32, float, -INFINITY, INFINITY)                                                        \
    DEFINE(f64, double, -INFINITY, INFINITY)

#endif
