/* The values of a field or of a solver's vector as doubles, which hold each type of theirs exactly.
 */
#ifndef SVX_KERNELS_BACKEND_VALUE_SHARED_H
#define SVX_KERNELS_BACKEND_VALUE_SHARED_H

#include "core/types.h"

SVX_FN double svx_value_load(svx_type type, const void *values, size_t at)
{
    if (type == SVX_F64) return ((const double *)values)[at];
    if (type == SVX_F32) return ((const float *)values)[at];
    return type == SVX_I32 ? ((const int32_t *)values)[at] : ((const uint8_t *)values)[at];
}

SVX_FN void svx_value_store(svx_type type, void *values, size_t at, double value)
{
    if (type == SVX_F64) ((double *)values)[at] = value;
    if (type == SVX_F32) ((float *)values)[at] = (float)value;
    if (type == SVX_I32) ((int32_t *)values)[at] = (int32_t)value;
    if (type == SVX_U8) ((uint8_t *)values)[at] = (uint8_t)value;
}

/* The part of an array that begins with item `first`. */
SVX_FN void *svx_values_from(svx_type type, const void *values, size_t first)
{
    return (char *)values + first * svx_type_bytes(type);
}

#endif
