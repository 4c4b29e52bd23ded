/* What every use of the HDF5 library needs: silence, identifiers that close, types and rows. */
#ifndef SVX_IO_FILE_HDF5_LIBRARY_H
#define SVX_IO_FILE_HDF5_LIBRARY_H

#include <hdf5.h>

#include <sparvox/types.h>

#include "core/context.h"

typedef struct svx_hdf5_printer {
    H5E_auto2_t print;
    void *argument;
} svx_hdf5_printer;

svx_hdf5_printer svx_hdf5_silence(void);
void svx_hdf5_restore(const svx_hdf5_printer *printer);
/* HDF5 prints no errors until the scope ends. Then the program has its own setting back. */
#define SVX_HDF5_QUIET()                                                                           \
    SVX_ON_RETURN(svx_hdf5_restore)                                                                \
    __attribute__((unused)) svx_hdf5_printer hdf5_printer = svx_hdf5_silence()

void svx_hdf5_release(const hid_t *id);
/* Declares an identifier of any kind that is closed when the scope ends. HDF5 refuses a failed one,
 * so a chain of calls needs only its last result checked. */
#define SVX_HDF5_ID(name, call) SVX_ON_RETURN(svx_hdf5_release) const hid_t name = (call)

/* Why the latest HDF5 call failed, in its own words. */
typedef struct svx_hdf5_reason {
    char text[256];
} svx_hdf5_reason;
svx_hdf5_reason svx_hdf5_why(void);

hid_t svx_hdf5_type(svx_type type);

/* Opens a file for this rank alone to read, without a lock. Negative on failure. */
hid_t svx_hdf5_open(const char *path);

typedef enum svx_hdf5_direction { SVX_HDF5_READ, SVX_HDF5_WRITE } svx_hdf5_direction;

/* Moves `rows` whole rows of a dataset, from row `first` on, to or from host memory. */
bool svx_hdf5_move_rows(svx_hdf5_direction direction, hid_t dataset, svx_type type, int64_t first,
                        size_t rows, void *values);

#endif
