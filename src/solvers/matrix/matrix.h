/* The inside of a distributed matrix. */
#ifndef SVX_SOLVERS_MATRIX_MATRIX_H
#define SVX_SOLVERS_MATRIX_MATRIX_H

#include <sparvox/local_matrix.h>
#include <sparvox/matrix.h>

#include "kernels/solvers/matrix/table_shared.h"
#include "mpi/exchange.h"

SVX_BEGIN_DECLS

struct svx_matrix {
    svx_arena memory;
    svx_range rows;
    svx_exchange halo; /* of the columns */
    int64_t nonzeros;
    bool symmetric; /* known to be, to the last bit */

    /* The entries in this rank's own columns, and those in its ghosts. The second part has only the
     * `border` rows that need it. */
    svx_local_matrix *own, *ghost;
    size_t border;
    uint32_t *border_rows;
    double *ghost_x, *border_y;
};

/* A way to make a matrix starts from an empty one, sets its rows, halo, parts and border, and then
 * ends in the collective svx_matrix_finish, which takes NULL too if `status` is a failure. */
svx_status svx_matrix_start(svx_context *ctx, svx_matrix **out);
svx_status svx_matrix_finish(svx_context *ctx, svx_status status, svx_matrix *matrix,
                             svx_matrix **out);

svx_status svx_matrix_table_create(svx_arena *arena, size_t rows, size_t width,
                                   svx_matrix_table *out);
/* A square matrix on the items of `halo`, from a table in back-end memory. Collective. */
svx_status svx_matrix_from_table(const svx_exchange *halo, svx_matrix_table table,
                                 svx_matrix **out);

/* Triplets in host memory. */
typedef struct svx_triplets {
    size_t count;
    svx_triplet *items;
} svx_triplets;

/* Equal shares of `total` items, as svx_number_globally would give them. NULL as from the arena. */
int64_t *svx_equal_shares(svx_arena *arena, int64_t total);
/* Sends each triplet to the owner of its row, keeping their order. Collective. What arrives is in
 * `arena`, or on a lone rank is `given` itself. */
svx_status svx_triplets_deliver(svx_arena *arena, const int64_t *firsts, svx_triplets given,
                                svx_triplets *arrived);
/* By row, then column, then value. */
void svx_triplets_sort(svx_triplets triplets);
/* This rank's entries, sorted. */
svx_status svx_matrix_list(svx_arena *arena, const svx_matrix *matrix, svx_triplets *out);

SVX_END_DECLS
#endif
