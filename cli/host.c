#include "cli/host.h"

#include <unistd.h>

cli_host cli_this_host(void)
{
    cli_host host = {""};
    gethostname(host.name, sizeof host.name - 1);
    return host;
}
