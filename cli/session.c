#include "cli/session.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void cli_say(cli_session *session, const char *format, ...)
{
    if (!cli_prints(session)) return;
    cli_progress_clear(&session->progress);
    cli_message line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line.text, sizeof line.text, format, arguments);
    va_end(arguments);
    fprintf(session->err, "sparvox: %s\n", line.text);
}

int cli_exit_status(svx_status status)
{
    bool refused = status == SVX_ERR_ARGUMENT || status == SVX_ERR_INPUT || status == SVX_ERR_LIMIT;
    return refused ? CLI_BAD_USAGE : CLI_FAILED;
}

cli_message cli_respell(const char *text)
{
    static const struct spelling {
        const char *field, *option;
    } spellings[] = {{"to change that, give `spacing`",
                      "--voxel file also takes its unit, and --voxel Z,Y,X overrides it"},
                     {"cubes; give `spacing`", "cubes; give --voxel Z,Y,X"},
                     {"`phases`", "--phase V or --phase LO..HI"},
                     {"`spacing`", "--voxel 2um or --voxel Z,Y,X"},
                     {"`shape` (z, y, x)", "--shape Z,Y,X"},
                     {"`shape`", "--shape"},
                     {"`dtype`", "--dtype"},
                     {"`offset`", "--offset"},
                     {"`big_endian`", "--big-endian"},
                     {"`dataset`", "--dataset"},
                     {"`channel`", "--channel"},
                     {"`cylinder`", "--cylinder AXIS[,RADIUS]"},
                     {"`outside`", "--outside V"},
                     {"`porosity`", "--porosity"},
                     {"`voxel`", "--voxel"},
                     {"`periodic`", "--periodic"},
                     {"`axis`", "--axis"},
                     {"`sizes`", "--sizes"},
                     {"`dt`", "--dt"},
                     {"`tolerance`", "--tol"},
                     {0}};
    cli_message message = {""};
    size_t used = 0;
    for (const char *rest = text; *rest && used < sizeof message;) {
        const struct spelling *s = spellings;
        while (s->field && strncmp(rest, s->field, strlen(s->field)) != 0) s++;
        used += (size_t)snprintf(message.text + used, sizeof message - used,
                                 s->field ? "%s" : "%.1s", s->field ? s->option : rest);
        rest += s->field ? strlen(s->field) : 1;
    }
    return message;
}

cli_message cli_library_message(const cli_session *session)
{
    return cli_respell(svx_context_message(session->ctx));
}

bool cli_ok(cli_session *session, svx_status status)
{
    if (status != SVX_OK) session->failure = status;
    return status == SVX_OK ||
           cli_stop(session, cli_exit_status(status), "%s", cli_library_message(session).text);
}

bool cli_start_backend(cli_session *session)
{
    double began = cli_now();
    svx_status status = svx_context_use(session->ctx, session->backend);
    session->start_seconds += cli_now() - began;
    session->has_backend = status == SVX_OK;
    if (status != SVX_OK) session->failure = status;
    if (session->backend == SVX_BACKEND_AUTO && svx_context_gpu(session->ctx) < 0)
        snprintf(session->why_no_gpu, sizeof session->why_no_gpu, " (%s)",
                 svx_context_message(session->ctx));
    return status == SVX_OK ||
           cli_stop(session, CLI_BAD_USAGE, "%s; without a GPU, use --backend cpu",
                    svx_context_message(session->ctx));
}

bool cli_start_backend_if_named(cli_session *session)
{
    return session->backend == SVX_BACKEND_AUTO || cli_start_backend(session);
}

void cli_announce_backend(cli_session *session)
{
    const svx_context *ctx = session->ctx;
    int ranks = svx_context_ranks(ctx);
    if (session->backend == SVX_BACKEND_AUTO)
        cli_say(session, "using %s: %d rank%s with %s%s",
                svx_context_backend(ctx) == SVX_BACKEND_CUDA ? "CUDA" : "the CPU", ranks,
                ranks == 1 ? "" : "s, each", svx_context_device(ctx), session->why_no_gpu);
    if (svx_context_warning(ctx)) cli_say(session, "warning: %s", svx_context_warning(ctx));
}
