/* The arguments of a kernel's body, and of a compiled kernel. Not part of the API. */
#ifndef SVX_DETAIL_VOXEL_H
#define SVX_DETAIL_VOXEL_H

#include <sparvox/detail/links.h>
#include <sparvox/detail/requests.h>
#include <sparvox/detail/tally.h>
#include <sparvox/grid.h>

/* Goes up with any change in what compiled kernels share with the library. */
enum { SVX_KERNEL_LAYOUT = 2 };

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

enum { SVX_STREAM_HINTS = 32 };

/* One launch: some batches of a rank's rows. */
typedef struct svx_pass {
    svx_links_view links;
    const uint32_t *order; /* their numbers; NULL for 0, 1, 2 and so on */
    uint32_t batches;
    svx_block_requests *requests;
    svx_tally *tallies; /* NULL if nobody asked for totals */
    uint32_t *faults;
    int64_t step;
    int32_t closed[3]; /* the length of each axis that has faces, else 0 */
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
    size_t row;       /* wide, so that the compiler sees it cannot wrap */
    uint32_t inserts; /* bit 13 + step */
    bool is_removed;
    uint32_t faults;
    svx_share_in totals;
    /* The rows down and up each line. On the CPU they lie in the batch, SVX_BATCH_ROWS apart. */
#ifdef __CUDA_ARCH__
    uint32_t beside[SVX_LINES][2];
#else
    const uint32_t *beside;
#endif
} svx_voxel;

/* The caller fills in `beside`. */
SVX_FN svx_voxel svx_voxel_at(const svx_pass *pass, int reach, size_t row)
{
    svx_share_in nothing = {{0}, -INFINITY, -INFINITY};
    svx_voxel v;
    v.pass = pass, v.reach = reach, v.row = row, v.totals = nothing;
    v.inserts = v.faults = 0, v.is_removed = false;
    return v;
}

/* The compiler warns of every call of this that it cannot optimise away. */
#if defined(SVX_EMIT) && !defined(__CUDACC__) && __has_attribute(warning)
__attribute__((noinline, unused,
               warning("this offset lies outside what the kernel may read"))) static void
svx_offset_is_out_of_reach(void)
{
    __asm__ volatile("");
}
#define SVX_WARN_IF_CONSTANT(reach, dz, dy, dx)                                                    \
    if (__builtin_constant_p(reach) && __builtin_constant_p(dz) && __builtin_constant_p(dy) &&     \
        __builtin_constant_p(dx) && !svx_reaches(reach, dz, dy, dx))                               \
    svx_offset_is_out_of_reach()
#else
#define SVX_WARN_IF_CONSTANT(reach, dz, dy, dx)
#endif

/* The row at an offset, which may be other than 0 only if the read `may_leave` the voxel. */
SVX_FN size_t svx_neighbour(svx_voxel *v, bool may_leave, int dz, int dy, int dx)
{
    const int reach = may_leave ? v->reach : SVX_SELF;
    SVX_WARN_IF_CONSTANT(reach, dz, dy, dx);
    if (!svx_reaches(reach, dz, dy, dx)) {
        v->faults |= SVX_BAD_OFFSET;
        return v->pass->links.absent;
    }
    int step = svx_step_in(reach, dz, dy, dx);
    if (reach == SVX_BOX + SVX_WIDER && svx_line_of(step) >= SVX_LINES)
        return svx_follow(&v->pass->links, (uint32_t)v->row, step);
    if (step == 0) return v->row;
#ifdef __CUDA_ARCH__
    /* An index that is not a constant would move the whole voxel out of its registers. */
    uint32_t found = 0;
    SVX_UNROLL for (int line = 0; line < SVX_LINES; line++)
    {
        if (svx_uses_line(reach, line) && line == svx_line_of(step))
            found = step > 0 ? v->beside[line][1] : v->beside[line][0];
    }
    return found;
#else
    return v->beside[(2 * svx_line_of(step) + (step > 0)) * SVX_BATCH_ROWS];
#endif
}

SVX_FN bool svx_is_there(svx_voxel *v, int dz, int dy, int dx)
{
    return svx_neighbour(v, true, dz, dy, dx) != v->pass->links.absent;
}

/* The row from which a lattice's direction leads here. */
SVX_FN size_t svx_upstream(svx_voxel *v, bool may_leave, int direction)
{
    int place = SVX_LINES - svx_lattice_step(direction);
    return svx_neighbour(v, may_leave, place / 9 - 1, place / 3 % 3 - 1, place % 3 - 1);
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
