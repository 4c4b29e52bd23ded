/* Fields as a VTKHDF 1.0 unstructured grid for ParaView: a cell per active
 * voxel and a partition per rank. Each dataset is made and written a buffer at a time. */
#include <stdio.h>
#include <string.h>

#include "core/types.h"
#include "io/fields/voxel_mesh.h"
#include "io/file/hdf5_writer.h"
#include "mpi/collective.h"

enum {
    VTK_VOXEL = 11,
    BUFFER_BYTES = 1 << 22,
    MOST_ROWS_PER_BLOCK = 64 * SVX_BLOCK_WORDS * SVX_CELL_CORNERS,
    MOST_BYTES_PER_BLOCK = 64 * SVX_BLOCK_WORDS * SVX_MAX_PARTS * sizeof(double)
};

typedef struct job {
    const svx_snapshot *snapshot;
    svx_voxel_mesh mesh;
    int64_t *first_cells, *first_points; /* of each rank */
    svx_type index;                      /* of connectivity and offsets */
    void *buffer;
    const svx_snapshot_array *array; /* the one being written */
} job;

/* Puts the rows that belong to one block in `out`, and returns how many. */
typedef size_t rows_fn(const job *j, size_t block, void *out);

typedef struct dataset {
    const char *name;
    svx_type type;
    size_t columns;
    int64_t rows, first; /* of all ranks, and this rank's first */
    size_t blocks;
    rows_fn *make;
} dataset;

static size_t first_voxel(const job *j, size_t block)
{
    return j->snapshot->numbering.offsets[block * SVX_BLOCK_WORDS];
}

static size_t count_voxels(const job *j, size_t block)
{
    return first_voxel(j, block + 1) - first_voxel(j, block);
}

static void store_index(const job *j, void *out, size_t at, int64_t value)
{
    if (j->index == SVX_I32)
        ((int32_t *)out)[at] = (int32_t)value;
    else
        ((int64_t *)out)[at] = value;
}

static size_t make_points(const job *j, size_t block, void *out)
{
    return svx_voxel_mesh_points(&j->mesh, block, out);
}

static size_t make_connectivity(const job *j, size_t block, void *out)
{
    int64_t corners[MOST_ROWS_PER_BLOCK];
    size_t count = SVX_CELL_CORNERS * svx_voxel_mesh_cells(&j->mesh, block, corners);
    for (size_t i = 0; i < count; i++) store_index(j, out, i, corners[i]);
    return count;
}

/* One block past the last brings the partition's closing offset. */
static size_t make_offsets(const job *j, size_t block, void *out)
{
    size_t count = block < j->snapshot->blocks ? count_voxels(j, block) : 1;
    for (size_t i = 0; i < count; i++)
        store_index(j, out, i, (int64_t)(SVX_CELL_CORNERS * (first_voxel(j, block) + i)));
    return count;
}

static size_t make_types(const job *j, size_t block, void *out)
{
    memset(out, VTK_VOXEL, count_voxels(j, block));
    return count_voxels(j, block);
}

/* VTK's vectors run x, y, z. */
static size_t make_values(const job *j, size_t block, void *out)
{
    const svx_snapshot_array *array = j->array;
    size_t size = svx_type_bytes(array->type), end = first_voxel(j, block + 1);
    char *next = out;
    for (size_t voxel = first_voxel(j, block); voxel < end; voxel++)
        for (size_t k = 0; k < array->components; k++, next += size)
            memcpy(next, (const char *)array->values[array->is_vector ? 2 - k : k] + voxel * size,
                   size);
    return count_voxels(j, block);
}

static svx_status write_dataset(svx_hdf5_writer *writer, const job *j, dataset d)
{
    svx_hdf5_dataset file;
    SVX_TRY(svx_hdf5_add_dataset(writer, d.name, d.type, d.rows, d.columns, &file));
    for (size_t block = 0; block < d.blocks;) {
        size_t rows = 0;
        while (block < d.blocks && rows * file.row_bytes + MOST_BYTES_PER_BLOCK <= BUFFER_BYTES)
            rows += d.make(j, block++, (char *)j->buffer + rows * file.row_bytes);
        SVX_TRY(svx_hdf5_write_rows(&file, d.first, rows, j->buffer));
        d.first += (int64_t)rows;
        svx_progress(j->snapshot->ctx, "writing", (double)block / (double)d.blocks);
    }
    return SVX_OK;
}

static svx_status write_count(svx_hdf5_writer *writer, const svx_context *ctx, const char *name,
                              int64_t count)
{
    svx_hdf5_dataset file;
    SVX_TRY(svx_hdf5_add_dataset(writer, name, SVX_I64, ctx->ranks, 1, &file));
    return svx_hdf5_write_rows(&file, ctx->rank, 1, &count);
}

