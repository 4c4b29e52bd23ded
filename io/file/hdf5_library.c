#include "io/file/hdf5_library.h"

#include <stdio.h>

svx_hdf5_printer svx_hdf5_silence(void)
{
    svx_hdf5_printer printer = {0};
    H5Eget_auto2(H5E_DEFAULT, &printer.print, &printer.argument);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return printer;
}

void svx_hdf5_restore(const svx_hdf5_printer *printer)
{
    H5Eset_auto2(H5E_DEFAULT, printer->print, printer->argument);
}

void svx_hdf5_release(const hid_t *id)
{
    if (*id < 0) return;
    hid_t errors = H5Eget_current_stack(); /* which closing would clear */
    H5Idec_ref(*id);
    H5Eset_current_stack(errors);
}

static herr_t note_innermost(unsigned depth, const H5E_error2_t *error, void *reason)
{
    char *text = ((svx_hdf5_reason *)reason)->text;
    if (depth == 0 && error->desc) snprintf(text, sizeof(svx_hdf5_reason), "%s", error->desc);
    return 0;
}

svx_hdf5_reason svx_hdf5_why(void)
{
    svx_hdf5_reason reason = {"HDF5 gives no reason"};
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_innermost, &reason);
    return reason;
}

hid_t svx_hdf5_type(svx_type type)
{
    const hid_t types[] = {
        [SVX_U8] = H5T_NATIVE_UINT8,  [SVX_I32] = H5T_NATIVE_INT32,  [SVX_U32] = H5T_NATIVE_UINT32,
        [SVX_I64] = H5T_NATIVE_INT64, [SVX_U64] = H5T_NATIVE_UINT64, [SVX_F32] = H5T_NATIVE_FLOAT,
        [SVX_F64] = H5T_NATIVE_DOUBLE};
    return types[type];
}

hid_t svx_hdf5_open(const char *path)
{
    SVX_HDF5_ID(access, H5Pcreate(H5P_FILE_ACCESS));
    H5Pset_fapl_sec2(access);
    H5Pset_file_locking(access, false, true);
    return H5Fopen(path, H5F_ACC_RDONLY, access);
}

bool svx_hdf5_move_rows(svx_hdf5_direction direction, hid_t dataset, svx_type type, int64_t first,
                        size_t rows, void *values)
{
    hsize_t start[H5S_MAX_RANK] = {(hsize_t)first}, count[H5S_MAX_RANK] = {0};
    SVX_HDF5_ID(in_file, H5Dget_space(dataset));
    int dimensions = H5Sget_simple_extent_dims(in_file, count, NULL);
    count[0] = rows;
    SVX_HDF5_ID(in_memory, H5Screate_simple(dimensions, count, NULL));
    if (H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL) < 0) return false;
    hid_t element = svx_hdf5_type(type);
    if (direction == SVX_HDF5_READ)
        return H5Dread(dataset, element, in_memory, in_file, H5P_DEFAULT, values) >= 0;
    return H5Dwrite(dataset, element, in_memory, in_file, H5P_DEFAULT, values) >= 0;
}
