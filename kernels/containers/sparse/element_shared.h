/* Elements whose type is known only at run time, carried as the low bits of a 64-bit word. */
#ifndef SVX_KERNELS_CONTAINERS_SPARSE_ELEMENT_SHARED_H
#define SVX_KERNELS_CONTAINERS_SPARSE_ELEMENT_SHARED_H

#include <math.h>
#include <string.h>

#include <sparvox/detail/bits.h>

#include "core/types.h"
#include "kernels/backend/device/bits_shared.h"

/* How a column's records are made up. `lanes` items of a kernel share the elements of one: on the
 * GPU one each, so that a warp reads adjacent words; on the CPU one item takes them all. */
typedef struct svx_record_format {
    svx_type type;
    svx_operator op;
    uint32_t width, lanes;
} svx_record_format;

/* The record that a kernel's item `i` works on, and the first of its elements. */
typedef struct svx_record_share {
    size_t record, element;
} svx_record_share;

SVX_FN svx_record_share svx_share_of(svx_record_format format, size_t i)
{
    size_t record = format.lanes == 1 ? i : i / format.lanes;
    svx_record_share share = {record, i - record * format.lanes};
    return share;
}

SVX_FN uint64_t svx_element_load(svx_record_format format, const void *column, size_t record,
                                 size_t element)
{
    return svx_bits_load(svx_type_bytes(format.type), column, record * format.width + element);
}

SVX_FN void svx_element_store(svx_record_format format, void *column, size_t record, size_t element,
                              uint64_t bits)
{
    svx_bits_store(svx_type_bytes(format.type), column, record * format.width + element, bits);
}

SVX_FN float svx_element_as_float(uint64_t bits)
{
    uint32_t low = (uint32_t)bits;
    float value;
    memcpy(&value, &low, sizeof value);
    return value;
}

SVX_FN bool svx_element_less(svx_type type, uint64_t a, uint64_t b)
{
    if (type == SVX_F64) return svx_double_of(a) < svx_double_of(b);
    if (type == SVX_F32) return svx_element_as_float(a) < svx_element_as_float(b);
    if (type == SVX_I64) return (int64_t)a < (int64_t)b;
    return type == SVX_I32 ? (int32_t)a < (int32_t)b : a < b;
}

SVX_FN bool svx_element_is_nan(svx_type type, uint64_t bits)
{
    if (type == SVX_F64) return isnan(svx_double_of(bits));
    return type == SVX_F32 && isnan(svx_element_as_float(bits));
}

/* Integers wrap round when they are stored. */
SVX_FN uint64_t svx_element_sum(svx_type type, uint64_t a, uint64_t b)
{
    if (type == SVX_F64) return svx_bits_of(svx_double_of(a) + svx_double_of(b));
    if (type == SVX_F32) {
        float sum = svx_element_as_float(a) + svx_element_as_float(b);
        uint32_t bits;
        memcpy(&bits, &sum, sizeof sum);
        return bits;
    }
    return a + b;
}

SVX_FN uint64_t svx_element_combine(svx_record_format format, uint64_t earlier, uint64_t later)
{
    switch (format.op) {
    case SVX_SUM:
        return svx_element_sum(format.type, earlier, later);
    case SVX_MIN:
        if (svx_element_is_nan(format.type, earlier)) return later;
        return svx_element_less(format.type, later, earlier) ? later : earlier;
    case SVX_MAX:
        if (svx_element_is_nan(format.type, earlier)) return later;
        return svx_element_less(format.type, earlier, later) ? later : earlier;
    case SVX_OR:
        return earlier | later;
    case SVX_KEEP_FIRST:
        return earlier;
    default:
        return later;
    }
}

#endif
