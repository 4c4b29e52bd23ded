/* A network's voxels in cells of 2 x 2 x 2. Cell 64 b + 16 z + 4 y + x lies in block b, and its
 * voxel (z, y, x) is corner 4 z + 2 y + x. A set of corners is a byte. */
#ifndef SVX_KERNELS_SOLVERS_MULTIGRID_CELLS_SHARED_H
#define SVX_KERNELS_SOLVERS_MULTIGRID_CELLS_SHARED_H

#include "kernels/backend/launch/choose.h"
#include "kernels/solvers/network/network_shared.h"

enum { SVX_BLOCK_CELLS = 64, SVX_CORNERS = 8, SVX_RED_CORNERS = 0x69 };

typedef struct svx_colour_cells {
    svx_numbering_view voxels;
    size_t rows; /* this and the next three are as in svx_colour */
    const uint8_t *material;
    const double *stored, *shift;
    float *strongest; /* each voxel's largest conductance, unless the network is uniform */
    uint32_t *parent; /* each voxel's aggregate; only on several ranks, for the ghosts */
} svx_colour_cells;

typedef struct svx_cells {
    svx_blocks_view blocks;
    svx_colour_cells red, black;
    svx_form form;
    svx_conductances conductances;
    unsigned dirichlet_faces;
    float even_shift;
    float theta;

    uint8_t *present;     /* each cell's corners, for ghosts and the empty block too */
    size_t owned;         /* cells */
    uint32_t *first;      /* each owned cell's first aggregate */
    uint64_t *aggregates; /* 256 times the cell, plus the aggregate's corners */
    uint32_t first_row;   /* of the first aggregate, on the coarse level */
} svx_cells;

/* A member of the corner's colour. Choosing between the whole structures would copy them. */
#define SVX_OF_COLOUR(cells, corner, member)                                                       \
    (SVX_RED_CORNERS >> (corner)&1 ? (cells).red.member : (cells).black.member)

SVX_FN size_t svx_corner_word(size_t cell, int corner)
{
    return cell / 16 * 2 + (size_t)(corner >> 2);
}

SVX_FN int svx_corner_bit(size_t cell, int corner)
{
    return (int)((cell & 12) * 4 + (cell & 3) * 2) + (corner & 2) * 4 + (corner & 1);
}

/* The cell's corners among the bits of the two words that it lies in. */
SVX_FN unsigned svx_corners_in(size_t cell, uint64_t lower, uint64_t upper)
{
    lower >>= svx_corner_bit(cell, 0);
    upper >>= svx_corner_bit(cell, 0);
    unsigned bits = (unsigned)((lower & 0x303) | (upper & 0x303) << 4);
    return (bits | bits >> 6) & 0xff;
}

/* The voxel's number among those of its colour. */
SVX_FN uint32_t svx_corner_row(svx_cells cells, size_t cell, int corner)
{
    svx_numbering_view voxels = {SVX_OF_COLOUR(cells, corner, voxels.masks),
                                 SVX_OF_COLOUR(cells, corner, voxels.offsets)};
    return svx_number_of(voxels, svx_corner_word(cell, corner), svx_corner_bit(cell, corner));
}

/* From the voxel `row` at `corner`, in direction `dir`, to the voxel `theirs` of the other colour,
 * or for SVX_NONE to a Dirichlet face. The network is not uniform. */
SVX_FN float svx_corner_conductance(svx_cells cells, int corner, uint32_t row, int dir,
                                    uint32_t theirs)
{
    if (cells.form == SVX_STORED) {
        size_t rows = SVX_OF_COLOUR(cells, corner, rows);
        return (float)SVX_OF_COLOUR(cells, corner, stored)[(size_t)dir * rows + row];
    }
    uint32_t column = SVX_TO_DIRICHLET;
    if (theirs != SVX_NONE)
        column = SVX_TO_MATERIAL + SVX_OF_COLOUR(cells, corner ^ 1, material)[theirs];
    return (float)svx_conductance(cells.conductances, SVX_OF_COLOUR(cells, corner, material)[row],
                                  column, dir);
}

/* The bit in which corners differ along `axis`. */
SVX_FN int svx_corner_step(int axis)
{
    return 4 >> axis;
}

/* The direction along `axis` that leads from `corner` out of its cell, or further in. */
SVX_FN int svx_corner_direction(int corner, int axis, bool outward)
{
    return 2 * axis + (((corner & svx_corner_step(axis)) != 0) == outward);
}

SVX_FN unsigned svx_corners_facing(int dir)
{
    unsigned low = dir >= SVX_DOWN_X ? 0x55 : dir >= SVX_DOWN_Y ? 0x33 : 0x0f;
    return dir % 2 ? low ^ 0xff : low;
}

SVX_FN unsigned svx_mirror_corners(unsigned corners, int axis)
{
    unsigned low = svx_corners_facing(2 * axis);
    return (corners & low) << svx_corner_step(axis) | (corners >> svx_corner_step(axis) & low);
}

SVX_FN size_t svx_cell_beside(svx_blocks_view blocks, size_t cell, int dir)
{
    size_t step = (size_t)16 >> dir / 2 * 2, block = cell / SVX_BLOCK_CELLS;
    size_t last = (size_t)svx_seam(blocks, block, dir) / 2 * step, at = cell & 3 * step;
    size_t twin =
        (size_t)blocks.neighbours[block * SVX_DIRECTIONS + (size_t)dir] * SVX_BLOCK_CELLS +
        cell % SVX_BLOCK_CELLS;
    return dir % 2 ? svx_choose(at == last, twin - last, cell + step)
                   : svx_choose(at == 0, twin + last, cell - step);
}

#endif
