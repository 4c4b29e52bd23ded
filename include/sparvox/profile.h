/* sparvox/profile.h: how a sample and a field in it vary along an axis. */
#ifndef SVX_PROFILE_H
#define SVX_PROFILE_H

/** One layer of voxels across the axis. */
typedef struct svx_layer {
    double volume_fraction, percolating_fraction;
    double mean; /**< Of the field, over the layer's percolating voxels; NaN if it has none. */
} svx_layer;

#endif
