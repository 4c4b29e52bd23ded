// A C++ program with its own MPI. The even and the odd ranks solve different problems at the same
// time, and then each half goes on from the other's checkpoint.
#include <cstdio>
#include <memory>
#include <string>

#include <sparvox/mpi.h>
#include <sparvox/sparvox.h>

#include "walk.svx.h"

namespace
{

svx_context *ctx;
using Grid = std::unique_ptr<svx_grid, decltype(&svx_grid_destroy)>;
constexpr int middle = 20;

void require(bool holds, const char *what)
{
    if (holds) return;
    std::fprintf(stderr, "%s\n", what);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

void check(svx_status status)
{
    require(status == SVX_OK, svx_context_message(ctx));
}

// A slit along x, whose D_eff is its share of the box.
Grid slit(int width)
{
    svx_domain domain{{8, 10, 2 * middle + 1}};
    svx_box box{{0, 0, 0}, {8, width, 2 * middle + 1}};
    svx_grid *grid;
    check(svx_grid_from_function(
        ctx, &domain, box, 1, [](void *, svx_point) { return 1; }, nullptr, &grid));
    return {grid, svx_grid_destroy};
}

double d_eff(const Grid &grid)
{
    const double diffusivity = 1;
    svx_diffusion *diffusion;
    const svx_diffusion_result *result;
    check(svx_diffusion_create(grid.get(), 1, &diffusivity, &diffusion));
    check(svx_diffusion_solve(diffusion, SVX_X, 1e-9, nullptr, &result));
    double answer = result->d_eff;
    svx_diffusion_destroy(diffusion);
    return answer;
}

void release_walker(const Grid &grid)
{
    const svx_point start{0, 0, middle};
    const double one = 1;
    svx_field *field;
    check(svx_field_create(grid.get(), "next", SVX_F64, 0, &field));
    check(svx_field_create(grid.get(), "u", SVX_F64, 0, &field));
    check(svx_field_set(field, 1, &start, &one));
}

double variance_after(int steps, const Grid &grid)
{
    svx_field *u = svx_field_find(grid.get(), "u"), *next = svx_field_find(grid.get(), "next");
    svx_totals totals{};
    for (int step = 0; step < steps; step++) {
        check(SVX_RUN(grid.get(), walk, &totals, .u = u, .next = next, .rate = 0.25,
                      .middle = middle));
        check(svx_field_swap(u, next));
    }
    return totals.sum[0];
}

std::string checkpoint(int half)
{
    return "half" + std::to_string(half) + ".h5";
}

void start(MPI_Comm comm)
{
    require(svx_context_create_on(comm, &ctx) == SVX_OK, "no context");
    check(svx_context_use(ctx, SVX_BACKEND_AUTO));
}

void solve_and_save(int half)
{
    Grid grid = slit(half ? 7 : 3);
    double answer = d_eff(grid);
    release_walker(grid);
    double variance = variance_after(half ? 9 : 4, grid);
    check(svx_checkpoint_save(grid.get(), checkpoint(half).c_str(), 0, nullptr));
    if (svx_context_rank(ctx) == 0)
        std::printf("half %d of %d ranks: D_eff %.6g, variance %.12g\n", half,
                    svx_context_ranks(ctx), answer, variance);
}

void resume_from_other(int half)
{
    svx_grid *loaded;
    check(svx_checkpoint_load(ctx, checkpoint(1 - half).c_str(), 0, nullptr, &loaded));
    double variance = variance_after(2, {loaded, svx_grid_destroy});
    if (svx_context_rank(ctx) == 0)
        std::printf("half %d resumed: variance %.12g\n", half, variance);
}

} // namespace

int main(int argc, char **argv)
{
    int provided, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const int half = rank % 2;
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, half, rank, &comm);

    // This would catch any message that the library sent on our communicator.
    int letter = -1;
    MPI_Request waiting;
    MPI_Irecv(&letter, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &waiting);

    start(comm);
    solve_and_save(half);
    svx_context_destroy(ctx);
    MPI_Barrier(MPI_COMM_WORLD);
    start(comm);
    resume_from_other(half);
    svx_context_destroy(ctx);

    MPI_Send(&rank, 1, MPI_INT, rank / 2, 0, comm);
    MPI_Wait(&waiting, MPI_STATUS_IGNORE);
    require(letter == rank, "the program's own message was lost");
    MPI_Comm_free(&comm);
    return MPI_Finalize();
}
