/* What the command needs of its process. All the rest is behind cli_run. */
#include <fcntl.h>
#include <jansson.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/run.h"
#include "cli/session.h"

/* JSON is built in many places, and going on without a part would leave a gap that nobody is told
 * of. As after a kill, the launcher ends the other ranks, and every file is whole or absent. */
static void *allocate_or_exit(size_t bytes)
{
    void *memory = malloc(bytes);
    if (memory) return memory;
    fputs("sparvox: out of memory for the results\n", stderr);
    _exit(CLI_FAILED);
}

int main(int argc, char **argv)
{
    (void)argc;
    cli_call call = {NULL, argv, stdout, stderr, cli_now(), .shows_progress = true};
    /* MPI would otherwise open something of its own in its place. */
    if (fcntl(STDOUT_FILENO, F_GETFD) < 0) {
        fputs("sparvox: standard output is closed\n", stderr);
        return CLI_FAILED;
    }
    /* Writes then fail and are reported, instead of killing the process. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    cli_diffuse_catch_signals(argv);
    json_set_alloc_funcs(allocate_or_exit, free);
    /* Kernels then load at the start rather than in the middle of a timed solve. */
    setenv("CUDA_MODULE_LOADING", "EAGER", 0);

    svx_status status = svx_context_create(&call.ctx);
    if (status != SVX_OK) {
        fprintf(stderr, "sparvox: %s\n", svx_context_message(NULL));
        return cli_exit_status(status);
    }
    int exit_status = cli_run(&call);
    svx_context_destroy(call.ctx);
    return exit_status;
}
