/* From one coarse level to the next. An aggregate is a component of a cell's strong connections. */
#ifndef SVX_KERNELS_SOLVERS_MULTIGRID_COARSEN_KERNELS_H
#define SVX_KERNELS_SOLVERS_MULTIGRID_COARSEN_KERNELS_H

#include "kernels/backend/launch/launch.h"
#include "kernels/grid/union_shared.h"
#include "kernels/solvers/multigrid/graph_shared.h"

/* The aggregates while they are being found. */
typedef struct svx_sets {
    uint32_t *set;     /* union-find */
    uint32_t *partner; /* whose set it joins if left alone; SVX_NONE if it gets no aggregate */
    float *strongest;  /* each row's largest weight; NULL if all count as strong */
} svx_sets;

/* Makes the cells twice as wide, and every row a set of its own.
 *
 * A diagonally dominant row is left to the smoother, and gets no aggregate. A row that joins none
 * in its cell goes to its strongest neighbour, if that connection is a quarter of its diagonal.
 * Otherwise the fragments that cell borders cut off would outnumber all other coarse rows. */
SVX_MAP(widen_cells, svx_csr fine; size_t rows; bool drop_dominant, drop_all; svx_sets sets;)
{
    float strongest = 0, total = 0, shift = a.fine.shift[i];
    uint32_t partner = (uint32_t)i;
    for (size_t k = a.fine.start[i], end = k + a.fine.length[i]; k < end; k++) {
        total += a.fine.weight[k];
        partner = a.fine.weight[k] > strongest ? a.fine.column[k] : partner;
        strongest = a.fine.weight[k] > strongest ? a.fine.weight[k] : strongest;
    }
    if (partner >= a.rows || 4 * strongest < total + shift) partner = (uint32_t)i;
    a.fine.cell[i] >>= 3;
    a.sets.set[i] = (uint32_t)i;
    a.sets.partner[i] =
        total == 0 || a.drop_all || (a.drop_dominant && svx_shift_dominates(shift, total))
            ? SVX_NONE
            : partner;
    if (a.sets.strongest) a.sets.strongest[i] = strongest;
}

SVX_MAP(join_rows, svx_csr fine; float theta; svx_sets sets;)
{
    if (svx_atomic_load(&a.sets.partner[i]) == SVX_NONE) return;
    uint64_t cell = a.fine.cell[i];
    const float *strongest = a.sets.strongest;
    for (size_t k = a.fine.start[i], end = k + a.fine.length[i]; k < end; k++) {
        uint32_t other = a.fine.column[k];
        if (other > i || a.fine.cell[other] != cell) continue; /* each pair only once */
        if (svx_atomic_load(&a.sets.partner[other]) == SVX_NONE) continue;
        if (strongest && !svx_is_strong(a.fine.weight[k], a.theta, strongest[i], strongest[other]))
            continue;
        svx_join(a.sets.set, (uint32_t)i, other);
        svx_atomic_store(&a.sets.partner[i], (uint32_t)i);
        svx_atomic_store(&a.sets.partner[other], other);
    }
}

/* The row whose set `row` ends up in. Only a partner that stays put counts, so no chains form. */
SVX_FN uint32_t svx_partner_of(svx_sets sets, size_t row)
{
    uint32_t partner = sets.partner[row];
    if (partner == SVX_NONE) return SVX_NONE;
    uint32_t next = sets.partner[partner];
    return next == partner || (next == row && partner < row) ? partner : (uint32_t)row;
}

SVX_MAP(mark_roots, svx_sets sets; uint32_t * is_root;)
{
    a.is_root[i] = a.sets.set[i] == i && svx_partner_of(a.sets, i) == i;
}

/* Per fine row. Its `index` among its aggregate's members varies between runs. */
SVX_MAP(assign_parents, svx_csr fine, coarse; svx_sets sets; const uint32_t *number;
        uint32_t * parent, *index, *member_counts;)
{
    uint32_t partner = a.parent[i] = svx_partner_of(a.sets, i);
    if (partner == SVX_NONE) return;
    uint32_t root = svx_find_root(a.sets.set, partner), parent = a.parent[i] = a.number[root];
    a.index[i] = svx_atomic_add(&a.member_counts[parent], 1);
    svx_atomic_add(&a.coarse.start[parent], a.fine.length[i]);
    if (root == i) a.coarse.cell[parent] = a.fine.cell[i];
}

SVX_MAP(fill_members, const uint32_t *parent, *index; svx_aggregates aggregates;)
{
    if (a.parent[i] != SVX_NONE)
        a.aggregates.member[a.aggregates.start[a.parent[i]] + a.index[i]] = (uint32_t)i;
}

/* Shell's sort: most lists hold eight rows or fewer, but nothing bounds them. */
SVX_FN void svx_sort_members(uint32_t *member, uint32_t count)
{
    uint32_t gap = 1;
    while (gap < count / 9) gap = 3 * gap + 1;
    for (; gap > 0; gap /= 3) {
        for (uint32_t k = gap; k < count; k++) {
            uint32_t moving = member[k], at = k;
            for (; at >= gap && member[at - gap] > moving; at -= gap) member[at] = member[at - gap];
            if (at != k) member[at] = moving;
        }
    }
}

