/* sparvox diffuse: transient transport through an image, in a run that can stop and go on. */
#include "cli/commands/diffuse/diffuse.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

void cli_diffuse_catch_signals(char *const *command_line)
{
    for (char *const *word = command_line; *word; word++)
        if (strncmp(*word, "--checkpoint", strlen("--checkpoint")) == 0) svx_catch_stop_signals();
}

/* Checkpoints will hold the first `count` attributes. */
static bool make_checkpointer(cli_diffuse_run *r, size_t count)
{
    svx_checkpoint_plan plan = r->request.plan;
    plan.attribute_count = count;
    plan.attributes = r->attributes.list;
    if (plan.max_seconds > 0)
        plan.max_seconds = fmax(plan.max_seconds - (cli_now() - r->session->began), DBL_MIN);
    svx_checkpointer_destroy(r->checkpointer);
    return cli_ok(r->session, svx_checkpointer_create(r->session->ctx, &plan, &r->checkpointer));
}

/* Leaves no grid if the back end cannot start, which has been said. */
static svx_status read_grid(cli_diffuse_run *r)
{
    cli_input *input = &r->request.input;
    svx_selection *selection = &input->selection;
    selection->job =
        (svx_job){.kind = SVX_JOB_TRANSIENT,
                  .diffusivity = input->diffusivity,
                  .walls = input->walls,
                  .field_bytes = sizeof(double) + (r->request.output ? 3 * sizeof(float) : 0)};
    double began = cli_now();
    svx_image *image = NULL;
    svx_voxels *voxels = NULL;
    CLI_TRY(cli_input_open(input, input->path, &image, selection));
    svx_status status = svx_image_check(image, selection);
    if (status == SVX_OK) r->scan = cli_scan_of(image, *selection);
    r->read_seconds = cli_now() - began;
    if (status == SVX_OK)
        status = cli_input_select(r->session, image, selection, &voxels, &r->read_seconds);
    svx_image_close(image);
    if (voxels) status = svx_grid_from_voxels(voxels, &r->grid);
    svx_voxels_destroy(voxels);
    return status;
}

static svx_status add_concentration(cli_diffuse_run *r)
{
    CLI_TRY(svx_job_check(&r->request.input.selection.job, r->grid));
    CLI_TRY(svx_field_create(r->grid, CLI_CONCENTRATION, SVX_F64, NAN, &r->concentration));
    /* With one phase there is no field of phases, but any field's checksum depends on which voxels
     * are active. */
    const svx_field *phase = svx_field_find(r->grid, "phase");
    uint64_t checksum = 0;
    CLI_TRY(svx_field_checksum(phase ? phase : r->concentration, &checksum));
    cli_diffuse_note_image(r, checksum);
    return SVX_OK;
}

static bool prepare(cli_diffuse_run *r)
{
    cli_session *session = r->session;
    const char *csv = r->request.csv;
    cli_diffuse_list_attributes(r);
    return cli_diffuse_check_files(&r->request) && make_checkpointer(r, r->attributes.count) &&
           (!csv || cli_ok(session, svx_lock_take(session->ctx, csv, 0, &r->csv_lock))) &&
           cli_ok(session, read_grid(r)) && r->grid && cli_ok(session, add_concentration(r));
}

static bool take_over(cli_diffuse_run *r, svx_grid *saved)
{
    const char *path = r->request.plan.path;
    const svx_transient_state *state = &r->state;
    svx_grid_destroy(r->grid);
    r->grid = saved;
    r->concentration = svx_field_find(saved, CLI_CONCENTRATION);
    if (!r->concentration || state->steps < 0)
        return cli_stop(r->session, CLI_BAD_USAGE, "%s was altered after sparvox diffuse saved it",
                        path);
    r->is_resumed = true;
    r->resumed_at_step = state->steps;
    return true;
}

static bool save(cli_diffuse_run *r)
{
    return cli_ok(r->session, svx_checkpointer_save(r->checkpointer, r->grid));
}

/* The checkpoint records where the CSV file is, so it is saved before a moved file gets more
 * rows. */
static bool save_if_csv_has_moved(cli_diffuse_run *r)
{
    return !cli_diffuse_record_locate(r) || r->began_in_0_1 || save(r);
}

/* A checkpoint is saved before the first step, so that the CSV file and the series always belong to
 * one. If its path is a link, the first save can change where the CSV file lies relative to it. */
static bool start_afresh(cli_diffuse_run *r)
{
    svx_quantity initial = {.constant = r->request.initial};
    bool has_record = r->request.csv || r->request.output;
    if (!cli_ok(r->session,
                svx_transient_start(r->transient, initial, r->concentration, &r->state)) ||
        !cli_diffuse_record_open(r) || !cli_diffuse_record_frame(r))
        return false;
    cli_diffuse_record_locate(r);
    return !has_record || (save(r) && save_if_csv_has_moved(r));
}

/* Only a new run is checked. One from release 0.1 may have begun with the default D of 1, and keeps
 * it. */
static bool has_diffusivities(const cli_diffuse_run *r)
{
    const char *phase = r->request.input.phase_without_d;
    return !phase || !r->request.input.has_unit ||
           cli_stop(r->session, CLI_BAD_USAGE,
                    "--voxel has a unit, so --phase %s needs its diffusivity in m^2/s, such as "
                    "--phase %s=2e-9",
                    phase, phase);
}

