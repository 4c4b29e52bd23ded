/* The area of smooth wall that a face between a pore and a solid stands for. docs/methods.md has
 * the rule. Windows that show the sample's outside have no planes if there is none. */
#ifndef SVX_KERNELS_PHYSICS_WALLS_KERNELS_H
#define SVX_KERNELS_PHYSICS_WALLS_KERNELS_H

#include <math.h>

#include "kernels/backend/launch/launch.h"
#include "kernels/physics/steps_shared.h"
#include "kernels/physics/unlike_shared.h"
#include "kernels/solvers/network/boundary_shared.h"

/* The voxels on both sides of those steps that look along (dy, dx). */
SVX_FN svx_plane svx_beside_steps(const svx_section *s, int dy, int dx)
{
    svx_plane steps = svx_steps_towards(s, dy, dx);
    return svx_either(steps, svx_seen_at(steps, -dy, -dx));
}

/* Per plane of a window: the places within one voxel, along y and x, of one that has a step. */
SVX_MAP(mark_steps, const svx_plane *pore, *outside; svx_plane * near_steps;)
{
    size_t z = i % SVX_WINDOW_EDGE;
    if (z < SVX_WINDOW_MARGIN - 2 || z >= SVX_WINDOW_EDGE - SVX_WINDOW_MARGIN + 2) return;
    svx_section s[3];
    SVX_UNROLL for (size_t k = 0; k < 3; k++) s[k] = svx_section_at(a.pore, a.outside, i + k - 1);
    svx_plane marks = {{0}};
    SVX_UNROLL for (int side = -1; side <= 1; side += 2)
    {
        marks = svx_either(marks, svx_steps_across_z(s[1], s[1 + side]));
        marks = svx_either(marks, svx_steps_across_z(s[1 + side], s[1]));
        marks = svx_either(marks, svx_beside_steps(s, side, 0));
        marks = svx_either(marks, svx_beside_steps(s, 0, side));
    }
    a.near_steps[i] = svx_grown_to_square(marks);
}

SVX_FN bool svx_is_near_step(const svx_plane *near_steps, int y, int x)
{
    return (svx_plane_bits(near_steps - 1, y, x) | svx_plane_bits(near_steps, y, x) |
            svx_plane_bits(near_steps + 1, y, x)) &
           1;
}

/* A voxel and its 26 neighbours, blurred by [1, 2, 1] along each axis: a byte of up to 64 for each,
 * by z and y, and then x. */
typedef struct svx_blurred {
    uint32_t rows[3][3];
} svx_blurred;

SVX_FN svx_blurred svx_blur_about(const svx_plane *plane, int y, int x)
{
    uint32_t in_plane[5][3];
    SVX_UNROLL for (int k = 0; k < 5; k++)
    {
        uint32_t in_row[5];
        SVX_UNROLL for (int j = 0; j < 5; j++)
        {
            /* The first product gives each of five bits a byte, and the second blurs those. */
            uint64_t bits = svx_plane_bits(plane + k - 2, y + j - 2, x - 2) & 31;
            in_row[j] = (uint32_t)((bits * 0x10204081 & SVX_FIRST_COLUMN) * 0x010201 >> 16);
        }
        SVX_UNROLL for (int j = 0; j < 3; j++)
        {
            in_plane[k][j] = in_row[j] + 2 * in_row[j + 1] + in_row[j + 2];
        }
    }
    svx_blurred blurred;
    SVX_UNROLL for (int k = 0; k < 9; k++)
    {
        int z = k / 3, j = k % 3;
        blurred.rows[z][j] = in_plane[z][j] + 2 * in_plane[z + 1][j] + in_plane[z + 2][j];
    }
    return blurred;
}

/* The value that lies `ahead` steps in direction `dir`, and `aside` steps up the axis `other`. */
SVX_FN int svx_blurred_at(const svx_blurred *blurred, int dir, int ahead, int other, int aside)
{
    int z = 1 + ahead * svx_step_along(dir, 0) + aside * (other == 0);
    int y = 1 + ahead * svx_step_along(dir, 1) + aside * (other == 1);
    int x = 1 + ahead * svx_step_along(dir, 2) + aside * (other == 2);
    return (int)(blurred->rows[z][y] >> 8 * x & 255);
}

/* The weight of that place in four times the slope along `other`, at the face towards `dir`. */
SVX_FN int svx_slope_weight(int dir, int ahead, int other, int aside)
{
    return other != dir / 2 ? aside : aside == 0 ? 8 * ahead - 4 : 0;
}

/* A staircase is |n|_1 / |n|_2 times as large as the plane of normal n that it follows. At the rim
 * of a sample, n is the slope of the pore's share of what is not `outside`. Elsewhere that is NULL.
 */
SVX_FN double svx_face_weight(const svx_blurred *pore, const svx_blurred *outside, int dir,
                              const double *per_edge)
{
    double sum = 0, squares = 0;
    SVX_UNROLL for (int axis = 0; axis < 3; axis++)
    {
        int slope = 0;
        double slope_at_rim = 0;
        SVX_UNROLL for (int k = 0; k < 6; k++)
        {
            int ahead = k / 3, aside = k % 3 - 1,
                weight = svx_slope_weight(dir, ahead, axis, aside);
            if (weight == 0) continue;
            int term = weight * svx_blurred_at(pore, dir, ahead, axis, aside);
            slope += term;
            if (outside)
                slope_at_rim +=
                    64.0 * term / (64 - svx_blurred_at(outside, dir, ahead, axis, aside));
        }
        /* Where there is no slope at all, the normal is taken to favour no axis. */
        double part = (fabs(outside ? slope_at_rim : (double)slope) + 4e-10) * per_edge[axis];
        sum += part;
        squares += part * part;
    }
    return sqrt(squares) / sum;
}

