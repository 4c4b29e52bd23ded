/* One run of the program. Every rank takes the same steps and only rank 0 prints. */
#ifndef SVX_CLI_SESSION_H
#define SVX_CLI_SESSION_H

#include <limits.h>
#include <stdio.h>

#include <sparvox/core.h>

#include "cli/progress.h"

enum { CLI_FAILED = 1, CLI_BAD_USAGE = 2 };

typedef struct cli_session {
    svx_context *ctx;
    char *const *command_line; /* ends in NULL */
    FILE *out, *err;
    const struct svx_image_array *array; /* as in cli_call */
    double began, start_seconds;
    cli_progress progress;
    svx_backend backend;  /* as asked for */
    bool has_backend;     /* it has started */
    char why_no_gpu[512]; /* if `auto` has fallen back to the CPU */
    bool json, timings;
    struct json_t *held_json;     /* the output, while it waits for the timings */
    char host[HOST_NAME_MAX + 1]; /* for a failure of one rank, which may be its node's fault */
    int exit_status;
    svx_status failure; /* of the last library call that failed */
} cli_session;

/* Each command gets the arguments from its own name on. */
void cli_property(cli_session *session, int argc, char **argv); /* such as tortuosity */
void cli_solve(cli_session *session, int argc, char **argv);
void cli_rev(cli_session *session, int argc, char **argv);
void cli_info(cli_session *session, int argc, char **argv);
void cli_generate(cli_session *session, int argc, char **argv);
void cli_diffuse(cli_session *session, int argc, char **argv);
/* Comes before MPI starts, and so before the options can be parsed. */
void cli_diffuse_catch_signals(char *const *command_line);

static inline bool cli_prints(const cli_session *session)
{
    return svx_context_rank(session->ctx) == 0;
}

/* One line on the error stream. */
void cli_say(cli_session *session, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Says why the run ends, and yields false. */
#define cli_stop(session, status, ...)                                                             \
    (cli_say(session, __VA_ARGS__), (session)->exit_status = (status), false)

/* Passes a failure up to whoever will say it. */
#define CLI_TRY(call)                                                                              \
    do {                                                                                           \
        svx_status tried = (call);                                                                 \
        if (tried != SVX_OK) return tried;                                                         \
    } while (0)

typedef struct cli_message {
    char text[4096];
} cli_message;

/* Replaces each setting that the library names in backquotes by the command's option for it. */
cli_message cli_respell(const char *text);
/* The message of the call that has just failed, with that spelling. */
cli_message cli_library_message(const cli_session *session);
int cli_exit_status(svx_status status);
/* Whether a library call went well. If not, stops with its message. */
bool cli_ok(cli_session *session, svx_status status);

/* These three are collective. The first gives every rank the gravest exit status of any. */
bool cli_all_ranks_ok(cli_session *session);
/* Stops the run, and says why, unless every rank has. */
bool cli_all_have_memory(cli_session *session, bool has_memory);
/* Quicker, where only rank 0 can have failed: it alone looks at files. */
bool cli_rank_0_ok(cli_session *session);

bool cli_start_backend(cli_session *session);
/* For work that needs no GPU: `auto` stays on the CPU, but `cuda` without one is still an error. */
bool cli_start_backend_if_named(cli_session *session);
/* Tells what `--backend auto` chose and why, and whether cores stay idle. It comes after the input
 * is read, so a refusal stands alone. */
void cli_announce_backend(cli_session *session);

#endif
