#include "src/cli/fingerprint.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { PIECE_BYTES = 1 << 16, MOST_HASHED_BYTES = 1 << 30 };

/* One rank that reads all of a large image holds up the others. So past the `budget` of bytes, a
 * file's size and time of change stand in for its contents. */
static uint64_t hash_file(int folder, const char *name, uint64_t hash, off_t *budget)
{
    struct stat facts = {0};
    if (fstatat(folder, name, &facts, 0) != 0 || !S_ISREG(facts.st_mode)) return 0;
    *budget -= facts.st_size;
    if (*budget < 0) {
        const int64_t stamp[] = {facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec};
        return XXH3_64bits_withSeed(stamp, sizeof stamp, hash);
    }
    char piece[PIECE_BYTES];
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC);
    for (ssize_t bytes = 0; (bytes = read(file, piece, sizeof piece)) > 0;)
        hash = XXH3_64bits_withSeed(piece, (size_t)bytes, hash);
    close(file);
    return hash;
}

bool cli_is_slice_name(const char *name)
{
    const char *ending = strrchr(name, '.');
    return ending && (strcasecmp(ending, ".tif") == 0 || strcasecmp(ending, ".tiff") == 0);
}

static int is_slice(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && cli_is_slice_name(entry->d_name);
}

uint64_t cli_fingerprint(const char *path)
{
    off_t budget = MOST_HASHED_BYTES;
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return hash_file(AT_FDCWD, path, 0, &budget);
    struct dirent **slices = NULL;
    uint64_t hash = 0;
    for (int i = 0, count = scandir(path, &slices, is_slice, alphasort); i < count; i++) {
        const char *name = slices[i]->d_name;
        hash += hash_file(folder, name, XXH3_64bits(name, strlen(name)), &budget);
        free(slices[i]);
    }
    free(slices);
    close(folder);
    return hash;
}