/* A coarse row being summed. Up to this many entries are found by linear search in a thread's own
 * memory. A longer row becomes a hash table in its CSR storage, which has room for that. */
enum { SVX_LONGEST_SEARCH = 24, SVX_ENTRIES_AT_ONCE = 6 };

typedef struct svx_open_row {
    uint32_t *column;
    float *weight;
    uint32_t capacity, length;
} svx_open_row;

SVX_FN void svx_row_hash(svx_open_row *row, uint32_t column, float weight)
{
    uint32_t k = (uint32_t)((uint64_t)(column * 0x9e3779b1u) * row->capacity >> 32);
    while (row->column[k] != SVX_NONE && row->column[k] != column)
        k = k + 1 < row->capacity ? k + 1 : 0;
    bool fresh = row->column[k] == SVX_NONE;
    row->weight[k] = fresh ? weight : row->weight[k] + weight;
    row->column[k] = column;
    row->length += fresh;
}

/* False if there is no room for a new column. */
SVX_FN bool svx_row_search(svx_open_row *row, uint32_t column, float weight)
{
    uint32_t k = 0;
    while (k < row->length && row->column[k] != column) k++;
    if (k == row->capacity) return false;
    row->weight[k] = k == row->length ? weight : row->weight[k] + weight;
    row->column[k] = column;
    row->length += k == row->length;
    return true;
}

/* Adds the entries of the `members` of coarse row `own` to `row`, and sums their shifts. False if a
 * linear search ran out of room. */
SVX_FN bool svx_sum_entries(svx_csr fine, const uint32_t *parent, uint32_t own,
                            const uint32_t *member, uint32_t members, bool hashed,
                            svx_open_row *row, float *shift)
{
    *shift = 0;
    for (uint32_t m = 0; m < members; m++) {
        *shift += fine.shift[member[m]];
        size_t k = fine.start[member[m]], end = k + fine.length[member[m]];
        for (; k < end; k += SVX_ENTRIES_AT_ONCE) {
            /* Each parent is two dependent loads away, so fetch several at once. */
            uint32_t column[SVX_ENTRIES_AT_ONCE];
            float weight[SVX_ENTRIES_AT_ONCE];
            SVX_UNROLL for (size_t j = 0; j < SVX_ENTRIES_AT_ONCE; j++)
            {
                size_t entry = svx_min_size(k + j, end - 1);
                column[j] = parent[fine.column[entry]];
                weight[j] = fine.weight[entry];
            }
            SVX_UNROLL for (size_t j = 0; j < SVX_ENTRIES_AT_ONCE; j++)
            {
                if (k + j >= end || column[j] == own) continue;
                if (column[j] == SVX_NONE)
                    *shift += weight[j];
                else if (hashed)
                    svx_row_hash(row, column[j], weight[j]);
                else if (!svx_row_search(row, column[j], weight[j]))
                    return false;
            }
        }
    }
    return true;
}

/* Per coarse row: the Galerkin product. Sorting the members makes its rounding reproducible. */
SVX_MAP(merge_rows, svx_csr fine, coarse; svx_aggregates aggregates; const uint32_t *parent;)
{
    uint32_t *member = a.aggregates.member + a.aggregates.start[i];
    uint32_t members = a.aggregates.start[i + 1] - a.aggregates.start[i];
    svx_sort_members(member, members);

    uint32_t start = a.coarse.start[i], columns[SVX_LONGEST_SEARCH];
    float shift, weights[SVX_LONGEST_SEARCH];
    svx_open_row few = {columns, weights, SVX_LONGEST_SEARCH, 0};
    svx_open_row row = {a.coarse.column + start, a.coarse.weight + start,
                        a.coarse.start[i + 1] - start, 0};
    if (svx_sum_entries(a.fine, a.parent, (uint32_t)i, member, members, false, &few, &shift)) {
        for (; row.length < few.length; row.length++) {
            row.column[row.length] = columns[row.length];
            row.weight[row.length] = svx_shortened(weights[row.length]);
        }
    } else {
        for (uint32_t k = 0; k < row.capacity; k++) row.column[k] = SVX_NONE;
        svx_sum_entries(a.fine, a.parent, (uint32_t)i, member, members, true, &row, &shift);
        for (uint32_t from = 0, to = 0; to < row.length; from++) {
            if (row.column[from] == SVX_NONE) continue;
            row.column[to] = row.column[from];
            row.weight[to++] = svx_shortened(row.weight[from]);
        }
    }
    a.coarse.length[i] = row.length;
    a.coarse.shift[i] = shift;
}

SVX_MAP(copy_rows, svx_csr from, to;)
{
    a.to.length[i] = a.from.length[i];
    a.to.shift[i] = a.from.shift[i];
    a.to.cell[i] = a.from.cell[i];
}

/* Per row. Renames each column to its item of `ids`. */
SVX_MAP(copy_entries, svx_csr from; const uint32_t *ids; svx_csr to;)
{
    for (size_t k = 0, from = a.from.start[i], to = a.to.start[i]; k < a.from.length[i]; k++) {
        a.to.column[to + k] = a.ids[a.from.column[from + k]];
        a.to.weight[to + k] = a.from.weight[from + k];
    }
}

#endif
