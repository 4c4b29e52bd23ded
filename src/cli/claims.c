#include "src/cli/claims.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "src/cli/fingerprint.h"

const char *cli_claim(json_t *claims, const char *path, const char *user)
{
    char identity[PATH_MAX + 64], folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    struct stat facts = {0};
    bool exists = stat(path, &facts) == 0;
    if (!exists && stat(dirname(folder), &facts) != 0) return NULL;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    snprintf(identity, sizeof identity, "%ju %ju %s", (uintmax_t)facts.st_dev,
             (uintmax_t)facts.st_ino, exists ? "" : name);
    const char *earlier = json_string_value(json_object_get(claims, identity));
    if (!earlier && user) json_object_set_new_nocheck(claims, identity, json_string_nocheck(user));
    return earlier;
}

bool cli_claim_output(cli_session *session, json_t *claims, const char *option, const char *path)
{
    const char *owner = path ? cli_claim(claims, path, option) : NULL;
    if (owner)
        return cli_stop(session, CLI_BAD_USAGE, "%s %s would overwrite %s%s; choose another name",
                        option, path, *owner == '-' ? "the file of " : "", owner);
    if (!path || !cli_is_slice_name(path)) return true;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    return !cli_claim(claims, dirname(folder), NULL) ||
           cli_stop(session, CLI_BAD_USAGE,
                    "%s %s would lie among the slices of an image; choose another folder", option,
                    path);
}
