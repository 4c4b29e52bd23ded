/* Which GPU each rank of a node gets, against trying every way to deal them out. */
#include "mpi/startup/gpus.h"
#include "support/test.h"

enum { MOST_RANKS = 8, GPUS = 4 };

/* Bit g of `view` lets the rank see GPU g. CUDA numbers those that it sees from 0. */
static svx_gpu_claim claim_of(int place, unsigned view)
{
    svx_gpu_claim claim = {.place = place};
    for (uint64_t gpu = 0; gpu < GPUS; gpu++)
        if (view >> gpu & 1) claim.visible.keys[claim.visible.count++] = gpu;
    return claim;
}

typedef struct spread {
    int in_use, most_on_one;
} spread;

static spread spread_of(int ranks, const svx_gpu_claim *claims)
{
    int load[GPUS] = {0};
    spread out = {0, 0};
    for (const svx_gpu_claim *claim = claims; claim < claims + ranks; claim++) {
        assert_in_range(claim->chosen, 0, claim->visible.count - 1);
        int now = ++load[claim->visible.keys[claim->chosen]];
        out.in_use += now == 1;
        if (now > out.most_on_one) out.most_on_one = now;
    }
    return out;
}

static spread best_spread(int ranks, svx_gpu_claim *claims)
{
    spread best = {0, ranks};
    for (int rank = 0; rank < ranks; rank++) claims[rank].chosen = 0;
    for (int rank = 0; rank < ranks;) {
        spread now = spread_of(ranks, claims);
        if (now.in_use > best.in_use) best.in_use = now.in_use;
        if (now.most_on_one < best.most_on_one) best.most_on_one = now.most_on_one;
        for (rank = 0; rank < ranks && ++claims[rank].chosen == claims[rank].visible.count; rank++)
            claims[rank].chosen = 0;
    }
    return best;
}

static void ranks_that_see_the_same_gpus_take_them_in_turn(void **state)
{
    (void)state;
    svx_gpu_claim claims[MOST_RANKS];
    for (int gpus = 1; gpus <= GPUS; gpus++)
        for (int ranks = 1; ranks <= MOST_RANKS; ranks++) {
            for (int rank = 0; rank < ranks; rank++)
                claims[rank] = claim_of(rank, (1U << gpus) - 1);
            svx_gpus_assign(ranks, claims);
            for (int rank = 0; rank < ranks; rank++)
                assert_int_equal(claims[rank].chosen, rank % gpus);
        }
}

static void no_other_choice_uses_more_gpus_or_crowds_them_less(void **state)
{
    (void)state;
    uint64_t seed = 1;
    svx_gpu_claim claims[MOST_RANKS];
    for (int trial = 0; trial < 4000; trial++) {
        int ranks = 1 + trial % MOST_RANKS;
        for (int rank = 0; rank < ranks; rank++)
            claims[rank] = claim_of(rank, 1 + (unsigned)(test_random(&seed) % ((1U << GPUS) - 1)));
        svx_gpus_assign(ranks, claims);
        spread got = spread_of(ranks, claims), want = best_spread(ranks, claims);
        assert_int_equal(got.in_use, want.in_use);
        assert_int_equal(got.most_on_one, want.most_on_one);
    }
}

TEST_MAIN(TEST(ranks_that_see_the_same_gpus_take_them_in_turn),
          TEST(no_other_choice_uses_more_gpus_or_crowds_them_less))
