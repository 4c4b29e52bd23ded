/* The rows of a user's stencil on a grid. */
#ifndef SVX_KERNELS_SOLVERS_MATRIX_STENCIL_TERMS_KERNELS_H
#define SVX_KERNELS_SOLVERS_MATRIX_STENCIL_TERMS_KERNELS_H

#include <sparvox/detail/links.h>

#include "kernels/grid/field/value_shared.h"
#include "kernels/solvers/matrix/table_shared.h"

typedef struct svx_term_view {
    int step;
    bool reflects;
    double weight;
    svx_type type;
    const void *factor; /* may be NULL */
} svx_term_view;

SVX_MAP(tabulate_terms, svx_links_view links; size_t count; const svx_term_view *terms;
        svx_matrix_table table;)
{
    uint32_t row = (uint32_t)i;
    svx_table_start_row(a.table, row);
    for (size_t k = 0; k < a.count; k++) {
        svx_term_view term = a.terms[k];
        uint32_t column = term.step ? svx_follow(&a.links, row, term.step) : row;
        if (column == a.links.absent && !term.reflects) continue;
        double factor = term.factor ? svx_value_load(term.type, term.factor, row) : 1;
        svx_table_add(a.table, row, column == a.links.absent ? row : column, term.weight * factor);
    }
}

#endif
