#include "cli/run.h"

#include <errno.h>
#include <locale.h>
#include <string.h>
#include <unistd.h>

#include <sparvox/property.h>

#include "cli/options.h"

static const struct command {
    const char *name, *summary;
    void (*run)(cli_session *session, int argc, char **argv);
} commands[] = {{"rev", "How those vary among random cubes of several sizes", cli_rev},
                {"diffuse", "Transient diffusion with decay and surface reaction", cli_diffuse},
                {"solve", "Solve a linear system from Matrix Market files", cli_solve},
                {"info", "Describe a file, and the memory that a solve will need", cli_info},
                {"generate", "Write a sample image", cli_generate},
                {0}};

static void print_help(FILE *out)
{
    fprintf(out, "%s\n",
            "Usage: sparvox COMMAND [OPTION...]\n"
            "Computes transport through 3D images, on GPUs or CPUs, alone or under MPI.\n\n"
            "Commands:");
    for (size_t i = 0; svx_property_at(i); i++)
        fprintf(out, "  %-14s%s\n", svx_property_at(i)->name, svx_property_at(i)->summary);
    for (const struct command *c = commands; c->name; c++)
        fprintf(out, "  %-14s%s\n", c->name, c->summary);
    fprintf(out, "%s\n",
            "\nExamples:\n"
            "  sparvox generate spheres sample.tif --porosity 0.3\n"
            "  sparvox tortuosity sample.tif --phase 0\n"
            "  mpirun -n 4 sparvox tortuosity sample.tif --phase 0 --axis z --json\n\n"
            "'sparvox COMMAND --help' lists a command's options; --version gives the version.\n"
            "Exit status: 0 done, 1 failed while running, 2 bad usage or bad input,\n"
            "75 stopped early with a checkpoint.");
}

static void dispatch(cli_session *session, int argc, char **argv)
{
    const char *word = argc > 1 ? argv[1] : "";
    const struct command *command = commands;
    while (command->name && strcmp(word, command->name) != 0) command++;
    if (svx_property_find(word)) {
        cli_property(session, argc - 1, argv + 1);
    } else if (command->name) {
        command->run(session, argc - 1, argv + 1);
    } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 ||
               strcmp(word, "help") == 0) {
        if (cli_prints(session)) print_help(session->out);
    } else if (strcmp(word, "--version") == 0) {
        if (cli_prints(session)) fprintf(session->out, "sparvox %s\n", svx_version());
    } else {
        cli_say(session,
                "%s%s%sbegin with a command such as tortuosity; 'sparvox --help' lists them",
                *word ? "'" : "", word, *word ? "' is not a command; " : "");
        session->exit_status = CLI_BAD_USAGE;
    }
}

int cli_run(cli_call *call)
{
    cli_session session = {call->ctx,   call->words,
                           call->out,   call->err,
                           call->array, .began = call->began > 0 ? call->began : cli_now()};
    session.start_seconds = cli_now() - session.began;
    gethostname(session.host, sizeof session.host - 1);
    /* Numbers have a decimal point, whatever the caller's locale. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), callers = uselocale(plain);
    int count = 0;
    while (call->words[count]) count++;
    if (call->shows_progress) cli_progress_start(&session.progress, call->ctx, call->err);
    dispatch(&session, count, call->words);
    if (session.timings) cli_timings_report(&session);
    if (fflush(call->out) != 0 || ferror(call->out))
        (void)cli_stop(&session, CLI_FAILED, "cannot write to standard output: %s",
                       strerror(errno));
    if (call->shows_progress) svx_context_on_progress(call->ctx, NULL, NULL);
    uselocale(callers);
    if (plain) freelocale(plain);
    call->status = session.failure;
    return session.exit_status;
}
