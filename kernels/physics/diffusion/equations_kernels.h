/* The equations of steady diffusion as the rows of a matrix. */
#ifndef SVX_KERNELS_PHYSICS_DIFFUSION_EQUATIONS_KERNELS_H
#define SVX_KERNELS_PHYSICS_DIFFUSION_EQUATIONS_KERNELS_H

#include "kernels/grid/word_shared.h"
#include "kernels/solvers/matrix/table_shared.h"
#include "kernels/solvers/network/boundary_shared.h"

typedef struct svx_axis_weights {
    double of[3];
} svx_axis_weights;

/* Runs over the owned words. Without a `phase`, every voxel has the first `diffusivity`. `b` starts
 * as zeros. Any `gains` are all rows' for each direction in turn. */
SVX_MAP(tabulate_diffusion, svx_blocks_view blocks; svx_numbering_view voxels; const uint8_t *phase;
        const double *diffusivity; const uint8_t *gains; svx_axis_weights weights; int axis;
        svx_matrix_table table; double *b;)
{
    for (uint64_t rest = a.voxels.masks[i]; rest; rest &= rest - 1) {
        int bit = svx_lowest_bit(rest);
        uint32_t row = svx_number_of(a.voxels, i, bit);
        double here = a.diffusivity[a.phase ? a.phase[row] : 0];
        svx_table_start_row(a.table, row);
        for (int dir = 0; dir < SVX_DIRECTIONS; dir++) {
            double weight = a.weights.of[dir / 2];
            if (dir / 2 == a.axis && svx_on_face(a.blocks, i, dir) >> bit & 1) {
                svx_table_add(a.table, row, row, 2 * here * weight);
                if (dir % 2 == 0) a.b[row] = 2 * here * weight;
            }
            int seam = svx_seam(a.blocks, i / SVX_BLOCK_WORDS, dir);
            size_t beside = svx_word_beside(a.blocks, i, dir);
            bool across = svx_facing_across(a.voxels.masks[beside], dir, seam) >> bit & 1;
            if (!across && !(svx_facing_within(a.voxels.masks[i], dir) >> bit & 1)) continue;
            uint32_t column =
                svx_number_of(a.voxels, across ? beside : i, svx_bit_beside(bit, dir, seam));
            double conductance =
                2 / (1 / here + 1 / a.diffusivity[a.phase ? a.phase[column] : 0]) * weight;
            if (a.gains)
                conductance *= 1 + a.gains[(size_t)dir * a.table.rows + row] * SVX_GAIN_UNIT;
            if (column == row) continue; /* a period of one voxel */
            svx_table_add(a.table, row, row, conductance);
            svx_table_add(a.table, row, column, -conductance);
        }
    }
}

#endif
