/* Preloaded, it makes every file system one that cannot reserve room, as NFS 3 is. */
#include <errno.h>
#include <fcntl.h>

int fallocate(int descriptor, int mode, off_t offset, off_t length)
{
    (void)descriptor, (void)mode, (void)offset, (void)length;
    errno = EOPNOTSUPP;
    return -1;
}
