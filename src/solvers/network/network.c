#include "src/solvers/network/network.h"

#include <math.h>

#include <sparvox/poisson.h>

#include "core/timers.h"
#include "kernels/solvers/network/assembly_kernels.h"
#include "src/grid/gather_table.h"

svx_status svx_units_choose(const svx_grid *grid, double least, double most, svx_units *out)
{
    double *edge = out->edge;
    for (int axis = 0; axis < 3; axis++)
        edge[axis] = grid->domain.spacing[axis] > 0 ? grid->domain.spacing[axis] : 1;
    double shortest = fmin(fmin(edge[0], edge[1]), edge[2]);
    double aspect = fmax(fmax(edge[0], edge[1]), edge[2]) / shortest;
    out->conductivity = most;
    out->rate = most / shortest / shortest;
    for (int axis = 0; axis < 3; axis++) out->along[axis] = pow(shortest / edge[axis], 2);

    SVX_REQUIRE(grid->ctx, (float)(most / least) <= SVX_MAX_CONTRAST,
                "the coefficients %g and %g differ by more than a factor of %g; leave the voxels "
                "that hardly conduct out",
                least, most, SVX_MAX_CONTRAST);
    SVX_REQUIRE(
        grid->ctx, (float)(most / least * aspect * aspect) <= SVX_MAX_CONTRAST,
        "a voxel's edges differ by a factor of %g and the coefficients by one of %g, so the "
        "conductances differ by more than the limit of %g",
        aspect, most / least, SVX_MAX_CONTRAST);
    SVX_REQUIRE(grid->ctx, isnormal(out->rate),
                "the coefficient %g over the square of the voxel edge %g is out of range", most,
                shortest);
    return SVX_OK;
}

static bool has_odd_period(svx_blocks_view blocks)
{
    for (int axis = 0; axis < 3; axis++)
        if (blocks.periodic[axis] && blocks.shape[axis] % 2) return true;
    return false;
}

/* Lengthens each periodic axis of odd length by a layer, which always lies in its last blocks. */
static svx_status make_periods_even(svx_arena *arena, svx_topology *topology)
{
    svx_blocks_view odd = topology->blocks;
    if (!has_odd_period(odd)) return SVX_OK;
    for (int axis = 0; axis < 3; axis++)
        if (odd.periodic[axis]) topology->blocks.shape[axis] += odd.shape[axis] % 2;

    size_t ghost_words = topology->halo->ghosts * SVX_BLOCK_WORDS;
    uint64_t *rim = SVX_NEW(arena, uint64_t, ghost_words);
    SVX_TRY(arena->status);
    SVX_LAUNCH(arena->ctx, add_auxiliaries_to_rim, ghost_words, odd, topology->owned_words,
               topology->rim, rim);
    topology->rim = rim;
    return SVX_OK;
}

/* Tabulates the conductances that svx_medium describes, by phase and axis. */
static svx_status tabulate(svx_arena *arena, const svx_medium *medium, svx_network *network)
{
    SVX_SCRATCH(scratch, arena->ctx);
    const double one = 1, *of_phase = medium->of_phase, *conductivity = of_phase ? of_phase : &one;
    size_t materials = of_phase ? network->topology.phases : 1,
           columns = SVX_TO_MATERIAL + materials;
    size_t rows = 3 * materials;
    double *table = SVX_NEW_HOST(&scratch, double, (rows * columns)), *on_backend = NULL;
    SVX_TRY(scratch.status);
    for (size_t k = 0; k < rows; k++) {
        double *row = table + k * columns, from = conductivity[k / 3],
               along = medium->units.along[k % 3];
        row[SVX_TO_DIRICHLET] = 2 * along * from;
        for (size_t to = 0; to < materials; to++)
            row[SVX_TO_MATERIAL + to] = 2 * along / (1 / from + 1 / conductivity[to]);
    }
    SVX_TRY(SVX_UPLOAD(arena, table, rows * columns, &on_backend));

    for (int colour = 0; colour < SVX_COLOURS; colour++) {
        svx_colour *part = &network->colours[colour];
        const svx_numbering *voxels = &network->voxels[colour];
        part->conductances = (svx_conductances){on_backend, (uint32_t)columns};
        if (materials > 1)
            SVX_TRY(svx_numbering_phases(arena, network->topology, voxels, &part->material));
        else
            part->material = SVX_NEW_ZEROS(arena, uint8_t, svx_exchange_size(&voxels->halo));
        network->colours[!colour].their_material = part->material;
    }
    return arena->status;
}

