#include "cli/files/path_conflicts.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include <sparvox/image.h>

const char *cli_paths_add(json_t *used_paths, const char *path, const char *user)
{
    char identity[PATH_MAX + 64], folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    struct stat facts = {0};
    bool exists = stat(path, &facts) == 0;
    if (!exists && stat(dirname(folder), &facts) != 0) return NULL;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    snprintf(identity, sizeof identity, "%ju %ju %s", (uintmax_t)facts.st_dev,
             (uintmax_t)facts.st_ino, exists ? "" : name);
    const char *earlier = json_string_value(json_object_get(used_paths, identity));
    if (!earlier && user)
        json_object_set_new_nocheck(used_paths, identity, json_string_nocheck(user));
    return earlier;
}

bool cli_paths_add_output(cli_session *session, json_t *used_paths, const char *option,
                          const char *path)
{
    const char *owner = path ? cli_paths_add(used_paths, path, option) : NULL;
    if (owner)
        return cli_stop(session, CLI_BAD_USAGE, "%s %s would overwrite %s%s; choose another name",
                        option, path, *owner == '-' ? "the file of " : "", owner);
    if (!path) return true;
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    const char *folder = dirname(copy);
    return !cli_paths_add(used_paths, folder, NULL) || !svx_image_might_take(folder, path) ||
           cli_stop(session, CLI_BAD_USAGE,
                    "%s %s would lie among the slices of an image; choose another folder", option,
                    path);
}
