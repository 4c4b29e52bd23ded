#include "cli/files/claims.h"

#include <dirent.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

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

static bool ends_in(const char *name, const char *ending)
{
    const char *dot = strrchr(name, '.');
    return dot && strcasecmp(dot, ending) == 0;
}

static bool is_tiff(const char *name)
{
    return ends_in(name, ".tif") || ends_in(name, ".tiff");
}

/* Beside two or more TIFF files, a PNG file is not taken for a slice. */
static bool would_be_a_slice(const char *folder, const char *path)
{
    DIR *entries = ends_in(path, ".png") ? opendir(folder) : NULL;
    if (!entries) return is_tiff(path);
    int tiffs = 0;
    for (const struct dirent *entry = NULL; tiffs < 2 && (entry = readdir(entries));)
        tiffs += entry->d_name[0] != '.' && is_tiff(entry->d_name);
    closedir(entries);
    return tiffs < 2;
}

bool cli_claim_output(cli_session *session, json_t *claims, const char *option, const char *path)
{
    const char *owner = path ? cli_claim(claims, path, option) : NULL;
    if (owner)
        return cli_stop(session, CLI_BAD_USAGE, "%s %s would overwrite %s%s; choose another name",
                        option, path, *owner == '-' ? "the file of " : "", owner);
    if (!path) return true;
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    const char *folder = dirname(copy);
    return !cli_claim(claims, folder, NULL) || !would_be_a_slice(folder, path) ||
           cli_stop(session, CLI_BAD_USAGE,
                    "%s %s would lie among the slices of an image; choose another folder", option,
                    path);
}
