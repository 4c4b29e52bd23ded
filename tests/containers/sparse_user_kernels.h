/* Kernels that use a sparse vector as its users' would, on either back end. */
#ifndef SVX_TESTS_SPARSE_USER_KERNELS_H
#define SVX_TESTS_SPARSE_USER_KERNELS_H

#include <sparvox/sparse_vector_view.h>

#include "kernels/backend/launch/launch.h"

typedef struct test_change {
    uint64_t key;
    double value;
    uint64_t sequence;
    size_t block;
    bool is_removal;
} test_change;

/* Gives the value to the first `fields` fields, each a double, and leaves the others alone. */
SVX_MAP(test_queue_changes, svx_sparse_queue queue; const test_change *changes; size_t fields;)
{
    test_change change = a.changes[i];
    if (change.is_removal) {
        svx_sparse_remove_in(&a.queue, change.block, change.key);
        return;
    }
    size_t slot = svx_sparse_insert_in(&a.queue, change.block, change.key, change.sequence);
    for (size_t f = 0; f < a.fields; f++)
        *(double *)svx_sparse_record(&a.queue, f, slot) = change.value;
}

/* Reads key i, and adds 1 to its record where there is one. */
SVX_MAP(test_read_and_bump, svx_sparse_view view; double *read;)
{
    a.read[i] = *(const double *)svx_sparse_get(&a.view, 0, i);
    double *record = (double *)svx_sparse_edit(&a.view, 0, svx_sparse_find(&a.view, i));
    if (record) *record += 1;
}

#endif