/* For each direction, the `pores` of a block's word `z` whose face there is a wall. */
SVX_FN void svx_find_wall_faces(svx_windows_view windows, const svx_plane *outside, size_t window,
                                size_t plane, int z, uint64_t pores, uint64_t *faces)
{
    svx_plane solid = svx_section_at(windows.planes, outside, plane).solid;
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        int axis = dir / 2, lead = svx_window_lead(windows, window, axis);
        svx_plane beside =
            axis == 0 ? svx_section_at(windows.planes, outside, dir ? plane + 1 : plane - 1).solid
                      : svx_seen_at(solid, svx_step_along(dir, 1), svx_step_along(dir, 2));
        /* Of a refined voxel, only the parts on that side. */
        uint64_t outermost = windows.refine == 1 ? UINT64_MAX : 0;
        for (int layer = 0; layer < SVX_BLOCK_EDGE && windows.refine > 1; layer++)
            if ((lead + layer + dir % 2) % windows.refine == 0)
                outermost |= svx_layer_of_block(z, axis, layer);
        faces[dir] = pores & outermost & svx_window_word(windows, window, &beside);
    }
}

/* Per word: counts its voxels' faces across each axis, within the box, that have an unlike voxel or
 * none beyond. */
SVX_TOTAL(count_wall_faces, svx_blocks_view blocks; svx_numbering_view voxels; const uint8_t *phase;
          const double *diffusivity;)
{
    svx_sums counts = {{0}};
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        uint64_t inner = ~svx_on_face(a.blocks, i, dir);
        counts.of[dir / 2] += svx_popcount(
            svx_unlike_beside(a.blocks, a.voxels, a.phase, a.diffusivity, i, inner, dir));
    }
    return counts;
}

/* A pore voxel with wall faces. Few have any, so a list of them keeps a GPU's threads busy. */
typedef struct svx_wall_voxel {
    uint32_t word; /* counted from the first window's */
    uint8_t bit, faces;
} svx_wall_voxel;

/* Per word of the windows' blocks. Without a `list` it counts in `offsets`. */
SVX_MAP(list_wall_voxels, svx_windows_view windows; const svx_plane *outside; const uint64_t *pores;
        uint32_t * offsets; svx_wall_voxel * list;)
{
    uint64_t pores = a.pores[a.windows.first * SVX_BLOCK_WORDS + i];
    uint64_t faces[SVX_DIRECTIONS] = {0}, rest = 0;
    if (pores)
        svx_find_wall_faces(a.windows, a.outside, i / SVX_BLOCK_WORDS,
                            svx_plane_of_word(a.windows, i), (int)(i % SVX_BLOCK_WORDS), pores,
                            faces);
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++) rest |= faces[dir];
    if (!a.list) {
        a.offsets[i] = (uint32_t)svx_popcount(rest);
        return;
    }
    for (uint32_t next = a.offsets[i]; rest; rest &= rest - 1) {
        svx_wall_voxel voxel = {(uint32_t)i, (uint8_t)svx_lowest_bit(rest), 0};
        SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
        {
            voxel.faces |= (uint8_t)((faces[dir] >> voxel.bit & 1) << dir);
        }
        a.list[next++] = voxel;
    }
}

/* Per wall voxel: sums the weights of its wall faces across each axis, and writes them to those of
 * the `weights` that are given, by direction. Without `near_steps`, each is 1. */
SVX_TOTAL(weigh_walls, svx_windows_view windows; const svx_plane *outside, *near_steps;
          const svx_wall_voxel *list; svx_numbering_view voxels; double per_edge[3];
          double *weights[SVX_DIRECTIONS];)
{
    svx_wall_voxel voxel = a.list[i];
    size_t window = voxel.word / SVX_BLOCK_WORDS, plane = svx_plane_of_word(a.windows, voxel.word);
    size_t word = a.windows.first * SVX_BLOCK_WORDS + voxel.word;
    int y = svx_window_place(a.windows, svx_window_lead(a.windows, window, 1), voxel.bit / 8);
    int x = svx_window_place(a.windows, svx_window_lead(a.windows, window, 2), voxel.bit % 8);
    svx_blurred pore = svx_blur_about(a.windows.planes + plane, y, x), outside = {{{0}}};
    if (a.outside) outside = svx_blur_about(a.outside + plane, y, x);
    bool is_near = a.near_steps && svx_is_near_step(a.near_steps + plane, y, x);
    svx_sums sums = {{0}};
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        if (!(voxel.faces >> dir & 1)) continue;
        bool is_rough =
            is_near || (a.near_steps &&
                        svx_is_near_step(a.near_steps + plane + svx_step_along(dir, 0),
                                         y + svx_step_along(dir, 1), x + svx_step_along(dir, 2)));
        double weight = !is_rough   ? 1
                        : a.outside ? svx_face_weight(&pore, &outside, dir, a.per_edge)
                                    : svx_face_weight(&pore, NULL, dir, a.per_edge);
        sums.of[dir / 2] += weight;
        if (a.weights[dir]) a.weights[dir][svx_number_of(a.voxels, word, voxel.bit)] = weight;
    }
    return sums;
}

#endif
