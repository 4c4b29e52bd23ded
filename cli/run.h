/* The whole command as a function, for main and for the Python package. */
#ifndef SVX_CLI_RUN_H
#define SVX_CLI_RUN_H

#include <stdio.h>

#include <sparvox/image.h>

typedef struct cli_call {
    svx_context *ctx;    /* with no back end chosen yet, and none of its memory taken */
    char **words;        /* "sparvox", the command, its arguments and NULL; they may be changed */
    FILE *out, *err;     /* for the results, and for lines that begin with "sparvox: " */
    double began;        /* by cli_now, if the program's start counts; otherwise 0 */
    bool shows_progress; /* on `err` */
    const svx_image_array *array; /* if set, it is the image, and the word for that only names it */
    svx_status status; /* afterwards: that of the last library call that failed, or SVX_OK */
} cli_call;

/* Returns the exit status. Collective, but only rank 0 writes the results. */
int cli_run(cli_call *call);

#endif
