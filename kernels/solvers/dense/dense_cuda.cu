#include "kernels/backend/launch/emit_cuda.cuh"
#include "kernels/solvers/dense/dense_shared.h"

namespace
{

/* A thread block takes a tile together with the pivots' rows and columns, as 5 x 5 squares of which
 * each thread holds one entry. Square 0 along either side is the pivots'. So every tile repeats the
 * pivots' steps one by one; inverting their block first would square its rounding error. */
constexpr int side = SVX_PIVOTS_AT_ONCE, squares = 5, tile = (squares - 1) * side;
static_assert(side * side == SVX_BLOCK_THREADS, "a thread for each entry of a square");

__device__ size_t line_of(size_t first, unsigned tile_number, int square, unsigned within)
{
    return (square == 0 ? first : size_t{tile_number} * tile + (square - 1) * side) + within;
}

__global__ void __launch_bounds__(SVX_BLOCK_THREADS)
    eliminate(size_t n, size_t first, const double *__restrict__ before, double *__restrict__ after)
{
    __shared__ double of_row[2][squares][side], of_column[2][squares][side];
    const unsigned x = threadIdx.x % side, y = threadIdx.x / side;
    double entry[squares][squares];
    SVX_UNROLL for (int r = 0; r < squares; r++) SVX_UNROLL for (int c = 0; c < squares; c++)
    {
        size_t row = line_of(first, blockIdx.y, r, y), column = line_of(first, blockIdx.x, c, x);
        entry[r][c] = row < n && column < n ? before[row * n + column] : row == column;
    }

    for (unsigned pivot = 0; pivot < side; pivot++) {
        auto row = of_row[pivot % 2], column = of_column[pivot % 2];
        SVX_UNROLL for (int k = 0; k < squares; k++)
        {
            if (y == pivot) row[k][x] = entry[0][k];
            if (x == pivot) column[k][y] = entry[k][0];
        }
        __syncthreads();
        const double inverse = 1 / row[0][pivot];
        SVX_UNROLL for (int c = 0; c < squares; c++)
        {
            const bool at_pivot = c == 0 && x == pivot;
            const double own = (at_pivot ? 1 : row[c][x]) * inverse;
            SVX_UNROLL for (int r = 0; r < squares; r++)
            {
                entry[r][c] = (at_pivot ? 0 : entry[r][c]) - column[r][y] * own;
            }
            if (y == pivot) entry[0][c] = own;
        }
    }

    /* Of the pivots' lines a tile holds two copies, and only that in square 0 is right. */
    SVX_UNROLL for (int r = 0; r < squares; r++) SVX_UNROLL for (int c = 0; c < squares; c++)
    {
        size_t row = line_of(first, blockIdx.y, r, y), column = line_of(first, blockIdx.x, c, x);
        bool ours = (r == 0 ? blockIdx.y == 0 : row - first >= side) &&
                    (c == 0 ? blockIdx.x == 0 : column - first >= side);
        if (ours && row < n && column < n) after[row * n + column] = entry[r][c];
    }
}

/* One thread block for each row. */
template <class Real>
__global__ void __launch_bounds__(SVX_BLOCK_THREADS)
    multiply(size_t n, const double *matrix, const void *x, void *y)
{
    svx_admit_next_kernel();
    svx_await_earlier_kernels();
    double sum = 0;
    for (size_t k = threadIdx.x; k < n; k += SVX_BLOCK_THREADS)
        sum += matrix[blockIdx.x * n + k] * static_cast<const Real *>(x)[k];
    sum = svx_reduce_block<SVX_BLOCK_THREADS>(sum);
    if (threadIdx.x == 0) static_cast<Real *>(y)[blockIdx.x] = sum;
}

} // namespace

void svx_dense_pivots_cuda(svx_context *ctx, size_t n, size_t first, const double *before,
                           double *after)
{
    const auto tiles = static_cast<unsigned>(svx_divide_up(n, tile));
    eliminate<<<dim3(tiles, tiles), SVX_BLOCK_THREADS, 0, svx_stream(ctx)>>>(n, first, before,
                                                                             after);
}

void svx_dense_multiply_cuda(svx_context *ctx, size_t n, const double *matrix, svx_type type,
                             const void *x, void *y)
{
    svx_launch_early(ctx, type == SVX_F32 ? multiply<float> : multiply<double>, {n}, n, matrix, x,
                     y);
}