static svx_status write_mesh(svx_hdf5_writer *writer, const job *j)
{
    const svx_context *ctx = j->snapshot->ctx;
    size_t blocks = j->snapshot->blocks;
    int64_t mine = (int64_t)j->snapshot->voxels;
    int64_t cells = j->first_cells[ctx->ranks], first = j->first_cells[ctx->rank];
    SVX_TRY(write_count(writer, ctx, "VTKHDF/NumberOfPoints", svx_voxel_mesh_corners(&j->mesh)));
    SVX_TRY(write_count(writer, ctx, "VTKHDF/NumberOfCells", mine));
    SVX_TRY(write_count(writer, ctx, "VTKHDF/NumberOfConnectivityIds", SVX_CELL_CORNERS * mine));
    const dataset parts[] = {{"VTKHDF/Points", SVX_F64, 3, j->first_points[ctx->ranks],
                              j->first_points[ctx->rank], j->mesh.blocks, make_points},
                             {"VTKHDF/Connectivity", j->index, 1, SVX_CELL_CORNERS * cells,
                              SVX_CELL_CORNERS * first, blocks, make_connectivity},
                             {"VTKHDF/Offsets", j->index, 1, cells + ctx->ranks, first + ctx->rank,
                              blocks + 1, make_offsets},
                             {"VTKHDF/Types", SVX_U8, 1, cells, first, blocks, make_types}};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        SVX_TRY(write_dataset(writer, j, parts[i]));
    return SVX_OK;
}

static svx_status write_contents(svx_hdf5_writer *writer, void *user)
{
    job *j = user;
    const svx_snapshot *snapshot = j->snapshot;
    const svx_context *ctx = snapshot->ctx;
    SVX_TRY(svx_hdf5_add_group(writer, "VTKHDF"));
    SVX_TRY(svx_hdf5_add_attribute(writer, "VTKHDF", "Version", SVX_I64, 2, (int64_t[]){1, 0}));
    SVX_TRY(svx_hdf5_add_text(writer, "VTKHDF", "Type", "UnstructuredGrid"));
    SVX_TRY(write_mesh(writer, j));
    SVX_TRY(svx_hdf5_add_group(writer, "VTKHDF/CellData"));
    for (j->array = snapshot->arrays; j->array < snapshot->arrays + snapshot->count; j->array++) {
        char name[sizeof "VTKHDF/CellData/" + SVX_MAX_NAME];
        snprintf(name, sizeof name, "VTKHDF/CellData/%s", j->array->name);
        SVX_TRY(write_dataset(writer, j,
                              (dataset){name, j->array->type, j->array->components,
                                        j->first_cells[ctx->ranks], j->first_cells[ctx->rank],
                                        snapshot->blocks, make_values}));
    }
    return SVX_OK;
}

static int64_t count_bytes(const job *j)
{
    const svx_snapshot *snapshot = j->snapshot;
    int ranks = snapshot->ctx->ranks;
    size_t per_cell = (SVX_CELL_CORNERS + 1) * svx_type_bytes(j->index) + 1;
    for (size_t i = 0; i < snapshot->count; i++)
        per_cell += snapshot->arrays[i].components * svx_type_bytes(snapshot->arrays[i].type);
    return j->first_cells[ranks] * (int64_t)per_cell +
           (3 * j->first_points[ranks] + 4 * (int64_t)ranks) * (int64_t)sizeof(double);
}

svx_status svx_vtkhdf_write(const svx_snapshot *snapshot, const char *path)
{
    svx_context *ctx = snapshot->ctx;
    SVX_SCRATCH(scratch, ctx);
    job j = {snapshot, .index = SVX_I32, .buffer = SVX_NEW_HOST(&scratch, char, BUFFER_BYTES)};
    SVX_TRY(svx_voxel_mesh_create(&scratch, snapshot, &j.mesh));
    SVX_TRY(svx_number_globally(&scratch, snapshot->voxels, &j.first_cells));
    SVX_TRY(
        svx_number_globally(&scratch, (size_t)svx_voxel_mesh_corners(&j.mesh), &j.first_points));
    /* A reader may join the partitions, so the narrow type must do for all together. */
    if (SVX_CELL_CORNERS * j.first_cells[ctx->ranks] > INT32_MAX) j.index = SVX_I64;
    return svx_hdf5_write_file(
        ctx, path, (svx_hdf5_contents){count_bytes(&j), .write = write_contents, .user = &j});
}
