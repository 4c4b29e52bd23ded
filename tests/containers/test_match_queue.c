/* The queue that both back ends share, driven from host threads. */
#include "kernels/containers/match/count_shared.h"
#include "support/test.h"

static svx_match_queue make_queue(uint32_t k, uint32_t max_count)
{
    uint32_t bits = svx_queue_table_bits(k);
    return (svx_match_queue){k,
                             max_count,
                             test_host(sizeof(svx_queue_state)),
                             test_host((max_count + 1) * sizeof(uint32_t)),
                             test_host(sizeof(uint64_t) << bits),
                             bits};
}

/* The count that the table holds for `object`, which must not be there twice. */
static uint32_t count_in_table(svx_match_queue queue, uint32_t object)
{
    uint32_t count = 0;
    for (size_t slot = 0; slot < (size_t)1 << queue.table_bits; slot++) {
        if (queue.table[slot] == 0 || svx_entry_object(queue.table[slot]) != object) continue;
        assert_int_equal(count, 0);
        count = svx_entry_count(queue.table[slot]);
    }
    return count;
}

/* All objects start at the table's last four slots, so probes are long, wrap around, and carry
 * entries that other threads are raising. */
static void colliding_objects_are_held_once_with_their_last_count(void **state)
{
    (void)state;
    enum { K = 60, OBJECTS = 200, OFFERS = 100000 };
    svx_match_queue queue = make_queue(K, UINT16_MAX);
    uint32_t objects[OBJECTS], counts[OBJECTS] = {0}, next = UINT32_MAX;
    for (size_t i = 0; i < OBJECTS; next--)
        if (svx_queue_home(queue, next) + 4 >= 1U << queue.table_bits) objects[i++] = next;
#pragma omp parallel for num_threads(4)
    for (size_t offer = 0; offer < OFFERS; offer++) {
        uint64_t seed = offer, bits = test_random(&seed);
        uint32_t i = bits % OBJECTS, weight = 1 + (bits >> 32) % 3;
        uint32_t before = svx_atomic_add(&counts[i], weight);
        svx_queue_offer(queue, objects[i], before, before + weight);
        svx_atomic_store(&queue.state->insertions, 0); /* so that it never wears out */
    }
    size_t above = 0, at = 0;
    for (size_t i = 0; i < OBJECTS; i++) {
        uint32_t held = count_in_table(queue, objects[i]);
        if (counts[i] > queue.state->threshold) assert_int_equal(held, counts[i]);
        above += counts[i] > queue.state->threshold;
        at += counts[i] == queue.state->threshold;
    }
    assert_true(above < K && above + at >= K);
}

static uint64_t greatest_age(svx_match_queue queue)
{
    uint64_t age = 0;
    for (size_t slot = 0; slot < (size_t)1 << queue.table_bits; slot++)
        if (queue.table[slot] >> 48 > age) age = queue.table[slot] >> 48;
    return age;
}

/* The threshold rises by one for every k offers, many times within each chunk and from chunk to
 * chunk. Ids are scattered, since consecutive ones would never collide. */
static void probes_stay_short_however_many_entries_pass_through(void **state)
{
    (void)state;
    enum { K = 192, CHUNKS = 8, STEPS = 512, LEADER = 5 };
    svx_match_task task = {.queue = make_queue(K, UINT16_MAX),
                           .saved = test_host(sizeof(uint64_t[2 * K]))};
    uint64_t seed = 3;
    svx_queue_offer(task.queue, LEADER, 0, UINT16_MAX);
    for (uint32_t chunk = 1, level = 0; chunk <= CHUNKS; chunk++) {
        uint16_t *counters = test_host(SVX_MATCH_CHUNK * sizeof *counters);
        uint32_t first = chunk * SVX_MATCH_CHUNK, member = 0;
        for (uint32_t offer = 0; offer < K * STEPS; offer++) {
            level += offer % K == 0;
            member = (member + 1 + test_random(&seed) % 8) % SVX_MATCH_CHUNK;
            svx_queue_offer(task.queue, first + member, counters[member], level);
            counters[member] = (uint16_t)level;
        }
        svx_queue_offer(task.queue, first + member, level, level + 1);
        counters[member]++;
        assert_in_range(greatest_age(task.queue), 1, 16);
        svx_match_renew(&task, chunk, counters, sizeof *counters, 0, 1);
        assert_int_equal(task.queue.state->threshold, level);
        assert_int_equal(count_in_table(task.queue, LEADER), UINT16_MAX);
        assert_int_equal(count_in_table(task.queue, first + member), level + 1);
    }
}

TEST_MAIN(TEST(colliding_objects_are_held_once_with_their_last_count),
          TEST(probes_stay_short_however_many_entries_pass_through))