/* `topology` is the grid's own, whose odd periods show where the auxiliary nodes are. */
static svx_status store(svx_arena *arena, svx_topology topology, const svx_medium *medium,
                        svx_network *network)
{
    svx_context *ctx = arena->ctx;
    SVX_SCRATCH(scratch, ctx);
    const double *along = medium->units.along, *const *of_face = medium->of_face;
    double *of_phase = NULL, *taken = NULL;
    svx_resistivities resistivity[SVX_COLOURS];
    if (medium->of_phase)
        SVX_TRY(SVX_UPLOAD(&scratch, medium->of_phase, topology.phases, &of_phase));
    for (int colour = 0; colour < SVX_COLOURS; colour++) {
        const svx_numbering *voxels = &network->voxels[colour];
        for (int dir = 0; dir < SVX_DIRECTIONS; dir++) {
            if (dir == 0 || of_face[dir] != of_face[dir - 1]) {
                taken = SVX_NEW(&scratch, double, svx_exchange_size(&voxels->halo));
                SVX_TRY(scratch.status);
                SVX_LAUNCH(ctx, take_resistivities, topology.owned_words, topology.blocks,
                           topology.voxels, voxels->view, of_phase ? of_phase : of_face[dir],
                           of_phase ? topology.phase : NULL, taken);
                SVX_TRY(svx_exchange_fill(&voxels->halo, sizeof *taken, taken));
            }
            resistivity[colour].to[dir] = taken;
        }
    }
    for (int colour = 0; colour < SVX_COLOURS; colour++) {
        svx_colour *part = &network->colours[colour];
        double *stored = SVX_NEW(arena, double, (SVX_DIRECTIONS * part->gather.rows));
        SVX_TRY(arena->status);
        SVX_LAUNCH(ctx, store_conductances, part->gather.rows, part->gather, resistivity[colour],
                   resistivity[!colour], stored, {along[0], along[1], along[2]});
        part->stored = stored;
    }
    return SVX_OK;
}

svx_form svx_network_form(svx_blocks_view blocks, const svx_medium *medium)
{
    if (medium->of_face[0] || has_odd_period(blocks)) return SVX_STORED;
    bool cubes = svx_units_are_cubic(&medium->units);
    return cubes && !medium->of_phase && !medium->shift ? SVX_UNIFORM : SVX_TABULATED;
}

svx_status svx_network_create(svx_arena *arena, svx_topology topology, const uint64_t *masks,
                              const svx_medium *medium, svx_network *out)
{
    SVX_TIMED(topology.ctx, SVX_SETTING_UP);
    *out = (svx_network){.topology = topology, .dirichlet_faces = medium->dirichlet_faces};
    SVX_TRY(make_periods_even(arena, &out->topology));
    uint64_t *red = SVX_NEW(arena, uint64_t, topology.words);
    uint64_t *black = SVX_NEW(arena, uint64_t, topology.words);
    SVX_TRY(arena->status);
    SVX_LAUNCH(topology.ctx, split_colours, topology.owned_words, topology.blocks, masks, red,
               black);
    SVX_TRY(svx_numbering_create(arena, out->topology, red, &out->voxels[SVX_RED]));
    SVX_TRY(svx_numbering_create(arena, out->topology, black, &out->voxels[SVX_BLACK]));

    svx_form form = svx_network_form(topology.blocks, medium);
    for (int colour = 0; colour < SVX_COLOURS; colour++) {
        svx_colour *part = &out->colours[colour];
        part->form = form;
        part->even_shift = medium->even_shift;
        SVX_TRY(svx_gather_table_create(arena, out->topology, &out->voxels[colour],
                                        &out->voxels[!colour], &part->gather));
        if (medium->dirichlet_faces)
            SVX_LAUNCH(topology.ctx, set_dirichlet_slots, topology.owned_words, topology.blocks,
                       out->voxels[colour].view, medium->dirichlet_faces, part->gather);
        if (!medium->shift) continue;
        double *shift = SVX_NEW(arena, double, part->gather.rows);
        SVX_TRY(arena->status);
        svx_network_gather(out, colour, medium->shift, 1, shift);
        part->shift = shift;
    }
    if (form == SVX_TABULATED) SVX_TRY(tabulate(arena, medium, out));
    if (form == SVX_STORED) SVX_TRY(store(arena, topology, medium, out));
    return svx_synchronize(topology.ctx); /* a sweep reads the tables before it waits */
}

svx_status svx_network_strengthen(svx_network *network, uint8_t *const gains[SVX_COLOURS])
{
    svx_colour *parts = network->colours;
    bool is_stored = parts->form == SVX_STORED;
    for (int colour = 0; colour < SVX_COLOURS; colour++) {
        const svx_exchange *halo = &network->voxels[colour].halo;
        parts[colour].gain = gains[colour];
        parts[colour].gain_stride = svx_exchange_size(halo);
        for (size_t dir = 0; dir < SVX_DIRECTIONS && is_stored; dir++)
            SVX_TRY(svx_exchange_fill(halo, 1, gains[colour] + dir * parts[colour].gain_stride));
    }
    if (!is_stored) return SVX_OK;
    for (int colour = 0; colour < SVX_COLOURS; colour++)
        SVX_LAUNCH(network->topology.ctx, apply_stored_gains, parts[colour].gather.rows,
                   parts[colour], parts[!colour], (double *)parts[colour].stored);
    parts[SVX_RED].gain = parts[SVX_BLACK].gain = NULL;
    return SVX_OK;
}

void svx_network_gather(const svx_network *network, int colour, const double *from, double factor,
                        double *to)
{
    svx_topology topology = network->topology;
    SVX_LAUNCH(topology.ctx, gather_colour, svx_word_parts(topology.ctx, topology.owned_words),
               topology.voxels, network->voxels[colour].view, from, factor, to);
}

void svx_network_scatter(const svx_network *network, const double *from_red,
                         const double *from_black, double factor, double *to)
{
    svx_topology topology = network->topology;
    SVX_LAUNCH(topology.ctx, scatter_colours, svx_word_parts(topology.ctx, topology.owned_words),
               topology.voxels, network->voxels[SVX_RED].view, network->voxels[SVX_BLACK].view,
               from_red, from_black, factor, to);
}
