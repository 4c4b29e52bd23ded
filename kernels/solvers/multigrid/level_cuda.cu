/* A pass over a level. Each warp takes a strip, and each lane a row.
 *
 * Unlike svx_strip_reduce, this loads the matrix apart from the vector. A small level can thus load
 * its matrix while earlier kernels still run. It relies on each strip's rows being in rank order.
 */
#include "kernels/backend/launch/emit_cuda.cuh"
#include "kernels/solvers/multigrid/level_shared.h"

namespace
{

static_assert(int{SVX_LEVEL_TILE} == int{SVX_BLOCK_THREADS}, "a thread block takes a tile");

/* Most strips are a few full columns and a short ragged end. Up to this many of those columns are
 * loaded at once, together with 32 further slots, or 128 on a small level. */
constexpr int FULL_COLUMNS = 6, SMALL_RAGGED_LOADS = 4;
static_assert((FULL_COLUMNS + SMALL_RAGGED_LOADS) * SVX_WARP <= SVX_SPARE_SLOTS);

__device__ uint32_t lane()
{
    return threadIdx.x % SVX_WARP;
}

/* A group begins at a multiple of its height, so a lane meets only one of its rows. */
__device__ uint32_t row_in(uint32_t group)
{
    return lane() & ((SVX_STRIP_ROWS - 1) >> group);
}

/* A lane's share of `count` x 32 consecutive slots. If they are `full` columns, all are in group 0.
 */
template <int count, bool full>
class entries
{
  public:
    /* Those from slot `from` on, of a strip with so many `rows`. From `to` on they get no weight.
     */
    __device__ __forceinline__ entries(const svx_level_view &level, svx_strip strip, uint32_t rows,
                                       uint32_t from, uint32_t to)
    {
        const uint32_t *columns = level.column + strip.start + (from + lane());
        const svx_bfloat *weights = level.weight + strip.start + (from + lane());
        SVX_UNROLL for (int k = 0; k < count; k++)
        {
            const uint32_t slot = from + (full ? 0 : lane()) + k * SVX_WARP;
            group[k] = 0;
            SVX_UNROLL for (int g = 1; g < SVX_STRIP_GROUPS; g++)
            {
                if (!full && slot >= strip.end[g - 1]) group[k] = g;
            }
            /* Under a condition, each load would wait for the one before it. */
            const uint32_t mask = (slot < to) & (row_in(group[k]) < rows) ? ~0U : 0;
            column[k] = columns[k * SVX_WARP] & mask;
            weight[k] = __uint_as_float(uint32_t{weights[k * SVX_WARP]} << 16 & mask);
        }
    }

    /* The sum of weight x (neighbour - own) over the warp's entries in this lane's row. */
    template <class Real>
    __device__ __forceinline__ Real inflow(const Real *in, Real own) const
    {
        Real neighbour[count], of_group[SVX_STRIP_GROUPS];
        SVX_UNROLL for (int k = 0; k < count; k++) neighbour[k] = in[column[k]];
        SVX_UNROLL for (int k = 0; k < count; k++)
        {
            const Real of_row = full ? own : __shfl_sync(SVX_ALL_LANES, own, row_in(group[k]));
            const Real flow = weight[k] * (neighbour[k] - of_row);
            /* An index that is not a constant would move the array out of the registers. */
            SVX_UNROLL for (int g = 0; g < SVX_STRIP_GROUPS; g++)
            {
                const Real term = group[k] == g ? flow : 0;
                of_group[g] = k == 0 ? term : of_group[g] + term;
            }
        }
        if (full) return of_group[0];

        /* Each step halves the lanes that share a row, which lines them up with the next group. */
        Real sum = of_group[SVX_STRIP_GROUPS - 1];
        SVX_UNROLL for (int g = SVX_STRIP_GROUPS - 2; g >= 0; g--)
        {
            const uint32_t half = SVX_STRIP_ROWS >> (g + 1);
            sum += __shfl_xor_sync(SVX_ALL_LANES, sum, half);
            sum = lane() & half ? of_group[g] : sum + of_group[g];
        }
        return sum;
    }

