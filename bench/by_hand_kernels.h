/* The same seven points as one would write them without the framework: six indices a voxel. */
#ifndef SVX_BENCH_BY_HAND_KERNELS_H
#define SVX_BENCH_BY_HAND_KERNELS_H

#include <sparvox/detail/links.h>

#include "kernels/backend/launch/launch.h"

SVX_MAP(list_neighbours, svx_links_view links; uint32_t * beside;)
{
    SVX_UNROLL for (int face = 0; face < 6; face++) a.beside[(size_t)face * a.links.rows + i] =
        svx_follow(&a.links, (uint32_t)i, svx_lattice_step(6 - face));
}

#define BY_HAND(name, type)                                                                        \
    SVX_MAP(name, size_t n; const uint32_t *beside; const type *u; type rate; type * next;)        \
    {                                                                                              \
        type here = a.u[i], around = 0;                                                            \
        SVX_UNROLL for (size_t up = 0; up < 2; up++) around += a.u[a.beside[up * a.n + i]] +       \
                                                               a.u[a.beside[(2 + up) * a.n + i]] + \
                                                               a.u[a.beside[(4 + up) * a.n + i]];  \
        a.next[i] = here + a.rate * (around - 6 * here);                                           \
    }
BY_HAND(doubles_by_hand, double)
BY_HAND(floats_by_hand, float)

#endif
