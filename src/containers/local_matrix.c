#include <sparvox/local_matrix.h>

#include "core/types.h"
#include "kernels/containers/segments/entries_kernels.h"
#include "kernels/containers/segments/strips.h"
#include "kernels/containers/sort/sort.h"
#include "src/containers/offsets.h"

static svx_status check_shape(svx_context *ctx, svx_local_shape shape)
{
    SVX_REQUIRE(ctx, shape.type == SVX_F32 || shape.type == SVX_F64,
                "a matrix holds SVX_F32 or SVX_F64");
    if (shape.rows <= UINT32_MAX && shape.columns <= UINT32_MAX) return SVX_OK;
    return svx_fail(ctx, SVX_ERR_LIMIT, "32-bit indices cannot number a matrix of %zu by %zu",
                    shape.rows, shape.columns);
}

static svx_status check_indices(svx_context *ctx, size_t count, const uint32_t *indices,
                                size_t limit, bool padded, const char *what)
{
    SVX_REQUIRE(ctx, count == 0 || indices, "the %ss of %zu entries are NULL", what, count);
    SVX_SCRATCH(scratch, ctx);
    uint32_t *report = SVX_NEW_ZEROS(&scratch, uint32_t, 2), found[2];
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, find_stray_index, count, indices, limit, padded, report, report + 1);
    SVX_TRY(svx_copy(ctx, found, report, sizeof found));
    SVX_REQUIRE(ctx, !found[0], "an entry lies in %s %u of a matrix with %zu %ss", what, found[1],
                limit, what);
    return SVX_OK;
}

/* Leaves the slots unset, and on failure a half-built matrix or NULL. */
static svx_status reserve(svx_context *ctx, svx_local_shape shape, const uint32_t *lengths,
                          svx_local_matrix **out)
{
    SVX_SCRATCH(memory, ctx);
    svx_local_matrix *matrix = *out = SVX_NEW_HOST(&memory, svx_local_matrix, 1);
    SVX_TRY(memory.status);
    *matrix =
        (svx_local_matrix){svx_arena_keep(&memory), .width = shape.columns, .type = shape.type};
    SVX_TRY(svx_segments_create(ctx, shape.rows, lengths, shape.layout, &matrix->segments));
    size_t slots = matrix->segments->slots;
    matrix->columns = SVX_NEW(&matrix->memory, uint32_t, slots);
    matrix->values =
        svx_arena_take(&matrix->memory, SVX_MEMORY_BACKEND, slots, svx_type_bytes(shape.type));
    return matrix->memory.status;
}

/* Ends the making of `*matrix`. On failure it destroys that and leaves NULL. */
static svx_status hand_over(svx_status status, svx_local_matrix **matrix)
{
    if (status == SVX_OK) return SVX_OK;
    svx_local_matrix_destroy(*matrix);
    *matrix = NULL;
    return status;
}

svx_status svx_local_matrix_create(svx_context *ctx, svx_local_shape shape, const uint32_t *lengths,
                                   svx_local_matrix **out)
{
    *out = NULL;
    SVX_TRY(check_shape(ctx, shape));
    SVX_TRY(hand_over(reserve(ctx, shape, lengths, out), out));
    size_t slots = (*out)->segments->slots;
    svx_fill(ctx, (*out)->columns, 0xff, slots * sizeof(uint32_t));
    svx_fill(ctx, (*out)->values, 0, slots * svx_type_bytes(shape.type));
    return hand_over(svx_synchronize(ctx), out);
}

svx_status svx_local_matrix_from_csr(svx_context *ctx, svx_local_shape shape, size_t entries,
                                     const uint64_t *offsets, const uint32_t *columns,
                                     const void *values, svx_local_matrix **out)
{
    *out = NULL;
    SVX_TRY(check_shape(ctx, shape));
    SVX_REQUIRE(ctx, offsets && (entries == 0 || values), "the offsets or the values are NULL");
    SVX_SCRATCH(scratch, ctx);
    uint32_t *lengths = SVX_NEW(&scratch, uint32_t, shape.rows);
    uint32_t *disorder = SVX_NEW_ZEROS(&scratch, uint32_t, 1), found = 0;
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, lengths_of_offsets, shape.rows + 1, offsets, shape.rows, entries, lengths,
               disorder);
    SVX_TRY(svx_copy(ctx, &found, disorder, sizeof found));
    SVX_REQUIRE(ctx, !found, "the row offsets do not rise from 0 to the %zu entries", entries);
    SVX_TRY(check_indices(ctx, entries, columns, shape.columns, false, "column"));

    SVX_TRY(hand_over(reserve(ctx, shape, lengths, out), out));
    svx_local_matrix *matrix = *out;
    const uint32_t no_column = SVX_NO_COLUMN;
    const uint64_t zero = 0; /* in either precision */
    svx_status status =
        svx_segments_pack(matrix->segments, SVX_U32, offsets, columns, &no_column, matrix->columns);
    if (status == SVX_OK)
        status =
            svx_segments_pack(matrix->segments, shape.type, offsets, values, &zero, matrix->values);
    if (status == SVX_OK) status = SVX_TWIN(ctx, svx_product)->prepare(matrix);
    return hand_over(status, out);
}

