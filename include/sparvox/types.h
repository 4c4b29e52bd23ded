/* sparvox/types.h: the element types, operators and ranges that bulk calls share. */
#ifndef SVX_TYPES_H
#define SVX_TYPES_H

#include <stddef.h>
#include <stdint.h>

typedef enum svx_type { SVX_U8, SVX_I32, SVX_U32, SVX_I64, SVX_U64, SVX_F32, SVX_F64 } svx_type;

/** How two values combine, the earlier one on the left. Each call says which of these it takes. */
typedef enum svx_operator {
    SVX_SUM,
    SVX_MIN,
    SVX_MAX,
    SVX_OR,
    SVX_KEEP_FIRST,
    SVX_KEEP_LAST
} svx_operator;

/** A rank's contiguous part of a sequence. The parts follow one another in rank order. */
typedef struct svx_range {
    int64_t first; /**< Counted from 0. */
    size_t count;  /**< May be 0. */
    int64_t total; /**< Over all ranks. */
} svx_range;

#endif
