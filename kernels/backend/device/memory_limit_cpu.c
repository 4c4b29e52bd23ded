/* What Linux says of the memory that is left. A file that is missing sets no limit. */
#include "kernels/backend/device/memory_limit.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* The number on the first line that begins with `label`; NaN if there is none, as for "max". */
static double number_in(const char *folder, const char *name, const char *label)
{
    char text[PATH_MAX], *end = NULL;
    if (snprintf(text, sizeof text, "%s/%s", folder, name) >= PATH_MAX) return NAN;
    FILE *file = fopen(text, "re");
    if (!file) return NAN;
    bool found = false;
    while (!found && fgets(text, sizeof text, file)) found = !strncmp(text, label, strlen(label));
    fclose(file);
    if (!found) return NAN;
    double number = (double)strtoull(text + strlen(label), &end, 10);
    return end > text + strlen(label) ? number : NAN;
}

/* The two versions of control groups name their files differently. */
typedef struct dialect {
    const char *controller, *folder, *limit, *usage, *cached[2];
} dialect;

static const dialect dialects[] = {
    {"::", "", "memory.max", "memory.current", {"active_file ", "inactive_file "}},
    {":memory:",
     "/memory",
     "memory.limit_in_bytes",
     "memory.usage_in_bytes",
     {"total_active_file ", "total_inactive_file "}}};

/* Cached files count as used, but make way when memory runs short. */
static void apply_cgroup(const dialect *names, const char *folder, svx_memory_limit *limit)
{
    struct stat identity;
    double free = number_in(folder, names->limit, "") - number_in(folder, names->usage, "");
    if (isnan(free) || stat(folder, &identity) != 0) return;
    for (int k = 0; k < 2; k++) free += fmax(number_in(folder, "memory.stat", names->cached[k]), 0);
    if (free >= limit->free) return;
    limit->free = fmax(free, 0);
    limit->key = identity.st_ino;
}

void svx_find_cgroup_limit(const char *groups, const char *mount, svx_memory_limit *limit)
{
    char line[PATH_MAX], folder[2 * PATH_MAX];
    FILE *file = fopen(groups, "re");
    if (!file) return;
    while (fgets(line, sizeof line, file))
        for (const dialect *names = dialects; names < dialects + 2; names++) {
            char *path = strstr(line, names->controller);
            if (!path) continue;
            path += strlen(names->controller);
            /* The group itself, then each one around it. */
            for (char *end = path + strcspn(path, "\n"); end; end = strrchr(path, '/')) {
                *end = '\0';
                snprintf(folder, sizeof folder, "%s%s%s", mount, names->folder, path);
                apply_cgroup(names, folder, limit);
            }
        }
    fclose(file);
}

void svx_find_memory_limits_cpu(const svx_context *ctx, svx_memory_limit limits[SVX_MEMORY_LIMITS])
{
    svx_memory_limit *node = &limits[0], *group = &limits[1], *process = &limits[2];
    node->free = fmin(node->free, 1024 * number_in("/proc", "meminfo", "MemAvailable:"));
    svx_find_cgroup_limit("/proc/self/cgroup", "/sys/fs/cgroup", group);

    struct rlimit space;
    process->key = (uint64_t)ctx->rank;
    if (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY)
        process->free =
            fmin(process->free,
                 (double)space.rlim_cur - 1024 * number_in("/proc/self", "status", "VmSize:"));
}
