/* --timings: time, messages and bytes by phase and multigrid level. */
#include "cli/options.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <sparvox/timings.h>

#include "cli/json.h"

enum { TIMINGS = 256 };

static error_t parse(int key, char *argument, struct argp_state *state)
{
    (void)argument;
    cli_session *session = state->input;
    if (key != TIMINGS) return ARGP_ERR_UNKNOWN;
    session->timings = cli_ok(session, svx_timings_start(session->ctx));
    return session->timings ? 0 : ECANCELED;
}

static const struct argp_option options[] = {
    {"timings", TIMINGS, NULL, 0,
     "Also print time, messages and bytes by phase and multigrid level. This slows a GPU", -1},
    {0}};

const struct argp cli_timings_option = {.options = options, .parser = parse};

static json_t *as_json(size_t count, const svx_timing *timings)
{
    json_t *list = json_array();
    for (const svx_timing *t = timings; t < timings + count; t++)
        // clang-format off
        json_array_append_new(list, json_pack("{ss si sI sI sf sf sI sI sI sI sI}",
            "phase", t->phase,
            "level", t->level,
            "visits", (json_int_t)t->visits,
            "rows", (json_int_t)t->rows,
            "seconds", t->seconds,
            "mpi_seconds", t->mpi_seconds,
            "exchanges", (json_int_t)t->exchanges,
            "messages", (json_int_t)t->messages,
            "bytes", (json_int_t)t->bytes,
            "collectives", (json_int_t)t->collectives,
            "collective_bytes", (json_int_t)t->collective_bytes));
    // clang-format on
    return list;
}

static void print_table(FILE *out, size_t count, const svx_timing *timings)
{
    fprintf(out, "\n%-10s %5s %7s %10s %9s %9s %9s %9s %12s %11s %12s\n", "phase", "level",
            "visits", "rows", "seconds", "in MPI", "exchanges", "messages", "bytes", "collectives",
            "bytes");
    for (const svx_timing *t = timings; t < timings + count; t++)
        fprintf(out,
                "%-10s %5d %7" PRId64 " %10" PRId64 " %9.4f %9.4f %9" PRId64 " %9" PRId64
                " %12" PRId64 " %11" PRId64 " %12" PRId64 "\n",
                t->phase, t->level, t->visits, t->rows, t->seconds, t->mpi_seconds, t->exchanges,
                t->messages, t->bytes, t->collectives, t->collective_bytes);
    fputs("Times are means over the ranks; each count is the largest on any rank.\n", out);
}

/* A batch solves its other images even if one is refused. */
static bool has_run(const cli_session *session, size_t count, const svx_timing *timings)
{
    for (const svx_timing *t = timings; t < timings + count; t++)
        if (strcmp(t->phase, "solve") == 0) return true;
    return count > 1 && session->exit_status != CLI_BAD_USAGE; /* "other" is always there */
}

void cli_timings_report(cli_session *session)
{
    size_t count = 0;
    const svx_timing *timings = NULL;
    if (!cli_ok(session, svx_timings_get(session->ctx, &count, &timings)) || !cli_prints(session))
        return;
    if (session->json ? !session->held_json : !has_run(session, count, timings)) return;
    if (svx_context_backend(session->ctx) == SVX_BACKEND_CUDA)
        cli_say(session, "with --timings the GPU waits at every level and replays no CUDA graph, "
                         "so this run was slower than one without");
    if (session->json) {
        json_object_set_new(session->held_json, "timings", as_json(count, timings));
        cli_json_write(session->out, session->held_json);
    } else {
        print_table(session->out, count, timings);
    }
}
