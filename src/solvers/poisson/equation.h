/* Poisson's equation as a network. Fixed voxels and faces are eliminated: the conductances to them
 * join the diagonal shift, and their values join the source. */
#ifndef SVX_SOLVERS_POISSON_EQUATION_H
#define SVX_SOLVERS_POISSON_EQUATION_H

#include "src/solvers/inputs.h"
#include "src/solvers/network/null_space.h"

/* What the network was made from. Start with all zeros. */
typedef struct svx_equation {
    svx_arena memory, null_space_memory;
    svx_grid *grid;
    svx_units units;
    svx_field *conductivity, *b; /* in those units */
    svx_marking marking;
    svx_null_space null_space;
    double least_conductance;
} svx_equation;

/* Checks the problem, and connects `system`, which does not borrow the equation. Collective. */
svx_status svx_equation_connect(svx_equation *equation, svx_grid *grid,
                                const svx_poisson_problem *problem, svx_system *system);
void svx_equation_release(svx_equation *equation); /* also after a failure */

/* Loads the equation's `term`, b or f, in the network's units. Gives its range in the user's. */
svx_status svx_equation_load_term(const svx_equation *equation, svx_quantity term, const char *what,
                                  svx_field *to, double *least, double *most);

#endif
