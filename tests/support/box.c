#include "support/box.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

box box_empty(int64_t depth, int64_t height, int64_t width, size_t phases)
{
    size_t volume = (size_t)(depth * height * width);
    return (box){{depth, height, width}, {false}, volume, phases, test_host(volume), {0}};
}

box box_noise(box empty, double fill, uint64_t seed)
{
    for (size_t v = 0; v < empty.volume; v++)
        if (test_uniform(&seed) < fill)
            empty.label[v] = (uint8_t)(1 + test_random(&seed) % empty.phases);
    return empty;
}

box box_balls(box into, uint8_t label, int count, double radius, uint64_t seed)
{
    for (int ball = 0; ball < count; ball++) {
        double centre[3];
        int64_t from[3], to[3];
        for (int axis = 0; axis < 3; axis++) {
            centre[axis] = test_uniform(&seed) * (double)into.shape[axis] - 0.5;
            from[axis] = (int64_t)fmax(0, centre[axis] - radius);
            to[axis] = (int64_t)fmin((double)into.shape[axis], centre[axis] + radius + 1);
        }
        for (int64_t z = from[0]; z < to[0]; z++)
            for (int64_t y = from[1]; y < to[1]; y++)
                for (int64_t x = from[2]; x < to[2]; x++)
                    if (hypot((double)z - centre[0],
                              hypot((double)y - centre[1], (double)x - centre[2])) < radius)
                        into.label[box_index(into, z, y, x)] = label;
    }
    return into;
}

box box_wrapped(box b, unsigned axes)
{
    for (int axis = 0; axis < 3; axis++) b.periodic[axis] = axes >> axis & 1;
    return b;
}

box box_mirrored(box source, int64_t copies)
{
    const int64_t *shape = source.shape;
    box big = box_empty(copies * shape[0], copies * shape[1], copies * shape[2], source.phases);
    for (size_t v = 0; v < big.volume; v++) {
        int64_t at[3];
        for (int axis = 0; axis < 3; axis++) {
            at[axis] = box_coordinate(big, v, axis) % (2 * shape[axis]);
            if (at[axis] >= shape[axis]) at[axis] = 2 * shape[axis] - 1 - at[axis];
        }
        big.label[v] = source.label[box_index(source, at[0], at[1], at[2])];
    }
    return big;
}

size_t box_index(box b, int64_t z, int64_t y, int64_t x)
{
    return (size_t)((z * b.shape[1] + y) * b.shape[2] + x);
}

static size_t stride(box b, int axis)
{
    return box_index(b, axis == 0, axis == 1, axis == 2);
}

int64_t box_coordinate(box b, size_t voxel, int axis)
{
    return (int64_t)(voxel / stride(b, axis)) % b.shape[axis];
}

size_t box_beside(box b, size_t voxel, int dir)
{
    int axis = dir / 2;
    int64_t from = box_coordinate(b, voxel, axis), to = from + (dir % 2 ? 1 : -1);
    if (b.periodic[axis]) to = (to + b.shape[axis]) % b.shape[axis];
    if (to < 0 || to >= b.shape[axis]) return SIZE_MAX;
    return voxel - (size_t)from * stride(b, axis) + (size_t)to * stride(b, axis);
}

size_t box_step(box b, size_t voxel, int dz, int dy, int dx)
{
    const int steps[] = {dz, dy, dx};
    for (int axis = 0; axis < 3; axis++)
        if (steps[axis] != 0 && voxel != SIZE_MAX)
            voxel = box_beside(b, voxel, 2 * axis + (steps[axis] > 0));
    return voxel;
}

size_t *box_components(box b)
{
    size_t *component = test_host(b.volume * sizeof *component);
    size_t *stack = test_host(b.volume * sizeof *stack), pending = 0;
    for (size_t v = 0; v < b.volume; v++) component[v] = SIZE_MAX;
    for (size_t first = 0; first < b.volume; first++) {
        if (b.label[first] && component[first] == SIZE_MAX)
            component[first] = stack[pending++] = first;
        while (pending > 0) {
            size_t v = stack[--pending];
            for (int dir = 0; dir < 6; dir++) {
                size_t next = box_beside(b, v, dir);
                if (next == SIZE_MAX || !b.label[next] || component[next] != SIZE_MAX) continue;
                component[next] = first;
                stack[pending++] = next;
            }
        }
    }
    return component;
}

unsigned *box_faces(box b, const size_t *component)
{
    unsigned *faces = test_host(b.volume * sizeof *faces);
    for (size_t v = 0; v < b.volume; v++)
        for (int dir = 0; dir < 6; dir++)
            if (b.label[v] && box_beside(b, v, dir) == SIZE_MAX) faces[component[v]] |= 1U << dir;
    return faces;
}

svx_status box_try_grid(svx_context *ctx, box b, svx_grid **out)
{
    size_t slice = stride(b, SVX_Z), ranks = (size_t)svx_context_ranks(ctx);
    uint8_t *ours = calloc(b.volume + 1, 1);
    assert_non_null(ours);
    for (size_t z = (size_t)svx_context_rank(ctx); z < (size_t)b.shape[0]; z += ranks)
        memcpy(ours + z * slice, b.label + z * slice, slice);
    svx_domain domain = {.shape = {b.shape[0], b.shape[1], b.shape[2]},
                         .periodic = {b.periodic[0], b.periodic[1], b.periodic[2]},
                         .spacing = {b.spacing[0], b.spacing[1], b.spacing[2]}};
    svx_box whole = {.end = {b.shape[0], b.shape[1], b.shape[2]}};
    svx_status status = svx_grid_from_array(ctx, &domain, whole, b.phases, ours, out);
    free(ours);
    return status;
}

svx_grid *box_grid(svx_context *ctx, box b)
{
    svx_grid *grid = NULL;
    assert_ok(ctx, box_try_grid(ctx, b, &grid));
    return grid;
}
