/* Making a sparse vector and reading it. */
#include "src/containers/sparse_vector.h"

#include "kernels/containers/sparse/access_kernels.h"

svx_sparse_table svx_sparse_table_take(const svx_sparse_vector *vector, svx_arena *arena,
                                       size_t columns, size_t rows)
{
    svx_sparse_table table = {0};
    for (size_t c = 0; c < columns; c++) {
        table.bytes[c] =
            vector->formats[c].width * (uint32_t)svx_type_bytes(vector->formats[c].type);
        table.column[c] = svx_arena_take(arena, SVX_MEMORY_BACKEND, rows, table.bytes[c]);
    }
    return table;
}

void svx_sparse_queue_reset(svx_sparse_vector *vector)
{
    svx_arena_release(&vector->list_memory);
    svx_arena_release(&vector->slot_memory);
    vector->inserts = (svx_change_list){.columns = vector->columns};
    vector->removals = (svx_change_list){.columns = 1};
    vector->queue = (svx_sparse_queue){0};
}

static svx_status choose_format(svx_context *ctx, size_t number, svx_sparse_field field,
                                svx_record_format *out)
{
    SVX_REQUIRE(ctx, svx_type_bytes(field.type) > 0 && (unsigned)field.op <= SVX_KEEP_LAST,
                "field %zu has an unknown type or operator", number);
    SVX_REQUIRE(ctx, field.op != SVX_OR || (field.type != SVX_F32 && field.type != SVX_F64),
                "field %zu: SVX_OR needs an integer type", number);
    SVX_REQUIRE(ctx, field.width > 0, "field %zu has a width of 0; a scalar has 1", number);
    if (field.width > SVX_SPARSE_MAX_WIDTH)
        return svx_fail(ctx, SVX_ERR_LIMIT, "field %zu has a width of %zu; the limit is %d", number,
                        field.width, SVX_SPARSE_MAX_WIDTH);
    uint32_t width = (uint32_t)field.width, lanes = ctx->backend == SVX_BACKEND_CUDA ? width : 1;
    *out = (svx_record_format){field.type, field.op, width, lanes};
    return SVX_OK;
}

svx_status svx_sparse_vector_create(svx_context *ctx, size_t field_count,
                                    const svx_sparse_field *fields, svx_sparse_vector **out)
{
    *out = NULL;
    SVX_REQUIRE(ctx, fields || field_count == 0, "the sparse vector's fields are NULL");
    if (field_count > SVX_SPARSE_MAX_FIELDS)
        return svx_fail(ctx, SVX_ERR_LIMIT, "a sparse vector takes at most %d fields, not %zu",
                        SVX_SPARSE_MAX_FIELDS, field_count);
    SVX_SCRATCH(memory, ctx);
    SVX_SCRATCH(stored_memory, ctx);
    svx_sparse_vector *vector = SVX_NEW_HOST(&memory, svx_sparse_vector, 1);
    SVX_TRY(memory.status);
    vector->columns = 1 + field_count;
    vector->formats[0] = (svx_record_format){SVX_U64, SVX_KEEP_FIRST, 1, 1};
    for (size_t f = 0; f < field_count; f++)
        SVX_TRY(choose_format(ctx, f, fields[f], &vector->formats[1 + f]));

    svx_sparse_table background = svx_sparse_table_take(vector, &stored_memory, vector->columns, 1);
    SVX_TRY(stored_memory.status);
    for (size_t c = 0; c < vector->columns; c++)
        if (c > 0 && fields[c - 1].background)
            SVX_TRY(
                svx_copy(ctx, background.column[c], fields[c - 1].background, background.bytes[c]));
        else
            svx_fill(ctx, background.column[c], 0, background.bytes[c]);

    vector->stored = (svx_sparse_view){0, background};
    vector->memory = svx_arena_keep(&memory);
    vector->stored_memory = svx_arena_keep(&stored_memory);
    vector->list_memory = vector->slot_memory = svx_arena_on(ctx);
    svx_sparse_queue_reset(vector);
    *out = vector;
    return SVX_OK;
}

void svx_sparse_vector_destroy(svx_sparse_vector *vector)
{
    if (!vector) return;
    svx_sparse_queue_reset(vector);
    svx_arena_release(&vector->stored_memory);
    svx_arena_release(&vector->memory);
}

size_t svx_sparse_vector_size(const svx_sparse_vector *vector)
{
    return vector->stored.size;
}

const uint64_t *svx_sparse_vector_keys(const svx_sparse_vector *vector)
{
    return vector->stored.table.column[0];
}

void *svx_sparse_vector_field(const svx_sparse_vector *vector, size_t field)
{
    return field < vector->columns - 1 ? vector->stored.table.column[1 + field] : NULL;
}

svx_sparse_view svx_sparse_vector_get_view(const svx_sparse_vector *vector)
{
    return vector->stored;
}

svx_status svx_sparse_vector_find(const svx_sparse_vector *vector, size_t n, const uint64_t *keys,
                                  size_t *positions)
{
    svx_context *ctx = vector->memory.ctx;
    SVX_REQUIRE(ctx, n == 0 || (keys && positions), "the keys or their positions are NULL");
    SVX_LAUNCH(ctx, find_positions, n, vector->stored, keys, positions);
    return SVX_OK;
}
