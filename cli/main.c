#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/json.h"
#include "cli/timings.h"

static const struct command {
    const char *name, *summary;
    void (*run)(cli_session *session, int argc, char **argv);
} commands[] = {{"tortuosity", "Effective diffusivity and tortuosity of an image", cli_tortuosity},
                {"permeability", "Permeability of an image, from Stokes flow", cli_permeability},
                {"rev", "How those vary among random cubes of several sizes", cli_rev},
                {"diffuse", "Transient diffusion with decay and surface reaction", cli_diffuse},
                {"solve", "Solve a linear system from Matrix Market files", cli_solve},
                {"info", "Describe a file, and the memory that a solve will need", cli_info},
                {"generate", "Write a sample image", cli_generate},
                {0}};

static void print_help(void)
{
    puts("Usage: sparvox COMMAND [OPTION...]\n"
         "Computes transport through 3D images, on GPUs or CPUs, alone or under MPI.\n\n"
         "Commands:");
    for (const struct command *c = commands; c->name; c++)
        printf("  %-14s%s\n", c->name, c->summary);
    puts("\nExamples:\n"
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
    if (command->name) {
        command->run(session, argc - 1, argv + 1);
    } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 ||
               strcmp(word, "help") == 0) {
        if (cli_prints(session)) print_help();
    } else if (strcmp(word, "--version") == 0) {
        if (cli_prints(session)) printf("sparvox %s\n", svx_version());
    } else {
        cli_say(session,
                "%s%s%sbegin with a command such as tortuosity; 'sparvox --help' lists them",
                *word ? "'" : "", word, *word ? "' is not a command; " : "");
        session->exit_status = CLI_BAD_USAGE;
    }
}

int main(int argc, char **argv)
{
    cli_session session = {.command_line = argv, .began = cli_now()};
    /* MPI would otherwise open something of its own in its place. */
    if (fcntl(STDOUT_FILENO, F_GETFD) < 0) {
        fputs("sparvox: standard output is closed\n", stderr);
        return CLI_FAILED;
    }
    /* Writes then fail and are reported, instead of killing the process. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    cli_diffuse_catch_signals(argv);
    cli_json_start();
    /* Kernels then load at the start rather than in the middle of a timed solve. */
    setenv("CUDA_MODULE_LOADING", "EAGER", 0);

    svx_status status = svx_context_create(&session.ctx);
    if (status != SVX_OK) {
        fprintf(stderr, "sparvox: %s\n", svx_context_message(NULL));
        return cli_exit_status(status);
    }
    session.start_seconds = cli_now() - session.began;
    cli_progress_start(&session.progress, session.ctx);
    dispatch(&session, argc, argv);
    if (session.timings) cli_timings_report(&session);
    if (fflush(stdout) != 0 || ferror(stdout))
        (void)cli_stop(&session, CLI_FAILED, "cannot write to standard output: %s",
                       strerror(errno));
    svx_context_destroy(session.ctx);
    return session.exit_status;
}
