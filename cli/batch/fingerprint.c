/* A hash that changes when an image does. */
#include "cli/batch/result_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { PIECE_BYTES = 1 << 16, MOST_HASHED_BYTES = 1 << 30 };

/* One rank that reads all of a large image holds up the others. So past the `budget` of bytes, a
 * file's size and time of change stand in for its contents. */
static uint64_t hash_file(const char *path, uint64_t hash, off_t *budget)
{
    struct stat facts = {0};
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode)) return 0;
    *budget -= facts.st_size;
    if (*budget < 0) {
        const int64_t stamp[] = {facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec};
        return XXH3_64bits_withSeed(stamp, sizeof stamp, hash);
    }
    char piece[PIECE_BYTES];
    int file = open(path, O_RDONLY | O_CLOEXEC);
    for (ssize_t bytes = 0; (bytes = read(file, piece, sizeof piece)) > 0;)
        hash = XXH3_64bits_withSeed(piece, (size_t)bytes, hash);
    close(file);
    return hash;
}

uint64_t cli_fingerprint(const char *path, const svx_image_header *header)
{
    off_t budget = MOST_HASHED_BYTES;
    uint64_t hash = hash_file(path, 0, &budget);
    for (size_t i = 0; header && i < header->data_files; i++)
        hash = hash_file(header->data_file[i], hash, &budget);
    return hash;
}