  private:
    uint32_t column[count], group[count];
    float weight[count];
};

/* The inflow through all of a strip's slots from `from` on. */
template <int count, class Real>
__device__ __forceinline__ Real inflow_from(const svx_level_view &level, svx_strip strip,
                                            uint32_t rows, uint32_t from, const Real *in, Real own)
{
    const uint32_t size = strip.end[SVX_STRIP_GROUPS - 1];
    Real sum = 0;
#pragma unroll 1
    for (; from < size; from += count * SVX_WARP)
        sum += entries<count, false>(level, strip, rows, from, size).inflow(in, own);
    return sum;
}

/* A `small` level is bound by latency, so it loads more at once, and waits for earlier kernels only
 * then. A large one needs its registers for more warps, so it takes any long row's end first. */
template <svx_pass_kind kind, class Real, bool small>
__device__ __forceinline__ svx_sums pass_row(svx_level_pass pass, uint32_t row)
{
    constexpr int loads = small ? SMALL_RAGGED_LOADS : 1;
    pass.kind = kind;
    pass.type = sizeof(Real) == sizeof(float) ? SVX_F32 : SVX_F64;
    const svx_level_view &level = pass.level;
    const uint32_t all = level.segments.rows, real = min(row, all - 1), rows = all - (row - lane());
    const Real *in = static_cast<const Real *>(pass.in);
    Real inflow = 0;
    svx_row_state state;
    if (svx_pass_reads(pass, row / SVX_STRIP_ROWS)) {
        Real own = small ? 0 : in[real];
        const svx_strip strip = level.segments.strips[row / SVX_STRIP_ROWS];
        const uint32_t done = min(strip.end[0], FULL_COLUMNS * SVX_WARP),
                       rest = done + loads * SVX_WARP;
        if (!small) inflow = inflow_from<loads>(level, strip, rows, rest, in, own);
        const entries<FULL_COLUMNS, true> front(level, strip, rows, 0, done);
        const entries<loads, false> ragged(level, strip, rows, done,
                                           strip.end[SVX_STRIP_GROUPS - 1]);
        if (small) {
            svx_await_earlier_kernels();
            own = in[real];
        }
        state = svx_row_state_of(pass, real);
        inflow += front.inflow(in, own) + ragged.inflow(in, own);
        if (small) inflow += inflow_from<loads>(level, strip, rows, rest, in, own);
    } else {
        if (small) svx_await_earlier_kernels();
        state = svx_row_state_of(pass, real);
    }
    if (row >= all) return {};
    const double result = svx_pass_result(pass, row, state, inflow);
    const svx_sums terms = kind == SVX_MULTIPLY ? svx_product_terms(pass, row, result) : svx_sums{};
    if (pass.out) svx_value_store(pass.type, pass.out, row, result);
    return terms;
}

__device__ bool has_strip(size_t number, size_t count)
{
    return number - number % SVX_STRIP_ROWS < count;
}

/* So many thread blocks on a multiprocessor leave the registers to keep all of a row's loads in
 * flight. */
template <class Real, bool small, bool sums>
constexpr int resident_blocks = small ? 4 : (sizeof(Real) == sizeof(float) ? 6 : 5) - sums;

/* Turing has room for only four. */
#if __CUDA_ARCH__ == 750
#define RESIDENT(...) __launch_bounds__(SVX_BLOCK_THREADS, 4)
#else
#define RESIDENT(...) __launch_bounds__(SVX_BLOCK_THREADS, (resident_blocks<__VA_ARGS__>))
#endif

template <svx_pass_kind kind, class Real, bool small>
__global__ void RESIDENT(Real, small, false) smooth(svx_level_pass pass, svx_row_span span)
{
    svx_admit_next_kernel();
    const size_t row = svx_item_row(pass, span, svx_thread_number());
    const bool has_work = has_strip(row - span.first, span.count);
    if (!small || !has_work) svx_await_earlier_kernels();
    if (has_work) pass_row<kind, Real, small>(pass, row);
}

template <class Real, bool small>
__global__ void RESIDENT(Real, small, true)
    multiply_dots(svx_level_pass pass, svx_row_span span, svx_sum_space *space)
{
    svx_admit_next_kernel();
    if (!small) svx_await_earlier_kernels();
    svx_sums mine = {};
    for (size_t item = svx_thread_number(); has_strip(item, svx_pass_items(pass, span));
         item += gridDim.x * SVX_BLOCK_THREADS) {
        const size_t row = svx_item_row(pass, span, item);
        if (has_strip(row, span.count))
            svx_reduce_terms(mine, pass_row<SVX_MULTIPLY, Real, small>(pass, row));
    }
    if (small) svx_await_earlier_kernels();
    if (svx_reduce_grid(mine, space, pass.sums)) svx_finish_multiply(pass);
}

template <class Real, bool small>
void launch(svx_context *ctx, const svx_level_pass &pass)
{
    const svx_row_span span = svx_pass_span(pass);
    const size_t items = svx_pass_items(pass, span);
    if (pass.kind == SVX_MULTIPLY) {
        /* Hopper's, for one wave of blocks. Any GPU takes as many, as the sums' bits depend on it.
         */
        constexpr size_t multiprocessors = 132;
        const size_t blocks = svx_min_size(svx_sum_blocks_for(items),
                                           multiprocessors * resident_blocks<Real, small, true>);
        svx_launch_early(ctx, multiply_dots<Real, small>, {blocks}, pass, span,
                         ctx->cuda->sum_space);
    } else {
        auto kernel = pass.kind == SVX_RELAX ? smooth<SVX_RELAX, Real, small>
                                             : smooth<SVX_RESIDUAL, Real, small>;
        svx_launch_early(ctx, kernel, {svx_blocks_for(items)}, pass, span);
    }
}

} // namespace

void svx_level_pass_cuda(svx_context *ctx, svx_level_pass pass)
{
    const bool floats = pass.type == SVX_F32;
    if (pass.level.segments.rows <= SVX_SMALL_LEVEL)
        (floats ? launch<float, true> : launch<double, true>)(ctx, pass);
    else
        (floats ? launch<float, false> : launch<double, false>)(ctx, pass);
}
