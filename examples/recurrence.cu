/* Solves x[i] = a[i] x[i - 1] + b[i] for all i at once, by scanning the steps as functions. */
#include <cstdio>
#include <vector>

#include <sparvox/scan.cuh>

struct step {
    double a, b;
};

struct then {
    __device__ step operator()(step first, step second) const
    {
        return {second.a * first.a, second.a * first.b + second.b};
    }
};

int main()
{
    if (cudaFree(nullptr) != cudaSuccess) {
        puts("skipped: there is no GPU");
        return 77;
    }
    std::vector<step> host(1000000, {0.99, 1});
    size_t n = host.size(), tiles = svx::tiles_for<step>(n);
    step *steps = nullptr, start = {0, 5}; /* x[-1] = 5 */
    void *space = nullptr;
    cudaMalloc(&steps, n * sizeof(step));
    cudaMalloc(&space, svx::tile_state<step>::bytes(tiles));
    cudaMemcpy(steps, host.data(), n * sizeof(step), cudaMemcpyDefault);

    svx::tile_state<step> state(space, tiles);
    state.initialize(nullptr);
    svx::inclusive_scan(nullptr, state, n, steps, steps, start, then{});

    cudaMemcpy(host.data(), steps, n * sizeof(step), cudaMemcpyDefault);
    cudaFree(space);
    cudaFree(steps);
    cudaError_t error = cudaGetLastError();
    if (error == cudaSuccess)
        printf("x goes from %.2f to %.2f\n", host.front().b, host.back().b);
    else
        fprintf(stderr, "%s\n", cudaGetErrorString(error));
    return error != cudaSuccess;
}