static bool is_of_release_0_1(svx_context *ctx, const char *path)
{
    svx_checkpoint_contents *contents = NULL;
    bool lacks_walls = svx_checkpoint_inspect(ctx, path, &contents) == SVX_OK;
    for (size_t i = 0; lacks_walls && i < contents->attribute_count; i++)
        lacks_walls = strcmp(contents->attributes[i].name, CLI_WALLS_ATTRIBUTE) != 0;
    svx_checkpoint_contents_destroy(contents);
    return lacks_walls;
}

/* A run from release 0.1 keeps the surfaces and the voxels that it began with. It also keeps its
 * list of attributes, so that the same command goes on with it each time. */
static bool resume(cli_diffuse_run *r, svx_grid **saved)
{
    cli_session *session = r->session;
    cli_input *input = &r->request.input;
    svx_status status = svx_checkpointer_resume(r->checkpointer, saved);
    if (status != SVX_ERR_INPUT) return cli_ok(session, status);
    cli_message refusal = cli_library_message(session);
    r->began_in_0_1 = is_of_release_0_1(session->ctx, r->request.plan.path);
    if (!r->began_in_0_1) return cli_stop(session, CLI_BAD_USAGE, "%s", refusal.text);
    if (!make_checkpointer(r, r->attributes.count_in_0_1) ||
        !cli_ok(session, svx_checkpointer_resume(r->checkpointer, saved)))
        return false;
    r->request.problem.walls = SVX_WALLS_VOXEL;
    memcpy(r->scan.domain.spacing, input->selection.spacing, sizeof r->scan.domain.spacing);
    if (!input->porous_count && !input->selection.outside_ranges &&
        !input->selection.cylinder.is_given)
        return true;
    svx_grid_destroy(*saved);
    return cli_stop(session, CLI_BAD_USAGE,
                    "%s began in release 0.1, without --porosity, --outside or --cylinder; leave "
                    "them out, or name another file",
                    r->request.plan.path);
}

static bool begin(cli_diffuse_run *r)
{
    cli_session *session = r->session;
    svx_transient_state *state = &r->state;
    svx_grid *saved = NULL;
    if (!resume(r, &saved) || !(saved ? take_over(r, saved) : has_diffusivities(r)) ||
        !cli_ok(session, svx_transient_create(r->grid, &r->request.problem, &r->transient)))
        return false;
    cli_diffuse_count_steps(&r->request, r->transient);
    if (!saved) return start_afresh(r);
    if (state->steps > r->request.whole_steps)
        return cli_stop(session, CLI_BAD_USAGE,
                        "%s is at time %.15g already; give a later --until, or name another file",
                        r->request.plan.path, state->time);
    if (!cli_diffuse_record_open(r) || !save_if_csv_has_moved(r)) return false;
    cli_say(session, "resuming from %s at step %" PRId64 ", time %.15g", r->request.plan.path,
            state->steps, state->time);
    if (r->began_in_0_1)
        cli_say(session,
                "this run began in release 0.1, and goes on as it began: its surfaces are bare "
                "voxel faces, as with --walls voxel%s",
                r->scan.domain.spacing[0] > 0 ? "" : ", and its voxels are cubes");
    return true;
}

static bool step(cli_diffuse_run *r, double dt, double end)
{
    if (!cli_ok(r->session, svx_transient_step(r->transient, dt, r->concentration, &r->state)))
        return false;
    r->state.time = end;
    if (cli_prints(r->session))
        cli_progress_tell(&r->session->progress, "stepping", end / r->request.until);
    return cli_diffuse_record_row(r);
}

/* A short last step is never saved. A run that is later taken further thus has the same steps, and
 * the same bits, as one that went there directly. */
static bool advance(cli_diffuse_run *r)
{
    const cli_diffuse_request *request = &r->request;
    const svx_transient_state *state = &r->state;
    svx_context_on_progress(r->session->ctx, NULL, NULL); /* a bar for each solve would flicker */
    while (state->steps < request->whole_steps) {
        double dt = 0, end = 0;
        cli_diffuse_next_step(request, r->transient, state->steps, &dt, &end);
        if (!step(r, dt, end)) return false;
        if (state->steps % request->output_every == 0 && !cli_diffuse_record_frame(r)) return false;
        bool is_last = state->steps == request->whole_steps;
        svx_advice advice = svx_checkpointer_advise(r->checkpointer);
        /* Save after the first step: the row for time 0 is the same in most runs, so it cannot
         * prove that the CSV file is this run's. */
        bool is_first_row = state->steps == 1 && request->csv;
        if ((advice != SVX_GO_ON || is_last || is_first_row) && !save(r)) return false;
        if (advice == SVX_SAVE_AND_STOP && (!is_last || request->short_step > 0)) return true;
    }
    r->finished = true;
    return (request->short_step == 0 || step(r, request->short_step, request->until)) &&
           cli_diffuse_record_frame(r);
}

void cli_diffuse(cli_session *session, int argc, char **argv)
{
    cli_diffuse_run r = {session, .framed_steps = -1};
    if (!cli_diffuse_parse(session, argc, argv, &r.request)) return;
    r.request.input.of_image = &r.of_image;
    if (prepare(&r) && begin(&r) && advance(&r) && cli_diffuse_report(&r) && !r.finished)
        (void)cli_stop(session, SVX_EXIT_STOPPED,
                       "stopped at step %" PRId64
                       " and saved %s; the same command goes on from there",
                       r.state.steps, r.request.plan.path);
    cli_csv_close(&r.csv);
    svx_series_close(r.series);
    svx_lock_release(r.csv_lock);
    svx_transient_destroy(r.transient);
    svx_grid_destroy(r.grid);
    svx_checkpointer_destroy(r.checkpointer);
}
