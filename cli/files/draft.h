#ifndef SVX_CLI_FILES_DRAFT_H
#define SVX_CLI_FILES_DRAFT_H

#include <stdio.h>

#include "cli/session.h"

/* Text that is printed into memory, to be saved as a whole. */
typedef struct cli_draft {
    FILE *stream; /* NULL if there was no memory even for this */
    char *text;
    size_t bytes;
    bool lacks_a_part; /* for which its writer had no memory */
} cli_draft;

FILE *cli_draft_begin(cli_draft *draft);
/* Returns the text, which is from malloc, or NULL if any of it is missing. */
char *cli_draft_end(cli_draft *draft);
/* Ends, saves and frees it. A failure is said, and sets this rank's exit status. */
bool cli_draft_save(cli_session *session, cli_draft *draft, const char *path);

#endif
