/* The bandwidth of a copy within the GPU, which kernels are held against. Prints it last. */
#include "support/bench.cuh"

int main()
{
    const bench b("Bytes read and written in a second by a copy");
    constexpr size_t bytes = size_t{2} << 30;
    char *from = b.allocate<char>(bytes), *to = b.allocate<char>(bytes);
    b.check(cudaMemsetAsync(from, 1, bytes, b.stream));
    double seconds = b.seconds(
        [&] { b.check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, b.stream)); });
    printf("%.4g\n", 2 * bytes / seconds);
    svx_free(b.ctx, from);
    svx_free(b.ctx, to);
}
