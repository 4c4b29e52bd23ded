/* The inside of a sparse vector. */
#ifndef SVX_CONTAINERS_SPARSE_VECTOR_H
#define SVX_CONTAINERS_SPARSE_VECTOR_H

#include <sparvox/sparse_vector.h>

#include "core/context.h"
#include "kernels/containers/sparse/element_shared.h"

/* Twice this still fits the 32-bit offsets of a flush. */
enum { SVX_SPARSE_MAX_CHANGES = INT32_MAX };

/* Queued changes of one kind, in the order in which they count. */
typedef struct svx_change_list {
    size_t columns, count, capacity;
    svx_sparse_table table;
} svx_change_list;

struct svx_sparse_vector {
    svx_arena memory;
    size_t columns;
    svx_record_format formats[1 + SVX_SPARSE_MAX_FIELDS];

    svx_arena stored_memory;
    svx_sparse_view stored; /* with one more row, the background */

    svx_arena list_memory;
    svx_change_list inserts, removals;

    svx_arena slot_memory;
    svx_sparse_queue queue; /* all zero unless one is open */
};

/* Takes `rows` rows of the vector's first `columns` columns. */
svx_sparse_table svx_sparse_table_take(const svx_sparse_vector *vector, svx_arena *arena,
                                       size_t columns, size_t rows);

/* Appends what kernels have queued to the two lists. */
svx_status svx_sparse_queue_collect(svx_sparse_vector *vector);
void svx_sparse_queue_reset(svx_sparse_vector *vector);

#endif
