/* The peer of bench/parts/cpu.py: diffusion along z by hypre's BoomerAMG-PCG, one rank per core.
 *
 * Usage: bench_hypre IMAGE.tif VALUE AGGRESSIVE_LEVELS, for an 8-bit stack in strips. It shares no
 * code with Sparvox, so its answer is a check too. Reading, percolation and assembly are not timed.
 * Prints one line of JSON for each residual tolerance. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <tiffio.h>

#include <HYPRE.h>
#include <HYPRE_parcsr_ls.h>

/* The image inside a border of solid voxels, so that no neighbour needs a bounds check. */
typedef struct box {
    long depth, height, width, voxels, steps[6];
    unsigned char *marks;
} box;

enum { CONDUCTS = 1, REACHES_INLET = 2, REACHES_OUTLET = 4, PERCOLATES = 7 };

typedef struct equations {
    HYPRE_IJMatrix matrix;
    HYPRE_IJVector rhs, guess;
    long unknowns, inlet_voxels;
} equations;

static void require(bool condition, const char *complaint)
{
    if (condition) return;
    fprintf(stderr, "bench_hypre: %s\n", complaint);
    exit(1);
}

static void *zeros(long count, size_t size)
{
    void *memory = calloc((size_t)count + 1, size);
    require(memory, "out of memory");
    return memory;
}

static box read_box(const char *path, long value)
{
    TIFF *tiff = TIFFOpen(path, "r");
    require(tiff, "cannot open the image");
    uint32_t height = 0, width = 0;
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &height);
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &width);
    long depth = TIFFNumberOfDirectories(tiff), row = width + 2L, slice = (height + 2L) * row;
    box b = {depth, height, width, (depth + 2) * slice, {-slice, -row, -1, 1, row, slice}, NULL};
    require(b.voxels < INT32_MAX, "the image is too large");
    b.marks = zeros(b.voxels, 1);
    for (long z = 1; z <= depth; z++, TIFFReadDirectory(tiff)) {
        require(TIFFScanlineSize(tiff) == width, "the image is not an 8-bit stack");
        for (uint32_t y = 0; y < height; y++) {
            unsigned char *line = b.marks + z * slice + (y + 1) * row + 1;
            require(TIFFReadScanline(tiff, line, y, 0) == 1, "cannot read the image");
            for (uint32_t x = 0; x < width; x++) line[x] = line[x] == value ? CONDUCTS : 0;
        }
    }
    TIFFClose(tiff);
    return b;
}

/* Marks every conducting voxel that is connected to slice `z`. */
static void flood(const box *b, long z, unsigned char mark)
{
    int32_t *pending = zeros(b->voxels, sizeof *pending);
    long count = 0, slice = b->steps[5];
    for (long at = z * slice; at < (z + 1) * slice; at++) {
        if (!b->marks[at]) continue;
        b->marks[at] |= mark;
        pending[count++] = (int32_t)at;
    }
    while (count > 0) {
        long at = pending[--count];
        for (int side = 0; side < 6; side++) {
            long next = at + b->steps[side];
            if (!b->marks[next] || b->marks[next] & mark) continue;
            b->marks[next] |= mark;
            pending[count++] = (int32_t)next;
        }
    }
    free(pending);
}

static HYPRE_IJVector new_vector(HYPRE_BigInt first, HYPRE_BigInt last)
{
    HYPRE_IJVector vector;
    HYPRE_IJVectorCreate(MPI_COMM_WORLD, first, last, &vector);
    HYPRE_IJVectorSetObjectType(vector, HYPRE_PARCSR);
    HYPRE_IJVectorInitialize(vector);
    return vector;
}

/* The two faces, held at 1 and 0, are half a voxel away: a conductance of 2. */
static void add_row(const equations *e, const box *b, const HYPRE_BigInt *numbers, long at)
{
    long z = at / b->steps[5];
    double rhs = z == 1 ? 2 : 0, linear_profile = 1 - ((double)z - 0.5) / (double)b->depth;
    double entries[7] = {rhs + (z == b->depth ? 2 : 0)};
    HYPRE_BigInt row = numbers[at], columns[7] = {row};
    HYPRE_Int count = 1;
    for (int side = 0; side < 6; side++) {
        if (!b->marks[at + b->steps[side]]) continue;
        entries[0] += 1;
        entries[count] = -1;
        columns[count++] = numbers[at + b->steps[side]];
    }
    HYPRE_IJMatrixSetValues(e->matrix, 1, &count, &row, columns, entries);
    HYPRE_IJVectorSetValues(e->rhs, 1, &row, &rhs);
    HYPRE_IJVectorSetValues(e->guess, 1, &row, &linear_profile);
}

