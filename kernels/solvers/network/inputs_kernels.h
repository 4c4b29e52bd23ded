/* Between the fields that users give, of any type, and the doubles that the solvers work on. */
#ifndef SVX_KERNELS_SOLVERS_NETWORK_INPUTS_KERNELS_H
#define SVX_KERNELS_SOLVERS_NETWORK_INPUTS_KERNELS_H

#include <math.h>

#include "kernels/backend/launch/launch.h"
#include "kernels/backend/value_shared.h"
#include "kernels/solvers/network/boundary_shared.h"

SVX_MAP(load_doubles, svx_type type; const void *from; double divisor; double *to;)
{
    a.to[i] = svx_value_load(a.type, a.from, i) / a.divisor;
}

SVX_MAP(store_doubles, const double *from; double for_nan; svx_type type; void *to;)
{
    svx_value_store(a.type, a.to, i, isnan(a.from[i]) ? a.for_nan : a.from[i]);
}

SVX_MAP(look_up_phases, const uint8_t *phase; const double *table; double *to;)
{
    a.to[i] = a.table[a.phase ? a.phase[i] : 0];
}

/* Per word. Leaves out the voxels where `left_out`, if given, is not 0, and writes the others to
 * `masks`. */
SVX_MAP(mark_voxels, svx_blocks_view blocks; svx_numbering_view voxels; unsigned dirichlet_faces;
        const double *left_out; uint8_t * marks; uint64_t * masks;)
{
    uint64_t against[SVX_DIRECTIONS], kept = 0;
    SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
    {
        against[dir] = a.dirichlet_faces >> dir & 1 ? svx_on_face(a.blocks, i, dir) : 0;
    }
    size_t next = a.voxels.offsets[i];
    for (uint64_t rest = a.voxels.masks[i]; rest; rest &= rest - 1, next++) {
        int bit = svx_lowest_bit(rest);
        unsigned marks = 0;
        SVX_UNROLL for (int dir = 0; dir < SVX_DIRECTIONS; dir++)
        {
            marks |= (unsigned)(against[dir] >> bit & 1) << dir;
        }
        bool is_out = a.left_out && a.left_out[next] != 0;
        a.marks[next] = (uint8_t)(is_out ? (unsigned)SVX_LEFT_OUT : marks);
        kept |= (uint64_t)!is_out << bit;
    }
    a.masks[i] = kept;
}

#endif
