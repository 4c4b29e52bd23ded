/* A checkpoint with any contents but sound HDF5 and the right checksums, so that only our own
 * checks stand in its way. The input flips bits in the description of a valid one. */
#include <hdf5.h>
#include <stdlib.h>
#include <string.h>

#include <sparvox/diffusion.h>

#include "core/types.h"
#include "fuzz/fuzz.h"
#include "io/checkpoint/format.h"
#include "io/file/hdf5_library.h"

enum { BLOCKS = 3, MEMBERS = 2, CUTS = 4, NAME_BYTES = 72, VALUE_BYTES = 64, TYPES = SVX_F64 + 1 };
enum { ROOM = BLOCKS * SVX_BLOCK_WORDS * 64 * sizeof(double), MOST_SOLVED_EDGE = 64 };

typedef struct member {
    char name[NAME_BYTES], kind[8];
    double background;
    uint8_t type, extra_rows, values[VALUE_BYTES]; /* the values repeat */
} member;

typedef struct description {
    int64_t version, shape[3], phases, cuts[CUTS];
    double spacing[3];
    uint64_t keys[BLOCKS], masks[BLOCKS][SVX_BLOCK_WORDS];
    uint8_t periodic[3], unitless, blocks, cut_count, extra_voxels, extra_masks, members;
    uint8_t odd_object, oddity; /* which object, counted from 1, is malformed, and how */
    member fields[MEMBERS], attributes[MEMBERS];
} description;

#define ORIGIN UINT64_C(0x7000000000000000)

static const description valid = {
    .version = 1,
    .shape = {2, 16, 12},
    .phases = 2,
    .cuts = {0, INT64_MAX, INT64_MAX, INT64_MAX},
    .keys = {ORIGIN, ORIGIN + 1, ORIGIN + 2},
    .masks = {{0xff, 0x81}, {0x0f, 0x01}, {0x03}},
    .blocks = BLOCKS,
    .cut_count = 2,
    .members = MEMBERS,
    .fields = {{"phase", .type = SVX_U8, .values = {1, 0, 1}}, {"c", .type = SVX_F64}},
    .attributes = {{"step", "state", .type = SVX_I64, .extra_rows = 1},
                   {"name", "text", .type = SVX_U8, .extra_rows = 3, .values = "abc"}}};

typedef enum oddity { SOUND, MISSING, OTHER_TYPE, OTHER_RANK, UNWRITTEN, ODDITIES } oddity;

typedef struct writer {
    const description *d;
    hid_t file;
    int objects;
} writer;

static oddity next_oddity(writer *w)
{
    return ++w->objects == w->d->odd_object ? w->d->oddity % ODDITIES : SOUND;
}

static void put_attribute(writer *w, hid_t object, const char *name, hid_t type, hsize_t count,
                          const void *values)
{
    oddity odd = next_oddity(w);
    if (odd == MISSING) return;
    SVX_HDF5_ID(space, H5Screate_simple(1 + (odd == OTHER_RANK), (hsize_t[]){count, 100}, NULL));
    SVX_HDF5_ID(attribute, H5Acreate2(object, name, odd == OTHER_TYPE ? H5T_STD_I16BE : type, space,
                                      H5P_DEFAULT, H5P_DEFAULT));
    if (odd == SOUND) H5Awrite(attribute, type, values);
}

static void put_text(writer *w, hid_t object, const char *name, const char *text, size_t most)
{
    SVX_HDF5_ID(type, H5Tcopy(H5T_C_S1));
    H5Tset_size(type, *text ? strnlen(text, most) : 1);
    put_attribute(w, object, name, type, 1, text);
}