static equations assemble(const box *b, int rank, int ranks)
{
    equations e = {0};
    HYPRE_BigInt *numbers = zeros(b->voxels, sizeof *numbers);
    for (long at = 0; at < b->voxels; at++) {
        if (b->marks[at] != PERCOLATES) continue;
        numbers[at] = (HYPRE_BigInt)e.unknowns++;
        e.inlet_voxels += at / b->steps[5] == 1;
    }
    require(e.unknowns > 0, "no path joins the two faces");
    HYPRE_BigInt first = (HYPRE_BigInt)(e.unknowns * rank / ranks);
    HYPRE_BigInt last = (HYPRE_BigInt)(e.unknowns * (rank + 1) / ranks) - 1;
    HYPRE_IJMatrixCreate(MPI_COMM_WORLD, first, last, first, last, &e.matrix);
    HYPRE_IJMatrixSetObjectType(e.matrix, HYPRE_PARCSR);
    HYPRE_IJMatrixInitialize(e.matrix);
    e.rhs = new_vector(first, last);
    e.guess = new_vector(first, last);
    for (long at = 0; at < b->voxels; at++)
        if (b->marks[at] == PERCOLATES && numbers[at] >= first && numbers[at] <= last)
            add_row(&e, b, numbers, at);
    HYPRE_IJMatrixAssemble(e.matrix);
    HYPRE_IJVectorAssemble(e.rhs);
    HYPRE_IJVectorAssemble(e.guess);
    free(numbers);
    return e;
}

static HYPRE_ParVector values_of(HYPRE_IJVector vector)
{
    void *object = NULL;
    HYPRE_IJVectorGetObject(vector, &object);
    return object;
}

/* The dissipated energy equals the flux, and converges twice as fast, as it does in Sparvox. */
static double energy(const equations *e, HYPRE_ParCSRMatrix matrix, HYPRE_ParVector x,
                     HYPRE_ParVector work)
{
    double product = 0;
    HYPRE_ParVectorCopy(values_of(e->rhs), work);
    HYPRE_ParCSRMatrixMatvec(1, matrix, x, -2, work);
    HYPRE_ParVectorInnerProd(x, work, &product);
    return product + 2 * (double)e->inlet_voxels;
}

static double now_on_all_ranks(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}

static void solve(const equations *e, const box *b, int aggressive_levels, int rank)
{
    void *matrix = NULL;
    HYPRE_BigInt first = 0, last = 0;
    HYPRE_IJMatrixGetObject(e->matrix, &matrix);
    HYPRE_IJVectorGetLocalRange(e->rhs, &first, &last);
    HYPRE_IJVector solution = new_vector(first, last), work = new_vector(first, last);
    HYPRE_ParVector x = values_of(solution), rhs = values_of(e->rhs);

    HYPRE_Solver amg, pcg;
    HYPRE_BoomerAMGCreate(&amg);
    HYPRE_BoomerAMGSetMaxIter(amg, 1);
    HYPRE_BoomerAMGSetTol(amg, 0);
    HYPRE_BoomerAMGSetAggNumLevels(amg, aggressive_levels);
    HYPRE_ParCSRPCGCreate(MPI_COMM_WORLD, &pcg);
    HYPRE_ParCSRPCGSetTwoNorm(pcg, 1);
    HYPRE_ParCSRPCGSetPrecond(pcg, HYPRE_BoomerAMGSolve, HYPRE_BoomerAMGSetup, amg);
    double began = now_on_all_ranks();
    HYPRE_ParCSRPCGSetup(pcg, matrix, rhs, x);
    double setup_seconds = now_on_all_ranks() - began;

    const double tolerances[] = {1e-4, 3e-5, 1e-5, 3e-6, 1e-6, 1e-8};
    for (size_t i = 0; i < sizeof tolerances / sizeof *tolerances; i++) {
        HYPRE_ParVectorCopy(values_of(e->guess), x);
        HYPRE_ParCSRPCGSetTol(pcg, tolerances[i]);
        began = now_on_all_ranks();
        require(HYPRE_ParCSRPCGSolve(pcg, matrix, rhs, x) == 0, "hypre reports an error");
        double solve_seconds = now_on_all_ranks() - began;
        HYPRE_Int iterations = 0;
        HYPRE_ParCSRPCGGetNumIterations(pcg, &iterations);
        double d_eff = energy(e, matrix, x, values_of(work)) * (double)b->depth /
                       (double)(b->height * b->width);
        if (rank == 0)
            printf("{\"residual\": %g, \"d_eff\": %.17g, \"unknowns\": %ld, \"iterations\": %d, "
                   "\"seconds\": {\"setup\": %g, \"solve\": %g}}\n",
                   tolerances[i], d_eff, e->unknowns, (int)iterations, setup_seconds,
                   solve_seconds);
    }
    HYPRE_ParCSRPCGDestroy(pcg);
    HYPRE_BoomerAMGDestroy(amg);
    HYPRE_IJVectorDestroy(solution);
    HYPRE_IJVectorDestroy(work);
}

int main(int argc, char **argv)
{
    require(argc == 4, "usage: bench_hypre IMAGE.tif VALUE AGGRESSIVE_LEVELS");
    int rank = 0, ranks = 1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    HYPRE_Init();

    box b = read_box(argv[1], strtol(argv[2], NULL, 10));
    flood(&b, 1, REACHES_INLET);
    flood(&b, b.depth, REACHES_OUTLET);
    equations e = assemble(&b, rank, ranks);
    solve(&e, &b, (int)strtol(argv[3], NULL, 10), rank);

    HYPRE_IJMatrixDestroy(e.matrix);
    HYPRE_IJVectorDestroy(e.rhs);
    HYPRE_IJVectorDestroy(e.guess);
    free(b.marks);
    HYPRE_Finalize();
    MPI_Finalize();
    return 0;
}
