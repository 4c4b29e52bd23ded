#include "src/physics/footprint.h"

#include <math.h>

#include <sparvox/detail/block.h>
#include <sparvox/diffusion.h>

#include "src/grid/voxels.h"
#include "src/solvers/multigrid/graph.h"

/* All figures are bytes. Those that differ between properties are in their descriptions. */
/* For each unknown: of a multigrid whose levels shrink along only three, two or one of the axes; of
 * the conductances that an odd ring makes it store; and of an assembled matrix. */
static const double OF_WEAK_AXES[] = {0, 12, 42}, OF_STORED = 46, OF_MATRIX = 185;
/* For each block: of a grid and its components, of each mask while a grid is built, and of each
 * phase that is measured. */
static const double OF_GRID = 550, OF_MASK = 200, OF_PHASE = 64;
/* For each voxel: of working out the fields that a caller wants, once the solver has gone. */
static const double OF_VALUES = 9;
/* For each voxel, times the sixth power of the roughness: of the many components in a block of
 * noise. */
static const double OF_PIECES = 100;

const svx_memory_cost *svx_job_cost(const svx_job *job)
{
    static const svx_memory_cost none,
        transient = {57,          57,         700, 66, .multigrids = 1, .solves_all = true,
                     .smooth = 9, .rough = 45};
    const svx_property *property = job->property;
    if (job->kind == SVX_JOB_DIFFUSION) property = &svx_tortuosity_property;
    if (job->kind == SVX_JOB_TENSOR) property = svx_tortuosity_property.periodic;
    if (job->kind == SVX_JOB_PERMEABILITY) property = &svx_permeability_property;
    if (property) return &property->methods->memory;
    return job->kind == SVX_JOB_TRANSIENT ? &transient : &none;
}

svx_job_size svx_job_size_of(const svx_job *job, const svx_domain *domain, size_t phases,
                             double blocks, double voxels)
{
    const double *edge = domain->spacing;
    double least = INFINITY, most = 0;
    for (size_t phase = 0; phase < phases && job->diffusivity; phase++) {
        if (job->diffusivity[phase] > 0) least = fmin(least, job->diffusivity[phase]);
        most = fmax(most, job->diffusivity[phase]);
    }
    svx_job_size size = {blocks, voxels, voxels, phases, .is_mixed = least < most};
    double shortest = fmin(edge[0], fmin(edge[1], edge[2]));
    for (int axis = 0; axis < 3; axis++) {
        size.is_mixed |= edge[axis] != shortest;
        size.weak_axes += pow(shortest / edge[axis], 2) < SVX_FIRST_THETA;
        size.has_odd_ring |= domain->periodic[axis] && domain->shape[axis] % 2;
    }
    return size;
}

svx_job_size svx_job_size_of_box(const svx_job *job, const svx_domain *domain, size_t phases)
{
    double blocks = 1, voxels = 1;
    for (int axis = 0; axis < 3; axis++) {
        blocks *= ceil((double)domain->shape[axis] / SVX_BLOCK_EDGE);
        voxels *= (double)domain->shape[axis];
    }
    return svx_job_size_of(job, domain, phases, blocks, voxels);
}

double svx_footprint(const svx_job *job, svx_job_size size)
{
    svx_memory_cost each = *svx_job_cost(job);
    /* A quarter of a block's cost is for masks and cells, which those without unknowns have too. */
    double solved_blocks =
        size.unknowns > 0 ? size.blocks * (0.25 + 0.75 * size.unknowns / size.voxels) : 0;
    if (job->field_bytes > 0) each.unknown += each.precise;
    double unknown =
        (size.is_mixed ? each.mixed_unknown : each.unknown) + each.rough * pow(size.roughness, 2) +
        each.multigrids * OF_WEAK_AXES[size.weak_axes] + (size.has_odd_ring ? OF_STORED : 0);
    bool solves_twice =
        job->property ? !job->walls || job->walls == SVX_WALLS_BOTH : job->walls == SVX_WALLS_BOTH;
    if (solves_twice || job->walls == SVX_WALLS_SMOOTH) unknown += each.smooth;
    /* The first solution waits for the second solve to end. */
    if (solves_twice && each.smooth > 0 && job->field_bytes > 0) each.voxel += sizeof(double);
    double solve = unknown * size.unknowns + each.block * solved_blocks + each.voxel * size.voxels;
    if (job->assembles) solve = fmax(solve, OF_MATRIX * size.unknowns);
    if (size.phases > 1 && each.contact > 0)
        solve =
            fmax(solve, each.contact * size.voxels) + OF_PHASE * (double)size.phases * size.blocks;
    double results =
        fmax(job->finds_flux ? each.vector : 0, job->field_bytes > 0 ? OF_VALUES : 0) * size.voxels;
    double fields = (double)(job->field_bytes + (size.phases > 1)) * size.voxels;
    double pieces =
        job->kind == SVX_JOB_TRANSIENT ? 0 : OF_PIECES * pow(size.roughness, 6) * size.voxels;
    return fmax(OF_GRID * size.blocks + pieces + fields + fmax(solve, results),
                OF_MASK * (double)svx_planes_for(size.phases) * size.blocks);
}

int64_t svx_diffusion_estimate_bytes(int64_t voxels, int64_t blocks, size_t phases)
{
    svx_job_size size = {(double)blocks, (double)voxels, (double)voxels, phases,
                         .is_mixed = phases > 1};
    return (int64_t)svx_footprint(&(svx_job){.kind = SVX_JOB_DIFFUSION}, size);
}

int64_t svx_diffusion_estimate_noise_bytes(int64_t voxels, int64_t wall_faces)
{
    const svx_job job = {.kind = SVX_JOB_DIFFUSION};
    svx_job_size smooth = {.voxels = (double)voxels, .unknowns = (double)voxels, .phases = 1},
                 rough = smooth;
    rough.roughness = (double)wall_faces / 2 / fmax((double)voxels, 1);
    return (int64_t)(svx_footprint(&job, rough) - svx_footprint(&job, smooth));
}
