/* A network's conductances, in its units, for kernels that run over fields. */
#ifndef SVX_KERNELS_SOLVERS_NETWORK_BOUNDARY_SHARED_H
#define SVX_KERNELS_SOLVERS_NETWORK_BOUNDARY_SHARED_H

#include "kernels/grid/word_shared.h"

/* A voxel's marks are a byte. Bit d says that it lies against the box's Dirichlet face d. */
enum { SVX_LEFT_OUT = 1 << SVX_DIRECTIONS /* it is no unknown of the network */ };

/* A link's gain is a byte g, which multiplies its conductance by 1 + g SVX_GAIN_UNIT. */
enum { SVX_GAIN_OF_ONE = 90 };
#define SVX_GAIN_UNIT (1.0 / SVX_GAIN_OF_ONE)

typedef struct svx_boundary {
    double along[3];              /* as in svx_units */
    double value[SVX_DIRECTIONS]; /* on the Dirichlet faces */
} svx_boundary;

/* svx_at for the neighbour in direction `dir`. */
#define SVX_BESIDE(v, field, dir)                                                                  \
    svx_at(v, field, svx_step_along(dir, 0), svx_step_along(dir, 1), svx_step_along(dir, 2))

/* The gain of the link in direction `dir`, from a field of those up its axis. */
#define SVX_GAIN_TOWARDS(v, field, dir)                                                            \
    ((dir) % 2 ? svx_at(v, field, 0, 0, 0) : SVX_BESIDE(v, field, dir))

SVX_FN int svx_step_along(int dir, int axis)
{
    return dir / 2 == axis ? 2 * (dir % 2) - 1 : 0;
}

/* Between voxels of these conductivities. It has the same bits from both sides. */
SVX_FN double svx_face_conductance(svx_boundary boundary, int dir, double here, double there)
{
    return 2 * boundary.along[dir / 2] * (here * there) / (here + there);
}

/* 0 unless the voxel lies against the Dirichlet face `dir`. */
SVX_FN double svx_dirichlet_conductance(svx_boundary boundary, int dir, double here, unsigned marks)
{
    return marks >> dir & 1 ? 2 * boundary.along[dir / 2] * here : 0;
}

#endif
