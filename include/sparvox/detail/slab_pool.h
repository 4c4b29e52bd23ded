/* The allocator behind the hash map's chains. Not part of the API.
 *
 * The pool is up to 8 super-blocks, which the host adds one at a time without moving any slab. Each
 * is cut into blocks of 1024 slabs, whose bitmap is one word for each lane of a warp. Free slabs
 * are all zero, so a new one needs neither clearing nor a fence before it is linked. */
#ifndef SVX_DETAIL_SLAB_POOL_H
#define SVX_DETAIL_SLAB_POOL_H

#include <sparvox/detail/atomic.h>
#include <sparvox/detail/team.h>

enum { SVX_SLAB_SLOTS = 7, SVX_SLABS_PER_WORD = 32, SVX_BITMAP_WORDS = 32 };
enum { SVX_MAX_SUPER_BLOCKS = 8, SVX_SUPER_BLOCK_SHIFT = 28, SVX_NO_SLAB = 0 };

typedef struct __attribute__((aligned(16))) svx_slot {
    uint64_t key, value;
} svx_slot;

/* 128 bytes. An address is the super-block, counted from 1, above the slab's number in it. */
typedef struct svx_slab {
    svx_slot slots[SVX_SLAB_SLOTS];
    uint32_t next;
} svx_slab;

typedef struct svx_slab_pool {
    svx_slab *slabs[SVX_MAX_SUPER_BLOCKS];
    uint32_t *taken[SVX_MAX_SUPER_BLOCKS];
    uint32_t super_blocks, words; /* of bitmap in each */
    uint32_t linked;              /* slabs that are part of a chain; only kernels know this */
} svx_slab_pool;

SVX_FN uint32_t svx_slab_super_block(uint32_t address)
{
    return (address >> SVX_SUPER_BLOCK_SHIFT) - 1;
}

SVX_FN uint32_t svx_slab_number(uint32_t address)
{
    return address % (1U << SVX_SUPER_BLOCK_SHIFT);
}

SVX_FN svx_slab *svx_slab_at(const svx_slab_pool *pool, uint32_t address)
{
    return &pool->slabs[svx_slab_super_block(address)][svx_slab_number(address)];
}

SVX_FN uint32_t svx_without_lowest_bits(uint32_t bits, uint32_t count)
{
    for (; count > 0; count--) bits &= bits - 1;
    return bits;
}

SVX_FN uint32_t svx_slab_blocks_in_each(const svx_slab_pool *pool)
{
    return (pool->words + SVX_BITMAP_WORDS - 1) / SVX_BITMAP_WORDS;
}

/* Tries one block, numbered modulo the pool's. The team reads its bitmap a word per lane, and the
 * first lane to see room claims slabs for all with one atomic. May return SVX_NO_SLAB. */
SVX_FN uint32_t svx_slab_take(svx_slab_pool *pool, uint32_t block, uint32_t first_word)
{
    svx_team team = svx_team_working_on(pool);
    uint32_t blocks = svx_slab_blocks_in_each(pool);
    block = svx_team_share(team, team.lanes, block) % (blocks * pool->super_blocks);
    first_word = svx_team_share(team, team.lanes, first_word);
    uint32_t *taken = pool->taken[block / blocks];

    for (uint32_t seen = 0; seen < SVX_BITMAP_WORDS; seen += team.size) {
        uint32_t word =
            block % blocks * SVX_BITMAP_WORDS + (first_word + seen + team.rank) % SVX_BITMAP_WORDS;
        uint32_t vacant = word < pool->words ? ~svx_atomic_load(&taken[word]) : 0;
        uint32_t with_room = svx_team_vote(team, vacant != 0);
        if (!with_room) continue;

        uint32_t won = vacant ^ svx_without_lowest_bits(vacant, team.size);
        if ((int)team.lane == svx_lowest_bit(with_room)) won &= ~svx_atomic_or(&taken[word], won);
        word = svx_team_share(team, with_room, word);
        won = svx_without_lowest_bits(svx_team_share(team, with_room, won), team.rank);
        if (!won) break;
        return ((block / blocks + 1) << SVX_SUPER_BLOCK_SHIFT) + word * SVX_SLABS_PER_WORD +
               (uint32_t)svx_lowest_bit(won);
    }
    return SVX_NO_SLAB;
}

/* Only for a slab that was never written. */
SVX_FN void svx_slab_release(svx_slab_pool *pool, uint32_t address)
{
    uint32_t number = svx_slab_number(address);
    svx_atomic_and(&pool->taken[svx_slab_super_block(address)][number / SVX_SLABS_PER_WORD],
                   ~(1U << number % SVX_SLABS_PER_WORD));
}

/* The address of the slab after `slab`, which is made if need be; SVX_NO_SLAB if the pool has run
 * out. Threads that race to make it each hold a slab for a moment, and the losers give theirs back.
 * So a full bitmap proves nothing, and the search goes on for a while unless all slabs are linked.
 */
SVX_FN uint32_t svx_slab_extend(svx_slab_pool *pool, svx_slab *slab, uint32_t hash)
{
    enum { PATIENCE = 1 << 16 };
    uint32_t slabs = pool->super_blocks * pool->words * SVX_SLABS_PER_WORD;
    uint32_t attempts = PATIENCE + pool->super_blocks * svx_slab_blocks_in_each(pool);
    for (uint32_t attempt = 0; attempt < attempts; attempt++) {
        uint32_t next = svx_atomic_load(&slab->next);
        if (next != SVX_NO_SLAB || svx_atomic_load(&pool->linked) == slabs) break;
        uint32_t mine = svx_slab_take(pool, hash / SVX_BITMAP_WORDS + attempt, hash);
        if (mine == SVX_NO_SLAB) continue;
        /* Within the loop: after it, a lane would hold its slab while its warp searched on. */
        if (svx_atomic_cas(&slab->next, SVX_NO_SLAB, mine) == SVX_NO_SLAB)
            svx_atomic_add(&pool->linked, 1);
        else
            svx_slab_release(pool, mine);
    }
    return svx_atomic_load(&slab->next);
}

#endif
