/* The signals that ask a run to save and stop. */
#include "io/checkpoint/format.h"

#include <sparvox/checkpointer.h>

#include <signal.h>
#include <stdatomic.h>
#include <time.h>

/* One Ctrl-C can arrive twice, from the terminal and through a launcher. */
enum { ECHO_MILLISECONDS = 1000 };

/* Signals belong to the process, and any thread may get them. */
static atomic_bool is_pending;
static atomic_llong first_interrupt; /* in milliseconds; 0 if there was none */

static void note_signal(int number)
{
    is_pending = true;
    if (number != SIGINT) return;
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    long long now = 1000LL * clock.tv_sec + clock.tv_nsec / 1000000, first = 0;
    if (atomic_compare_exchange_strong(&first_interrupt, &first, now) ||
        now - first < ECHO_MILLISECONDS)
        return;
    signal(SIGINT, SIG_DFL);
    raise(SIGINT);
}

/* SIGHUP is ignored under nohup, and SIGINT in a script's background. That is remembered, since the
 * libraries that MPI loads may put handlers of their own in place between two calls. */
void svx_catch_stop_signals(void)
{
    static const int numbers[] = {SIGUSR1, SIGUSR2, SIGTERM, SIGXCPU, SIGHUP, SIGINT};
    static atomic_bool stays_ignored[sizeof numbers / sizeof *numbers];
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction action;
        sigaction(numbers[i], NULL, &action);
        if (action.sa_handler == SIG_IGN && (numbers[i] == SIGHUP || numbers[i] == SIGINT))
            stays_ignored[i] = true;
        action = (struct sigaction){.sa_handler = stays_ignored[i] ? SIG_IGN : note_signal,
                                    .sa_flags = SA_RESTART};
        sigaction(numbers[i], &action, NULL);
    }
}

bool svx_take_stop_signal(void)
{
    return atomic_exchange(&is_pending, false);
}
