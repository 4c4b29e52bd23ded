/* The walls of a box and their steps, face by face. The pores are the voxels of the label 1. */
#ifndef SVX_TESTS_STEPS_H
#define SVX_TESTS_STEPS_H

#include "support/box.h"

typedef struct place {
    int64_t at[3];
} place;

static inline place moved(place p, int axis, int64_t steps)
{
    p.at[axis] += steps;
    return p;
}

static inline place place_of(box b, size_t v)
{
    return (place){{box_coordinate(b, v, 0), box_coordinate(b, v, 1), box_coordinate(b, v, 2)}};
}

/* Past the box, an axis repeats or is mirrored. */
static inline size_t index_of(box b, place p)
{
    for (int axis = 0; axis < 3; axis++) {
        int64_t *at = &p.at[axis], edge = b.shape[axis];
        while (*at < 0 || *at >= edge)
            *at = b.periodic[axis] ? (*at + edge) % edge : *at < 0 ? -1 - *at : 2 * edge - 1 - *at;
    }
    return box_index(b, p.at[0], p.at[1], p.at[2]);
}

static inline bool is_pore(box b, place p)
{
    return b.label[index_of(b, p)] == 1;
}

/* Of the face below `p`: 1 or -1 for the way that a wall looks, or 0. */
static inline int wall(box b, place p, int axis)
{
    return is_pore(b, p) - is_pore(b, moved(p, axis, -1));
}

static inline bool is_step(box b, place p, int axis)
{
    int way = wall(b, p, axis), one = (axis + 1) % 3, other = (axis + 2) % 3;
    for (int corner = 0; corner < 4 && way; corner++) {
        place q = moved(p, one, corner & 1 ? 1 : -1), r = moved(p, other, corner & 2 ? 1 : -1);
        place s = moved(q, other, corner & 2 ? 1 : -1);
        if (wall(b, q, axis) == way && wall(b, r, axis) == way && wall(b, s, axis) == way)
            return false;
    }
    return way;
}

/* Of the face below `p`: how many of its two sides are pores. */
static inline int pores_at(box b, place p, int axis)
{
    return is_pore(b, p) + is_pore(b, moved(p, axis, -1));
}

/* The `nth` of that face's four neighbours in its plane. */
static inline place face_beside(place p, int axis, int nth)
{
    return moved(p, (axis + 1 + nth / 2) % 3, nth % 2 ? 1 : -1);
}

#endif
