/* The files that a MetaImage or NRRD header names as holding its samples. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/image/formats/header.h"
#include "io/image/formats/raw_array.h"

enum { MOST_FILES = 1 << 16, MOST_NAME_BYTES = 1024, MOST_DIGITS = 20 };

/* A name is taken from the header's folder, unless it is absolute. */
static size_t folder_bytes(const svx_indexer *in)
{
    const char *slash = strrchr(in->path, '/');
    return slash ? (size_t)(slash + 1 - in->path) : 0;
}

static svx_status reserve_names(const svx_indexer *in, int64_t files, size_t longest)
{
    svx_image_layout *layout = in->layout;
    if (files < 1 || files > MOST_FILES || longest > MOST_NAME_BYTES)
        return svx_refuse(in, "must name 1 to %d data files, with names of at most %d bytes",
                          MOST_FILES, MOST_NAME_BYTES);
    layout->files = (size_t)files;
    layout->name_bytes = folder_bytes(in) + longest + sizeof ".gz";
    layout->names = SVX_NEW_HOST(in->arena, char, layout->files * layout->name_bytes);
    return in->arena->status;
}

/* If there is no such file, the header may be from Windows. Failing that, a gzipped file is taken,
 * as ITK does. */
static void set_name(const svx_indexer *in, size_t file, const char *name)
{
    size_t capacity = in->layout->name_bytes;
    char *path = in->layout->names + file * capacity;
    int length = snprintf(path, capacity - strlen(".gz"), "%.*s%s",
                          *name == '/' ? 0 : (int)folder_bytes(in), in->path, name);
    if ((size_t)length + strlen(".gz") >= capacity || access(path, F_OK) == 0) return;
    for (char *c = path + length - strlen(name); (c = strchr(c, '\\'));) *c = '/';
    if (access(path, F_OK) == 0) return;
    memcpy(path + length, ".gz", sizeof ".gz");
    if (access(path, F_OK) != 0) path[length] = '\0';
}

static svx_status name_from_list(const svx_indexer *in, svx_header *header)
{
    uint64_t begin = svx_header_place(header);
    int64_t files = 0;
    size_t longest = 0;
    for (; svx_header_next_filled(header); files++)
        if (strlen(header->line) > longest) longest = strlen(header->line);
    SVX_TRY(reserve_names(in, files, longest));
    svx_header_seek(header, begin);
    for (size_t i = 0; i < in->layout->files && svx_header_next_filled(header); i++)
        set_name(in, i, header->line);
    return SVX_OK;
}

/* Such as "slice %03d.raw 1 20 1". The pattern is the file's, so printf is not given it. */
typedef struct pattern {
    int before, after, width;
    const char *start, *rest;
    int64_t numbers[4]; /* the first, the last, the step, and NRRD's axes in a file */
    int count;
} pattern;

static bool parse_pattern(const char *value, pattern *p)
{
    const char *percent = strchr(value, '%');
    if (!percent || !strchr("0di", percent[1])) return false;
    char *letter = NULL;
    long width = strtol(percent + 1, &letter, 10);
    if ((*letter != 'd' && *letter != 'i') || width > MOST_DIGITS) return false;
    *p = (pattern){
        (int)(percent - value), (int)strcspn(letter + 1, " \t"), (int)width, value, letter + 1,
        .numbers = {1, 0, 1}};
    p->count = svx_parse_integers(p->rest + p->after, 4, p->numbers);
    return p->count >= 2 && p->numbers[2] != 0 && llabs(p->numbers[0]) < INT32_MAX &&
           llabs(p->numbers[1]) < INT32_MAX;
}

svx_status svx_name_data_files(const svx_indexer *in, svx_header *header, const char *value)
{
    if (svx_after_word(value, "LIST")) return name_from_list(in, header);
    pattern p;
    if (!parse_pattern(value, &p)) {
        SVX_TRY(reserve_names(in, 1, strlen(value)));
        set_name(in, 0, value);
        return SVX_OK;
    }
    int64_t first = p.numbers[0], step = p.numbers[2];
    SVX_TRY(reserve_names(in, (p.numbers[1] - first) / step + 1, strlen(value) + MOST_DIGITS));
    for (size_t i = 0; i < in->layout->files; i++) {
        svx_words name = {""};
        svx_words_add(&name, "%.*s%0*" PRId64 "%.*s", p.before, p.start, p.width,
                      first + (int64_t)i * step, p.after, p.rest);
        set_name(in, i, name.text);
    }
    return SVX_OK;
}

typedef struct data_file {
    uint64_t device, inode, bytes;
} data_file;

static int compare_files(const void *one, const void *other)
{
    return memcmp(one, other, sizeof(data_file));
}

svx_status svx_check_data_files_suffice(const svx_indexer *in, double bytes)
{
    const svx_image_layout *layout = in->layout;
    SVX_SCRATCH(scratch, in->arena->ctx);
    data_file *files = SVX_NEW_HOST(&scratch, data_file, layout->files);
    SVX_TRY(scratch.status);
    for (size_t i = 0; i < layout->files; i++) {
        struct stat facts;
        if (stat(layout->names + i * layout->name_bytes, &facts) != 0) continue;
        files[i] = (data_file){facts.st_dev, facts.st_ino, (uint64_t)facts.st_size};
    }
    qsort(files, layout->files, sizeof *files, compare_files);
    svx_indexer all = *in;
    all.file_bytes = 0;
    for (size_t i = 0; i < layout->files; i++)
        if (i == 0 || compare_files(&files[i - 1], &files[i]) != 0)
            all.file_bytes += files[i].bytes;
    /* If none exists, the refusal of the first says more. */
    return all.file_bytes > 0 ? svx_check_deflation(&all, bytes) : SVX_OK;
}
