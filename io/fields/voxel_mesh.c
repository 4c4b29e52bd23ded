#include "io/fields/voxel_mesh.h"

#include "mpi/ids.h"

/* The block that is one up from `key` along the axes in `up`, whose bits are as for corners. */
static int64_t key_above(uint64_t key, int up)
{
    return (int64_t)svx_block_key(svx_block_origin(key, SVX_Z) / SVX_BLOCK_EDGE + (up >> 2),
                                  svx_block_origin(key, SVX_Y) / SVX_BLOCK_EDGE + (up >> 1 & 1),
                                  svx_block_origin(key, SVX_X) / SVX_BLOCK_EDGE + (up & 1));
}

/* The first word of each of the eight blocks that hold corners of a block of voxels. */
static void find_above(const svx_voxel_mesh *mesh, size_t block, size_t words[SVX_CELL_CORNERS])
{
    for (int up = 0; up < SVX_CELL_CORNERS; up++)
        words[up] = SVX_BLOCK_WORDS * svx_ids_below(mesh->blocks, mesh->keys,
                                                    key_above(mesh->snapshot->keys[block], up));
}

/* ORs a word with itself shifted one step up an axis. With `spilled`, gives instead the bits that
 * this shifts into the next block. */
static uint64_t smear(uint64_t word, int down, bool spilled)
{
    return spilled ? svx_facing_across(word, down, SVX_BLOCK_EDGE - 1)
                   : word | svx_facing_within(word, down);
}

static void mark_corners(svx_voxel_mesh *mesh, size_t block)
{
    size_t above[SVX_CELL_CORNERS];
    find_above(mesh, block, above);
    for (size_t z = 0; z < SVX_BLOCK_EDGE; z++) {
        uint64_t voxels = mesh->snapshot->numbering.masks[block * SVX_BLOCK_WORDS + z];
        for (size_t up = 0; up < 4; up++) {
            uint64_t corners = smear(smear(voxels, SVX_DOWN_X, up & 1), SVX_DOWN_Y, up & 2);
            mesh->masks[above[up] + z] |= corners;
            mesh->masks[z + 1 < SVX_BLOCK_EDGE ? above[up] + z + 1 : above[up + 4]] |= corners;
        }
    }
}

svx_status svx_voxel_mesh_create(svx_arena *arena, const svx_snapshot *snapshot,
                                 svx_voxel_mesh *out)
{
    size_t candidates = snapshot->blocks * SVX_CELL_CORNERS;
    *out = (svx_voxel_mesh){snapshot, .keys = SVX_NEW_HOST(arena, int64_t, candidates)};
    SVX_TRY(arena->status);
    for (size_t i = 0; i < candidates; i++)
        out->keys[i] = key_above(snapshot->keys[i / SVX_CELL_CORNERS], (int)(i % SVX_CELL_CORNERS));
    out->blocks = svx_ids_sort(candidates, out->keys);

    size_t words = out->blocks * SVX_BLOCK_WORDS;
    out->masks = SVX_NEW_HOST(arena, uint64_t, words);
    out->offsets = SVX_NEW_HOST(arena, int64_t, words + 1);
    SVX_TRY(arena->status);
    for (size_t block = 0; block < snapshot->blocks; block++) mark_corners(out, block);
    for (size_t word = 0; word < words; word++)
        out->offsets[word + 1] = out->offsets[word] + svx_popcount(out->masks[word]);
    return SVX_OK;
}

size_t svx_voxel_mesh_points(const svx_voxel_mesh *mesh, size_t block, double *points)
{
    const double *spacing = mesh->snapshot->domain->spacing;
    double origin[3], edge[3];
    for (int axis = 0; axis < 3; axis++) {
        origin[axis] = (double)svx_block_origin((uint64_t)mesh->keys[block], axis);
        edge[axis] = spacing[axis] > 0 ? spacing[axis] : 1;
    }
    const uint64_t *masks = mesh->masks + block * SVX_BLOCK_WORDS;
    size_t count = 0;
    for (int z = 0; z < SVX_BLOCK_EDGE; z++)
        for (uint64_t rest = masks[z]; rest; rest &= rest - 1, count++) {
            int bit = svx_lowest_bit(rest), within[] = {z, bit / 8, bit % 8};
            for (int axis = SVX_X; axis >= SVX_Z; axis--)
                *points++ = (origin[axis] + within[axis]) * edge[axis];
        }
    return count;
}

size_t svx_voxel_mesh_cells(const svx_voxel_mesh *mesh, size_t block, int64_t *corners)
{
    const uint64_t *masks = mesh->snapshot->numbering.masks + block * SVX_BLOCK_WORDS;
    size_t above[SVX_CELL_CORNERS], count = 0;
    find_above(mesh, block, above);
    for (int plane = 0; plane < SVX_BLOCK_EDGE; plane++)
        for (uint64_t rest = masks[plane]; rest; rest &= rest - 1, count++) {
            int bit = svx_lowest_bit(rest);
            for (int q = 0; q < SVX_CELL_CORNERS; q++) {
                int z = plane + (q >> 2), y = bit / 8 + (q >> 1 & 1), x = bit % 8 + (q & 1);
                size_t word = above[z / 8 * 4 + y / 8 * 2 + x / 8] + (size_t)z % 8;
                *corners++ =
                    mesh->offsets[word] + svx_bits_below(mesh->masks[word], y % 8 * 8 + x % 8);
            }
        }
    return count;
}
