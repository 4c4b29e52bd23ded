#include "cli/progress.h"

#include <math.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 30 };

static const double seconds_before_bar = 1, seconds_per_bar = 0.1, seconds_per_line = 10;

double cli_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void cli_progress_tell(void *user, const char *stage, double fraction)
{
    cli_progress *progress = user;
    double elapsed = cli_now() - progress->began, done = fmin(fmax(fraction, 0), 1);
    if (!progress->err || elapsed < progress->next_report) return;
    progress->next_report = elapsed + (progress->on_terminal ? seconds_per_bar : seconds_per_line);
    if (!progress->on_terminal) {
        fprintf(progress->err, "sparvox: %s, %.0f%% after %.0f s\n", stage, 100 * done, elapsed);
        return;
    }
    char bar[BAR_WIDTH + 1] = "";
    for (int i = 0; i < BAR_WIDTH; i++) bar[i] = i + 1 <= done * BAR_WIDTH ? '#' : '.';
    fprintf(progress->err, "\r[%s] %3.0f%% %s, %.0f s\033[K", bar, 100 * done, stage, elapsed);
    progress->bar_is_drawn = true;
}

void cli_progress_start(cli_progress *progress, svx_context *ctx, FILE *err)
{
    bool on_terminal = isatty(fileno(err));
    *progress = (cli_progress){.err = err,
                               .began = cli_now(),
                               .next_report = on_terminal ? seconds_before_bar : seconds_per_line,
                               .on_terminal = on_terminal};
    svx_context_on_progress(ctx, cli_progress_tell, progress);
}

void cli_progress_clear(cli_progress *progress)
{
    if (progress->bar_is_drawn) fputs("\r\033[K", progress->err);
    progress->bar_is_drawn = false;
}
