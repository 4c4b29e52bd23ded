/* Preloaded, it gives a run the troubles of a cluster's file system.
 *
 *   FLOCK=none          there are no locks, as on Lustre without flock
 *   FLOCK=all           every lock is granted, as between hosts on NFS with nolock
 *   NAMELESS=none       a file cannot be made without a name, as on NFS and Lustre
 *   FREEZE_AT=ENDING    once the file "freeze" exists, the process stops itself just before it
 *                       appends to, or renames something to, a path with that ending */
#undef _FORTIFY_SOURCE /* which would define open */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

int flock(int fd, int operation)
{
    const char *kind = getenv("FLOCK");
    if (!kind) return (int)syscall(SYS_flock, fd, operation);
    errno = ENOSYS;
    return strcmp(kind, "all") == 0 ? 0 : -1;
}

int open(const char *file, int oflag, ...)
{
    bool is_nameless = (oflag & O_TMPFILE) == O_TMPFILE;
    va_list rest;
    va_start(rest, oflag);
    mode_t mode = is_nameless || oflag & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (!is_nameless || !getenv("NAMELESS")) return openat(AT_FDCWD, file, oflag, mode);
    errno = EOPNOTSUPP;
    return -1;
}

static void freeze_at(const char *path)
{
    const char *ending = getenv("FREEZE_AT");
    if (ending && strlen(path) >= strlen(ending) &&
        strcmp(path + strlen(path) - strlen(ending), ending) == 0 && unlink("freeze") == 0)
        raise(SIGSTOP);
}

int rename(const char *old, const char *new)
{
    freeze_at(new);
    return renameat(AT_FDCWD, old, AT_FDCWD, new);
}

ssize_t write(int fd, const void *buf, size_t n)
{
    char link[64], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (readlink(link, path, sizeof path - 1) > 0) freeze_at(path);
    return syscall(SYS_write, fd, buf, n);
}