static hid_t put_dataset(writer *w, hid_t group, const char *name, svx_type type, hsize_t rows,
                         hsize_t columns, const void *values, uint64_t checksum)
{
    oddity odd = next_oddity(w);
    if (odd == MISSING) return H5I_INVALID_HID;
    int rank = 1 + (columns > 1) + (odd == OTHER_RANK);
    SVX_HDF5_ID(space, H5Screate_simple(rank, (hsize_t[]){rows, columns, 2}, NULL));
    hid_t dataset = H5Dcreate2(group, name, odd == OTHER_TYPE ? H5T_STD_I16BE : svx_hdf5_type(type),
                               space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    if (odd == SOUND) H5Dwrite(dataset, svx_hdf5_type(type), H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    put_attribute(w, dataset, "checksum", H5T_STD_U64LE, 1, &checksum);
    return dataset;
}

static uint64_t checksum_of(svx_block_rows run, size_t row_bytes, const void *values)
{
    return svx_row_batch_checksum(run, row_bytes, (svx_row_batch){.blocks = run.blocks}, values);
}

/* Fields if there are `voxels`, and otherwise attributes. */
static void put_group(writer *w, const char *name, const member *members,
                      const svx_block_rows *voxels)
{
    SVX_HDF5_ID(creation, H5Pcreate(H5P_GROUP_CREATE));
    if (next_oddity(w) == SOUND) H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED);
    SVX_HDF5_ID(group, H5Gcreate2(w->file, name, H5P_DEFAULT, creation, H5P_DEFAULT));
    uint64_t names = 0;
    for (size_t i = 0; i < w->d->members % (MEMBERS + 1U); i++) {
        member m = members[i];
        m.name[NAME_BYTES - 1] = '\0';
        svx_type type = m.type % TYPES;
        size_t rows = m.extra_rows + (voxels ? voxels->starts[voxels->blocks] : 0);
        size_t bytes = svx_type_bytes(type);
        static uint8_t values[ROOM + UINT8_MAX * sizeof(double)];
        for (size_t k = 0; k < rows * bytes; k++) values[k] = m.values[k % VALUE_BYTES];
        uint64_t checksum =
            voxels ? checksum_of(*voxels, bytes, values) : svx_whole_checksum(values, rows * bytes);
        SVX_HDF5_ID(dataset, put_dataset(w, group, m.name, type, rows, 1, values, checksum));
        if (voxels) put_attribute(w, dataset, "background", H5T_IEEE_F64LE, 1, &m.background);
        if (!voxels) put_text(w, dataset, "kind", m.kind, sizeof m.kind);
        names += svx_member_checksum(m.name, i);
    }
    put_attribute(w, group, "checksum", H5T_STD_U64LE, 1, &names);
}

static void put_header(writer *w, int64_t voxels)
{
    const description *d = w->d;
    put_text(w, w->file, "format", SVX_CHECKPOINT_FORMAT, SIZE_MAX);
    put_text(w, w->file, "writer", svx_version(), SIZE_MAX);
    put_attribute(w, w->file, "version", H5T_STD_I64LE, 1, &d->version);
    put_attribute(w, w->file, "shape", H5T_STD_I64LE, 3, d->shape);
    put_attribute(w, w->file, "periodic", H5T_STD_U8LE, 3, d->periodic);
    put_attribute(w, w->file, "spacing", H5T_IEEE_F64LE, 3, d->spacing);
    put_attribute(w, w->file, "unitless", H5T_STD_U8LE, 1, &d->unitless);
    put_attribute(w, w->file, "phases", H5T_STD_I64LE, 1, &d->phases);
    put_attribute(w, w->file, "voxels", H5T_STD_I64LE, 1, &voxels);
}

static void write_checkpoint(const description *d)
{
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL); /* it refuses some names */
    SVX_HDF5_ID(file, H5Fcreate(FUZZ_PATH, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    assert(file >= 0);
    writer w = {d, file, 0};
    size_t count = d->blocks % (BLOCKS + 1), starts[BLOCKS + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        starts[i + 1] = starts[i];
        for (int z = 0; z < SVX_BLOCK_WORDS; z++) starts[i + 1] += svx_popcount(d->masks[i][z]);
    }
    const svx_block_rows blocks = {.blocks = count}, voxels = {.blocks = count, .starts = starts};
    size_t cut_count = d->cut_count % (CUTS + 1), rows = (count + d->extra_masks) % (BLOCKS + 1);
    put_header(&w, (int64_t)starts[count] + (int8_t)d->extra_voxels);
    H5Dclose(put_dataset(&w, file, "cuts", SVX_I64, cut_count, 1, d->cuts,
                         svx_whole_checksum(d->cuts, cut_count * sizeof *d->cuts)));
    H5Dclose(put_dataset(&w, file, "keys", SVX_U64, count, 1, d->keys,
                         checksum_of(blocks, sizeof *d->keys, d->keys)));
    H5Dclose(put_dataset(&w, file, "masks", SVX_U64, rows, SVX_BLOCK_WORDS, d->masks,
                         checksum_of(blocks, sizeof *d->masks, d->masks)));
    put_group(&w, "fields", d->fields, &voxels);
    put_group(&w, "attributes", d->attributes, NULL);
}

/* Whatever was loaded must be safe to use, even if a solver has reasons of its own to refuse it. */
static void use(const svx_grid *grid, const svx_checkpoint_contents *contents)
{
    assert(svx_grid_size(grid) == contents->voxels);
    for (size_t i = 0; i < contents->attribute_count; i++) {
        char text[32];
        svx_attribute_spell(&contents->attributes[i], sizeof text, text);
    }
    double *diffusivity = calloc((size_t)contents->phases, sizeof *diffusivity);
    if (!diffusivity) abort();
    for (int64_t i = 0; i < contents->phases; i++) diffusivity[i] = (double)(i + 1);
    svx_diffusion *diffusion = NULL;
    const svx_diffusion_result *result = NULL;
    if (contents->domain.shape[SVX_Z] <= MOST_SOLVED_EDGE &&
        svx_diffusion_create(grid, (size_t)contents->phases, diffusivity, &diffusion) == SVX_OK &&
        svx_diffusion_solve(diffusion, SVX_Z, 1e-3, NULL, &result) == SVX_OK)
        assert(result->d_eff >= 0 && result->d_eff <= (double)contents->phases);
    svx_diffusion_destroy(diffusion);
    free(diffusivity);
}

void fuzz_one(svx_context *ctx, const uint8_t *data, size_t size)
{
    description d = valid;
    bool is_valid = true;
    for (size_t i = 0; i < size && i < sizeof d; i++) {
        ((uint8_t *)&d)[i] ^= data[i];
        is_valid &= data[i] == 0;
    }
    write_checkpoint(&d);

    svx_checkpoint_contents *contents = NULL;
    svx_grid *grid = NULL;
    bool verified = fuzz_accepted(ctx, svx_checkpoint_inspect(ctx, FUZZ_PATH, &contents));
    bool loaded = fuzz_accepted(ctx, svx_checkpoint_load(ctx, FUZZ_PATH, 0, NULL, &grid));
    assert(loaded == verified && (loaded || !is_valid));
    if (loaded) use(grid, contents);
    svx_grid_destroy(grid);
    svx_checkpoint_contents_destroy(contents);
    assert(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE) == 0);
}
