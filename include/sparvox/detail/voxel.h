/* The arguments of a kernel's body, and of a compiled kernel. Not part of the API. */
#ifndef SVX_DETAIL_VOXEL_H
#define SVX_DETAIL_VOXEL_H

#include <sparvox/detail/links.h>
#include <sparvox/detail/requests.h>
#include <sparvox/detail/tally.h>
#include <sparvox/grid.h>

/* Goes up with any change in what compiled kernels share with the library. */
enum { SVX_KERNEL_LAYOUT = 1 };

enum {
    SVX_NEEDS_REQUESTS = 1, /* the library makes room for them and runs the kernel again */
    SVX_BAD_OFFSET = 2,
    SVX_BAD_SUM = 4
};

/* An input's values, for the GPU to fetch before they are needed. */
typedef struct svx_stream_hint {
    const char *values; /* NULL for none */
    size_t bytes;
} svx_stream_hint;

enum { SVX_STREAM_HINTS = 5 };

/* One launch: some batches of a rank's rows. */
typedef struct svx_pass {
    svx_links_view links;
    const uint32_t *order; /* their numbers; NULL for 0, 1, 2 and so on */
    uint32_t batches;
    svx_block_requests *requests;
    svx_tally *tallies; /* NULL if nobody asked for totals */
    uint32_t *faults;
    int threads;
    void *stream;
    uint32_t lead; /* in batches: how far ahead to fetch */
    svx_stream_hint hints[SVX_STREAM_HINTS];
} svx_pass;

/* A voxel's part in the totals. */
typedef struct svx_share_in {
    double sum[SVX_TALLY_SUMS], most, most_negated;
} svx_share_in;

/* It lives in registers, and the compiler drops whatever the body does not use. */
typedef struct svx_voxel {
    const svx_pass *pass;
    int reach;
    size_t row; /* wide, so that the compiler sees it cannot wrap */
    uint32_t face[6];
    uint32_t inserts; /* bit 13 + step */
    bool is_removed;
    uint32_t faults;
    svx_share_in totals;
} svx_voxel;

/* The caller fills in `face`. */
SVX_FN svx_voxel svx_voxel_at(const svx_pass *pass, int reach, size_t row)
{
    svx_voxel v = {pass, reach, row, {0}, 0, false, 0, {{0}, -INFINITY, -INFINITY}};
    return v;
}

SVX_FN bool svx_is_step(int dz, int dy, int dx)
{
    return (dz + 1U <= 2) & (dy + 1U <= 2) & (dx + 1U <= 2);
}

SVX_FN size_t svx_neighbour(svx_voxel *v, int dz, int dy, int dx)
{
    int axes = (dz != 0) + (dy != 0) + (dx != 0), step = svx_step_of(dz, dy, dx);
    int most_axes = v->reach == SVX_BOX ? 3 : v->reach == SVX_STAR;
    if (!svx_is_step(dz, dy, dx) || axes > most_axes) {
        v->faults |= SVX_BAD_OFFSET;
        return v->pass->links.absent;
    }
    if (axes > 1) return svx_follow(&v->pass->links, (uint32_t)v->row, step);
    size_t found = v->row;
    SVX_UNROLL for (int face = 0; face < 6; face++)
    {
        found = step == svx_face_step(face) ? v->face[face] : found;
    }
    return found;
}

SVX_FN double svx_larger(double so_far, double value)
{
    return svx_rank_of(value) > svx_rank_of(so_far) ? value : so_far;
}

SVX_FN void svx_file_requests(const svx_voxel *v)
{
    svx_spot spot = svx_spot_of(&v->pass->links, (uint32_t)v->row);
    svx_block_requests *requests = v->pass->requests + spot.word / SVX_BLOCK_WORDS;
    int z = (int)(spot.word % SVX_BLOCK_WORDS), y = spot.bit / 8, x = spot.bit % 8;
    if (v->is_removed) svx_atomic_or_64(&requests->removals[z], UINT64_C(1) << spot.bit);
    for (uint32_t rest = v->inserts; rest; rest &= rest - 1) {
        int place = svx_lowest_bit(rest);
        uint32_t bit = svx_reach_bit(z + place / 9 - 1, y + place / 3 % 3 - 1, x + place % 3 - 1);
        svx_atomic_or_64(&requests->inserts[bit / 64], UINT64_C(1) << bit % 64);
    }
}

/* Follows the body. For most kernels it compiles to nothing. */
SVX_FN void svx_voxel_finish(svx_voxel *v)
{
    if (v->inserts || v->is_removed) {
        if (v->pass->requests)
            svx_file_requests(v);
        else
            v->faults |= SVX_NEEDS_REQUESTS;
    }
    if (v->faults && (v->faults & ~svx_atomic_load(v->pass->faults)))
        svx_atomic_or(v->pass->faults, v->faults);
}

#endif
