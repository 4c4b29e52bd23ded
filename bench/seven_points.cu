/* The seven-point product through cuSPARSE, as the peer of bench_kernels.
 * Usage: bench_seven_points IMAGE MIRROR VALUE..., with one matrix for each value of the image. */
#include <cmath>

#include "support/matrices.cuh"

template <class T>
double billions_a_second(const bench &b, cusparseHandle_t handle, const csr &a)
{
    device_array<T> values = converted<T>(b, a.entries, a.values.data), x(b, a.rows), y(b, a.rows);
    bench_fill(b, a.rows, x.data, [] __device__(size_t i) { return 0x1p-64 * bench_random(i); });
    cusparse_product<T> peer = {b, handle, a, values.data, x.data, y.data};
    return 1e-9 * a.rows /
           std::min(peer.csr_seconds(CUSPARSE_SPMV_CSR_ALG1), peer.sliced_seconds(32));
}

int main(int argc, char **argv)
{
    bench::require(argc >= 4, "usage: bench_seven_points IMAGE MIRROR VALUE...");
    bench b("The better of cuSPARSE's CSR and sliced ELLPACK");
    svx_image *image;
    b.check(svx_image_open(b.ctx, argv[1], nullptr, &image));
    cusparseHandle_t handle;
    cusparse_check(cusparseCreate(&handle));
    cusparse_check(cusparseSetStream(handle, b.stream));
    printf("| Voxels, M | Double, G/s | Float, G/s |\n|---|---|---|\n");
    for (int k = 3; k < argc; k++) {
        const svx_value_range value = {atof(argv[k]), atof(argv[k])};
        const svx_selection selection = selection_of(value, 0, atoi(argv[2]));
        svx_voxels *voxels;
        svx_grid *grid;
        b.check(svx_image_select(image, &selection, &voxels));
        b.check(svx_grid_from_voxels(voxels, &grid));
        csr a = assemble(b, svx_grid_owned(grid), 64 * svx_grid_owned_words(grid),
                         seven_points{grid->blocks, grid->voxels.view});
        printf("| %.1f | %.3g | %.3g |\n", 1e-6 * a.rows, billions_a_second<double>(b, handle, a),
               billions_a_second<float>(b, handle, a));
        svx_grid_destroy(grid);
        svx_voxels_destroy(voxels);
    }
    cusparse_check(cusparseDestroy(handle));
    svx_image_close(image);
}
