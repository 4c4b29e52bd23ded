/* Seeded random histories of changes. The model knows nothing of ranks, so its checksums are those
 * of every rank count. */
#include "grid/story.h"

static void take_a_turn(story *s)
{
    model *m = &s->m;
    int turn = (int)(test_random(&s->seed) % 12);
    svx_neighbourhood neighbourhood = test_random(&s->seed) % 2 ? SVX_STAR : SVX_BOX;
    if (turn < 2) request_at_random(s, 0.4 * test_uniform(&s->seed), 0.3);
    if (turn == 2 || turn == 3) queue_blob(s, turn == 2);
    if (turn == 4) dilate_in_sight(m, neighbourhood);
    if (turn == 5) morph(m, neighbourhood, false);
    if (turn >= 6 && turn <= 8) combine(m, (set_operation)(turn - 6), random_blob(s));
    if (turn == 9) combine(m, UNITE, random_blob(s));
    if (turn >= 10)
        assert_ok(m->ctx, svx_grid_rebalance(m->grid, turn == 10 ? m->fields[2] : NULL, 1));
    if (test_random(&s->seed) % 2) commit(s);
}

static void random_histories_match_dense_arrays(void **state)
{
    for (int d = 0; d < DOMAINS; d++) {
        story s = begin_story(*state, domains[d], d % 2 * 0.3, 100 + d);
        for (int turn = 0; turn < (d < 3 ? 25 : 8); turn++) {
            take_a_turn(&s);
            model_check(&s.m);
            if (turn % 3 == 0) model_scramble_fields(&s.m, s.seed);
        }
        svx_grid_destroy(s.m.grid);
        test_free_all(state);
    }
}

TEST_MAIN(TEST(random_histories_match_dense_arrays))
