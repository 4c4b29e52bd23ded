#include "kernels/containers/segments/strips.h"

#include <sparvox/detail/strip.h>

#include "kernels/backend/device/extremes_cpu.h"

typedef struct operands {
    const void *values, *x;
    const uint32_t *columns;
} operands;

typedef void reduction(const svx_context *ctx, svx_segments_view view, operands a, void *out);

/* Rows differ in length, so threads take strips a batch at a time. */
enum { BATCH = 256 };

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */

#define DEFINE_REDUCTION(name, T, identity, combine, term)                                         \
    SVX_DEFINE_STRIP_REDUCE(name##_strip, T, operands, identity, combine, term)                    \
    static void name(const svx_context *ctx, svx_segments_view view, operands a, void *out)        \
    {                                                                                              \
        size_t strips = svx_segments_strips(view);                                                 \
        SVX_PRAGMA(omp parallel for schedule(dynamic, BATCH) firstprivate(view, a)                 \
                       num_threads(ctx->threads) if (strips > BATCH))                              \
        for (size_t strip = 0; strip < strips; strip++)                                            \
            name##_strip(view, strip, a, NULL, (T *)out + (strip << view.strip_shift));            \
    }

#define DEFINE_EXTREMES(name, T, lowest, highest)                                                  \
    SVX_FN T name##_value(operands a, size_t slot, T own)                                          \
    {                                                                                              \
        (void)own;                                                                                 \
        return ((const T *)a.values)[slot];                                                        \
    }                                                                                              \
    DEFINE_REDUCTION(name##_min, T, highest, SVX_LESSER, name##_value)                             \
    DEFINE_REDUCTION(name##_max, T, lowest, SVX_GREATER, name##_value)

/* Padding reads x[0] and drops it, which unlike a branch lets the loop be vectorised. */
#define DEFINE_PRODUCT(name, T)                                                                    \
    SVX_FN T name##_term(operands a, size_t slot, T own)                                           \
    {                                                                                              \
        (void)own;                                                                                 \
        uint32_t column = a.columns[slot], is_entry = column != SVX_NO_COLUMN;                     \
        T product = ((const T *)a.values)[slot] * ((const T *)a.x)[column & -is_entry];            \
        return is_entry ? product : 0;                                                             \
    }                                                                                              \
    DEFINE_REDUCTION(name, T, 0, SVX_PLUS, name##_term)

/* NOLINTEND(bugprone-macro-parentheses) */

SVX_FOR_ORDERED_TYPES(DEFINE_EXTREMES)
DEFINE_REDUCTION(u32_sum, uint32_t, 0, SVX_PLUS, u32_value)
DEFINE_REDUCTION(u64_sum, uint64_t, 0, SVX_PLUS, u64_value)
DEFINE_REDUCTION(f32_sum, float, 0, SVX_PLUS, f32_value)
DEFINE_REDUCTION(f64_sum, double, 0, SVX_PLUS, f64_value)
DEFINE_PRODUCT(f32_product, float)
DEFINE_PRODUCT(f64_product, double)

void svx_reduce_segments_cpu(const svx_segments *segments, svx_operator op, svx_type type,
                             const void *values, void *out)
{
    /* Signed sums wrap around as unsigned ones do. */
    static reduction *const of[][3] = {
        [SVX_I32] = {u32_sum, i32_min, i32_max}, [SVX_U32] = {u32_sum, u32_min, u32_max},
        [SVX_I64] = {u64_sum, i64_min, i64_max}, [SVX_U64] = {u64_sum, u64_min, u64_max},
        [SVX_F32] = {f32_sum, f32_min, f32_max}, [SVX_F64] = {f64_sum, f64_min, f64_max}};
    of[type][op](segments->memory.ctx, segments->view, (operands){.values = values}, out);
}

/* The CPU reads the columns as they are. */
static svx_status prepare(svx_local_matrix *matrix)
{
    (void)matrix;
    return SVX_OK;
}

static void multiply(const svx_local_matrix *matrix, const void *x, void *y)
{
    reduction *product = matrix->type == SVX_F32 ? f32_product : f64_product;
    product(matrix->memory.ctx, matrix->segments->view,
            (operands){matrix->values, x, matrix->columns}, y);
}

const svx_product_ops svx_product_cpu = {prepare, multiply};
