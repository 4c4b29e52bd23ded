#include "io/file/input_file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

bool svx_read_fully(int descriptor, uint64_t offset, size_t bytes, void *to)
{
    for (size_t done = 0; done < bytes;) {
        errno = 0;
        ssize_t got = pread(descriptor, (char *)to + done, bytes - done, (off_t)(offset + done));
        if (got <= 0 && errno != EINTR) return false;
        if (got > 0) done += (size_t)got;
    }
    return true;
}

const char *svx_read_failure(int error)
{
    return error ? strerror(error) : "it has been cut short since it was opened";
}
