#ifndef SVX_KERNELS_OUTSIDE_KERNELS_H
#define SVX_KERNELS_OUTSIDE_KERNELS_H

#include <sparvox/detail/atomic.h>

#include "kernels/backend/launch/launch.h"
#include "kernels/grid/word_shared.h"

/* Per layer of a block: adds its voxels to those of the box's layer across `axis`. */
SVX_MAP(count_in_layers, const uint64_t *keys, *masks; int axis; uint64_t * layers;)
{
    size_t block = i / SVX_BLOCK_EDGE;
    int within = (int)(i % SVX_BLOCK_EDGE);
    uint32_t voxels = 0;
    for (int z = 0; z < SVX_BLOCK_WORDS; z++)
        voxels += svx_popcount(a.masks[block * SVX_BLOCK_WORDS + (size_t)z] &
                               svx_layer_of_block(z, a.axis, within));
    if (voxels)
        svx_atomic_add_64(&a.layers[svx_block_origin(a.keys[block], a.axis) + within], voxels);
}

#endif
