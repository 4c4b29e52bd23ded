/* The names here are in users' checkpoints: add to them, but change none. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "cli/commands/diffuse/diffuse.h"
#include "cli/numbers.h"

/* Adds to the array `text`. */
#define APPEND(text, ...) snprintf(text + strlen(text), sizeof text - strlen(text), __VA_ARGS__)

static void spell_phases(const cli_diffuse_request *r, cli_diffuse_attributes *a)
{
    for (size_t i = 0; i < r->problem.phases; i++) {
        bool conducts = r->input.diffusivity[i] > 0;
        cli_spelling one = cli_spell_phase(r->input.values[i],
                                           conducts ? r->input.diffusivity[i] : r->surface_rate[i]);
        if (conducts) APPEND(a->phases, "%s%s", *a->phases ? " " : "", one.text);
        if (!conducts) APPEND(a->surfaces, "%s%s", *a->surfaces ? " " : "", one.text);
        if (r->storage[i] < 1)
            APPEND(a->porosities, "%s%s", *a->porosities ? " " : "",
                   cli_spell_phase(r->input.values[i], r->storage[i]).text);
    }
    if (!*a->surfaces) APPEND(a->surfaces, "none");
    if (!*a->porosities) APPEND(a->porosities, "none");
}

static void spell_outside(const svx_selection *selection, cli_diffuse_attributes *a)
{
    for (size_t i = 0; i < selection->outside_ranges; i++)
        APPEND(a->outside, "%s%s", i > 0 ? " " : "", cli_spell_values(selection->outside[i]).text);
    if (!*a->outside) APPEND(a->outside, "none");
    a->cylinder = selection->cylinder.is_given ? cli_spell_cylinder(&selection->cylinder)
                                               : (cli_spelling){"none"};
}

static void spell_faces(const svx_transient_problem *problem, cli_diffuse_attributes *a)
{
    for (int side = 0; side < 6; side++) {
        svx_face face = problem->faces[side / 2][side % 2];
        if (face.fixed)
            APPEND(a->faces, "%s%c%c=%s", *a->faces ? " " : "", "zyx"[side / 2], "-+"[side % 2],
                   cli_exactly(face.value).text);
    }
    if (!*a->faces) APPEND(a->faces, "none");
}

static svx_attribute text(const char *name, char *words)
{
    return (svx_attribute){name, .values = words, .kind = SVX_TEXT_SETTING};
}

void cli_diffuse_list_attributes(cli_diffuse_run *run)
{
    cli_diffuse_request *request = &run->request;
    cli_diffuse_attributes *a = &run->attributes;
    svx_transient_state *state = &run->state;
    svx_selection *selection = &request->input.selection;
    *a = (cli_diffuse_attributes){.crop = cli_spell_crop(selection)};
    spell_phases(request, a);
    spell_faces(&request->problem, a);
    spell_outside(selection, a);
    const svx_attribute list[] = {
        text("command", "diffuse"),
        text("--phase", a->phases),
        text("--surface", a->surfaces),
        text("--face", a->faces),
        text("--crop", a->crop.text),
        {"--mirror", SVX_I32, 1, &selection->mirror, SVX_SETTING},
        {"--refine", SVX_I32, 1, &selection->refine, SVX_SETTING},
        {"--voxel", SVX_F64, 3, selection->spacing, SVX_SETTING},
        {"--initial", SVX_F64, 1, &request->initial, SVX_SETTING},
        {"--decay", SVX_F64, 1, &request->problem.decay, SVX_SETTING},
        {"--dt", SVX_F64, 1, &request->dt, SVX_SETTING},
        {"--tol", SVX_F64, 1, &request->problem.tolerance, SVX_SETTING},
        text("image", a->image),
        {"steps", SVX_I64, 1, &state->steps, SVX_STATE},
        {"time", SVX_F64, 1, &state->time, SVX_STATE},
        {"iterations", SVX_I64, 1, &state->iterations, SVX_STATE},
        {"mean", SVX_F64, 1, &state->mean, SVX_STATE},
        {"initial_amount", SVX_F64, 1, &state->initial_amount, SVX_STATE},
        {"uptake", SVX_F64, 1, &state->uptake, SVX_STATE},
        {"inflow", SVX_F64, 1, &state->inflow, SVX_STATE},
        {"outflow", SVX_F64, 1, &state->outflow, SVX_STATE},
        {"decayed", SVX_F64, 1, &state->decayed, SVX_STATE},
        {"reacted", SVX_F64, 1, &state->reacted, SVX_STATE},
        {"mass_balance_error", SVX_F64, 1, &state->mass_balance_error, SVX_STATE}};
    const svx_attribute later[] = {
        text(CLI_WALLS_ATTRIBUTE,
             request->input.walls ? (char *)cli_walls_name(request->input.walls) : "left out"),
        text("--porosity", a->porosities),
        text("--outside", a->outside),
        text("--cylinder", a->cylinder.text),
        {"csv_place", SVX_U64, 1, &run->csv_place, SVX_STATE}};
    _Static_assert(sizeof list + sizeof later <= sizeof a->list, "the list needs more room");
    a->count_in_0_1 = sizeof list / sizeof *list;
    a->count = a->count_in_0_1 + sizeof later / sizeof *later;
    memcpy(a->list, list, sizeof list);
    memcpy(a->list + a->count_in_0_1, later, sizeof later);
}

/* The image is identified by its contents and not its name, so that it may be moved. */
void cli_diffuse_note_image(cli_diffuse_run *run, uint64_t checksum)
{
    cli_diffuse_attributes *all = &run->attributes;
    const int64_t *shape = run->scan.domain.shape, refine = run->request.input.selection.refine;
    APPEND(all->image, "%" PRId64 " x %" PRId64 " x %" PRId64 " with checksum %016" PRIx64,
           shape[0] * refine, shape[1] * refine, shape[2] * refine, checksum);
    for (const svx_attribute *a = all->list; a < all->list + all->count; a++) {
        size_t bytes = a->kind == SVX_TEXT_SETTING
                           ? strlen(a->values)
                           : a->count * (a->type == SVX_I32 ? sizeof(int32_t) : sizeof(double));
        if (a->kind != SVX_STATE)
            run->settings = XXH3_64bits_withSeed(a->values, bytes, run->settings);
    }
}
