/* What the library knows of each svx_type. */
#ifndef SVX_CORE_TYPES_H
#define SVX_CORE_TYPES_H

#include <sparvox/detail/portable.h>
#include <sparvox/types.h>

/* 0 if `type` is not one. */
SVX_FN size_t svx_type_bytes(svx_type type)
{
    if (type == SVX_I64 || type == SVX_U64 || type == SVX_F64) return 8;
    if (type == SVX_I32 || type == SVX_U32 || type == SVX_F32) return 4;
    return type == SVX_U8;
}

#endif