svx_status svx_local_matrix_from_triplets(svx_context *ctx, svx_local_shape shape, size_t count,
                                          const uint32_t *rows, const uint32_t *columns,
                                          const void *values, svx_local_matrix **out)
{
    *out = NULL;
    SVX_TRY(check_shape(ctx, shape));
    if (count > UINT32_MAX)
        return svx_fail(ctx, SVX_ERR_LIMIT, "32-bit indices cannot number %zu triplets", count);
    SVX_REQUIRE(ctx, count == 0 || values, "the values of %zu entries are NULL", count);
    SVX_TRY(check_indices(ctx, count, rows, shape.rows, false, "row"));
    SVX_TRY(check_indices(ctx, count, columns, shape.columns, false, "column"));

    SVX_SCRATCH(scratch, ctx);
    svx_pairs sorted = svx_pairs_take(&scratch, count);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, key_triplets, count, rows, columns, sorted.keys, sorted.items);
    SVX_TRY(svx_sort_pairs(&scratch, count, &sorted));

    size_t entries = 0;
    uint32_t *entry_of = SVX_NEW(&scratch, uint32_t, count + 1);
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, mark_first_triplets, count, sorted.keys, entry_of);
    SVX_TRY(svx_counts_to_offsets(ctx, count, entry_of, &entries));

    uint64_t *offsets = SVX_NEW(&scratch, uint64_t, shape.rows + 1);
    uint32_t *merged_columns = SVX_NEW(&scratch, uint32_t, entries);
    void *merged_values =
        svx_arena_take(&scratch, SVX_MEMORY_BACKEND, entries, svx_type_bytes(shape.type));
    SVX_TRY(scratch.status);
    SVX_LAUNCH(ctx, merge_triplets, count, count, sorted.keys, sorted.items, entry_of,
               shape.type == SVX_F32, values, merged_columns, merged_values);
    SVX_LAUNCH(ctx, offsets_of_triplets, shape.rows + 1, count, sorted.keys, entry_of, offsets);
    svx_pairs_drop(&scratch, sorted);
    svx_arena_drop(&scratch, entry_of);
    return svx_local_matrix_from_csr(ctx, shape, entries, offsets, merged_columns, merged_values,
                                     out);
}

void svx_local_matrix_destroy(svx_local_matrix *matrix)
{
    if (!matrix) return;
    svx_segments_destroy(matrix->segments);
    svx_arena_release(&matrix->memory);
}

svx_status svx_local_matrix_multiply(const svx_local_matrix *matrix, const void *x, void *y)
{
    svx_context *ctx = matrix->memory.ctx;
    size_t rows = matrix->segments->view.rows, bytes = svx_type_bytes(matrix->type);
    SVX_REQUIRE(ctx, !matrix->editing, "the matrix cannot multiply before its edit has ended");
    if (rows == 0) return SVX_OK;
    SVX_REQUIRE(ctx, y && (matrix->width == 0 || x), "a vector of the product is NULL");
    uintptr_t in = (uintptr_t)x, out = (uintptr_t)y;
    SVX_REQUIRE(ctx, in + matrix->width * bytes <= out || out + rows * bytes <= in,
                "the vectors of the product overlap");
    if (matrix->width == 0)
        svx_fill(ctx, y, 0, rows * bytes);
    else
        SVX_TWIN(ctx, svx_product)->multiply(matrix, x, y);
    return SVX_OK;
}

svx_local_matrix_view svx_local_matrix_get_view(svx_local_matrix *matrix)
{
    return (svx_local_matrix_view){matrix->segments->view, matrix->segments->slots, matrix->columns,
                                   matrix->values};
}

uint32_t *svx_local_matrix_edit_begin(svx_local_matrix *matrix)
{
    matrix->editing = true;
    return matrix->columns;
}

svx_status svx_local_matrix_edit_end(svx_local_matrix *matrix)
{
    svx_context *ctx = matrix->memory.ctx;
    SVX_REQUIRE(ctx, matrix->editing, "no edit of the matrix has begun");
    SVX_TRY(check_indices(ctx, matrix->segments->slots, matrix->columns, matrix->width, true,
                          "column"));
    SVX_TRY(SVX_TWIN(ctx, svx_product)->prepare(matrix));
    matrix->editing = false;
    return SVX_OK;
}
