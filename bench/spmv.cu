/* y = A x in BiEllpack, beside the best of cuSPARSE's CSR algorithms and of its slice heights.
 * Usage: bench_spmv IMAGE, a TIFF stack of at least 160^3 voxels whose pores have the value 0. */
#include <cmath>
#include <string>

#include <thrust/count.h>

#include <sparvox/local_matrix.h>

#include "support/matrices.cuh"

/* Compares y with a plain loop in double precision, and spoils it for the next product. */
template <class T>
void check_product(const bench &b, const csr &a, const T *x, T *y)
{
    auto is_wrong = [=, offsets = a.offsets.data, columns = a.columns.data,
                     values = a.values.data] __device__(size_t r) {
        double sum = 0, scale = 0;
        for (size_t k = offsets[r]; k < offsets[r + 1]; k++)
            sum += values[k] * x[columns[k]], scale += fabs(values[k] * x[columns[k]]);
        return !(fabs(y[r] - sum) <= (sizeof(T) == 4 ? 2e-6 : 1e-14) * scale);
    };
    thrust::counting_iterator<size_t> first(0);
    bench::require(
        thrust::count_if(thrust::cuda::par.on(b.stream), first, first + a.rows, is_wrong) == 0,
        "a product is wrong");
    b.check(cudaMemsetAsync(y, 0xff, a.rows * sizeof *y, b.stream));
}

/* Prints a line of the table, and returns how many times faster than cuSPARSE we are. */
template <class T>
double compare(const bench &b, cusparseHandle_t handle, const std::string &name, const csr &a)
{
    device_array<T> values = converted<T>(b, a.entries, a.values.data), x(b, a.rows), y(b, a.rows);
    bench_fill(b, a.rows, x.data,
               [] __device__(size_t i) { return 0x1p-63 * bench_random(i) - 1; });

    svx_local_shape shape = {a.rows, a.rows, sizeof(T) == 4 ? SVX_F32 : SVX_F64, nullptr};
    svx_local_matrix *matrix = nullptr;
    double building =
        b.seconds([&] { svx_local_matrix_destroy(matrix); },
                  [&] {
                      b.check(svx_local_matrix_from_csr(b.ctx, shape, a.entries, a.offsets.data,
                                                        a.columns.data, values.data, &matrix));
                  });
    double ours = b.seconds([&] { b.check(svx_local_matrix_multiply(matrix, x.data, y.data)); });
    check_product(b, a, x.data, y.data);
    size_t slots = svx_local_matrix_get_view(matrix).slots;
    svx_local_matrix_destroy(matrix);

    cusparse_product<T> peer = {b, handle, a, values.data, x.data, y.data};
    double by_rows = INFINITY, by_slices = INFINITY;
    for (cusparseSpMVAlg_t algorithm : {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2}) {
        by_rows = std::min(by_rows, peer.csr_seconds(algorithm));
        check_product(b, a, x.data, y.data);
    }
    for (size_t height : {8, 32, 128, 512}) {
        double seconds = peer.sliced_seconds(height);
        if (std::isfinite(seconds)) check_product(b, a, x.data, y.data);
        by_slices = std::min(by_slices, seconds);
    }
    double ratio = std::min(by_rows, by_slices) / ours;
    printf("| %s | %s | %zu | %.1f | %.2f | %.2f | %.1f | %.1f | %.1f | %.2f |\n", name.c_str(),
           sizeof(T) == 4 ? "float" : "double", a.rows, 1.0 * a.entries / a.rows,
           1.0 * slots / a.entries, 1e3 * building, 1e6 * ours, 1e6 * by_rows, 1e6 * by_slices,
           ratio);
    return ratio;
}

int main(int argc, char **argv)
{
    bench::require(argc == 2, "usage: bench_spmv IMAGE");
    bench b("Sparse matrix times vector");
    bench::require(svx_context_ranks(b.ctx) == 1, "run this on one rank");
    svx_image *image;
    b.check(svx_image_open(b.ctx, argv[1], nullptr, &image));
    cusparseHandle_t handle;
    cusparse_check(cusparseCreate(&handle));
    cusparse_check(cusparseSetStream(handle, b.stream));

    printf("| Matrix | Type | Rows | Entries a row | Slots an entry | Build, ms | Ours, us | CSR, "
           "us | Sliced ELL, us | Ratio |\n"
           "|---|---|---|---|---|---|---|---|---|---|\n");
    double in_float = 1, in_double = 1;
    auto measure = [&](const std::string &name, const csr &a, bool is_large) {
        double ratios[] = {compare<float>(b, handle, name, a), compare<double>(b, handle, name, a)};
        if (is_large) in_float *= ratios[0], in_double *= ratios[1];
    };
    const svx_value_range pores = {0, 0};
    for (int64_t edge : {80, 160, 0}) {
        svx_selection crop = selection_of(pores, edge, 1);
        measure(edge ? "Crop of " + std::to_string(edge) : "Image",
                diffusion_levels(b, image, crop)[0], false);
    }
    for (size_t rows : {1 << 16, 1 << 18, 1 << 20}) measure("Power law", power_law(b, rows), false);
    int level = 0;
    for (const csr &a : diffusion_levels(b, image, selection_of(pores, 0, 2)))
        measure("Mirrored, level " + std::to_string(level++), a, true);
    measure("Power law", power_law(b, 1 << 22), true);
    printf("Geometric mean of the last four matrices' ratios: %.2f in float, %.2f in double\n",
           pow(in_float, 0.25), pow(in_double, 0.25));

    cusparse_check(cusparseDestroy(handle));
    svx_image_close(image);
}
