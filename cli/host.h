#ifndef SVX_CLI_HOST_H
#define SVX_CLI_HOST_H

#include <limits.h>

/* For messages about a failure of one rank, which may be its node's fault. */
typedef struct cli_host {
    char name[HOST_NAME_MAX + 1];
} cli_host;

cli_host cli_this_host(void);

#endif
