/* One HDF5 file, written by all ranks, that takes its name only when it is whole and on disk.
 *
 * Its disk space is reserved first, so a full disk is an ordinary error. Should HDF5 fail all the
 * same on one of several ranks, the job is aborted with a message: carrying on, even to close the
 * file, hangs or crashes. One rank alone gets the error. Either way an older file of that name
 * stays. */
#ifndef SVX_IO_FILE_HDF5_WRITER_H
#define SVX_IO_FILE_HDF5_WRITER_H

#include "io/file/hdf5_library.h"

typedef struct svx_hdf5_writer svx_hdf5_writer;

typedef struct svx_hdf5_contents {
    int64_t bytes; /* of all datasets and attributes together */
    /* Makes the calls below. A rank that fails on its own simply returns. */
    svx_status (*write)(svx_hdf5_writer *writer, void *user);
    /* May be NULL. Looks at the closed file, under its temporary name, on every rank. */
    svx_status (*verify)(const char *draft, void *user);
    void *user;
} svx_hdf5_contents;

/* Collective, and agrees on the result. Rank 0's `path` counts. */
svx_status svx_hdf5_write_file(svx_context *ctx, const char *path, svx_hdf5_contents contents);

/* These four are collective, and take the same arguments on all ranks. Objects are named by their
 * path in the file. Groups remember the order of their members and attributes. */
svx_status svx_hdf5_add_group(svx_hdf5_writer *writer, const char *name);
/* `count` values, or with 0 a single one that is not an array. */
svx_status svx_hdf5_add_attribute(svx_hdf5_writer *writer, const char *object, const char *name,
                                  svx_type type, size_t count, const void *values);
/* A string of fixed length, without a final NUL. */
svx_status svx_hdf5_add_text(svx_hdf5_writer *writer, const char *object, const char *name,
                             const char *text);

/* Stays open until the file ends. */
typedef struct svx_hdf5_dataset {
    svx_hdf5_writer *writer;
    hid_t id;
    svx_type type;
    size_t row_bytes;
} svx_hdf5_dataset;

/* Contiguous, with the `rows` of all ranks together. With one column it has one dimension. */
svx_status svx_hdf5_add_dataset(svx_hdf5_writer *writer, const char *name, svx_type type,
                                int64_t rows, size_t columns, svx_hdf5_dataset *out);

/* Writes `rows` rows from row `first` on, from host memory. Local: a rank
 * calls it as often as it likes, or never. */
svx_status svx_hdf5_write_rows(const svx_hdf5_dataset *dataset, int64_t first, size_t rows,
                               const void *values);

#endif
