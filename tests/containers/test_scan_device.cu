#include <algorithm>
#include <numeric>
#include <vector>

#include <sparvox/scan.cuh>

#include "support/test.h"

namespace
{

/* A product of square matrices modulo 2^(bits of Word): associative, but it does not commute. */
template <class Word, int Order>
struct matrix {
    Word at[Order][Order];

    __host__ __device__ matrix operator*(const matrix &right) const
    {
        matrix product = {};
        for (int i = 0; i < Order; i++)
            for (int j = 0; j < Order; j++)
                for (int k = 0; k < Order; k++) product.at[i][j] += at[i][k] * right.at[k][j];
        return product;
    }

    /* Its determinant is odd, so no product decays to zero and forgets its first factors. */
    static matrix random(uint64_t *seed)
    {
        matrix m;
        for (int i = 0; i < Order; i++)
            for (int j = 0; j < Order; j++)
                m.at[i][j] = static_cast<Word>(test_random(seed) << (i > j) | (i == j));
        return m;
    }
};

struct times {
    template <class T>
    __host__ __device__ T operator()(const T &a, const T &b) const
    {
        return a * b;
    }
};

struct add {
    template <class T>
    __device__ T operator()(T a, T b) const
    {
        return a + b;
    }
};

struct fixture {
    svx_context *ctx;
    cudaStream_t stream;

    explicit fixture(void **state)
        : ctx(static_cast<svx_context *>(*state)),
          stream(static_cast<cudaStream_t>(svx_context_stream(ctx)))
    {
    }

    template <class T>
    T *upload(const std::vector<T> &host) const
    {
        return static_cast<T *>(test_upload(ctx, host.data(), host.size() * sizeof(T)));
    }

    template <class T>
    T *junk(size_t n) const
    {
        return static_cast<T *>(test_backend(ctx, n * sizeof(T)));
    }

    template <class T>
    void expect(const T *got, const std::vector<T> &want) const
    {
        size_t bytes = want.size() * sizeof(T);
        assert_true(bytes == 0 || memcmp(test_download(ctx, got, bytes), want.data(), bytes) == 0);
    }

    template <class State>
    State state(size_t tiles, void *memory = nullptr) const
    {
        State made(memory ? memory : junk<char>(State::bytes(tiles)), tiles);
        assert_int_equal(made.initialize(stream), cudaSuccess);
        return made;
    }
};

template <class T>
std::vector<size_t> sizes_around_tiles()
{
    size_t tile = 1;
    while (svx::tiles_for<T>(tile + 1) == 1) tile++;
    return {200 * tile + 5, 0, 1, tile - 1, tile, tile + 1, 33 * tile, 33 * tile + 1};
}

/* One tile state serves all these launches, and is never reset. */
template <class T>
void check_products(const fixture &f)
{
    uint64_t seed = 5;
    auto sizes = sizes_around_tiles<T>();
    auto state = f.state<svx::tile_state<T>>(svx::tiles_for<T>(sizes[0]));
    for (size_t n : sizes) {
        std::vector<T> items(n), want(n);
        for (T &item : items) item = T::random(&seed);
        T initial = T::random(&seed), *in = f.upload(items), *out = f.junk<T>(n);
        assert_int_equal(svx::inclusive_scan(f.stream, state, n, in, out, initial, times{}), 0);
        std::inclusive_scan(items.begin(), items.end(), want.begin(), times{}, initial);
        f.expect(out, want);
        assert_int_equal(svx::exclusive_scan(f.stream, state, n, in, in, initial, times{}), 0);
        std::exclusive_scan(items.begin(), items.end(), want.begin(), initial, times{});
        f.expect(in, want);
    }
}

void operators_need_not_commute(void **state)
{
    check_products<matrix<uint8_t, 2>>(fixture(state));  /* in one word with its status */
    check_products<matrix<uint8_t, 3>>(fixture(state));  /* apart from it, and not whole words */
    check_products<matrix<uint64_t, 2>>(fixture(state)); /* several words */
    check_products<matrix<uint64_t, 4>>(fixture(state)); /* the largest item */
}

struct is_not_multiple_of {
    uint32_t divisor;
    __host__ __device__ bool operator()(uint32_t item) const { return item % divisor != 0; }
};

template <bool InPlace>
void compaction_by_predicate_is_stable(void **state)
{
    fixture f(state);
    uint64_t seed = 6, *kept = f.junk<uint64_t>(1);
    auto tiles = f.state<svx::tile_state<uint64_t, InPlace>>(256);
    for (size_t n : sizes_around_tiles<uint32_t>())
        for (is_not_multiple_of keeps : {is_not_multiple_of{2}, is_not_multiple_of{1000}}) {
            std::vector<uint32_t> items(n), want;
            for (uint32_t &item : items) item = static_cast<uint32_t>(test_random(&seed));
            std::copy_if(items.begin(), items.end(), std::back_inserter(want), keeps);
            uint32_t *in = f.upload(items), *out = InPlace ? in : f.junk<uint32_t>(n);
            assert_int_equal(svx::compact_if(f.stream, tiles, n, in, out, kept, keeps), 0);
            f.expect(kept, {want.size()});
            f.expect(out, want);
        }
}

void unfit_tile_states_are_refused(void **state)
{
    fixture f(state);
    auto one = f.state<svx::tile_state<uint64_t>>(1);
    uint64_t *some = f.junk<uint64_t>(100000), *other = f.junk<uint64_t>(100000);
    is_not_multiple_of keeps = {2};
    for (cudaError_t error : {svx::inclusive_scan(f.stream, one, 100000, some, some, 0, add{}),
                              svx::compact_if(f.stream, one, 100000, some, other, other, keeps),
                              svx::compact_if(f.stream, one, 1, some, some, other, keeps)})
        assert_int_equal(error, cudaErrorInvalidValue);
}

/* The protocol by hand, one thread to a tile. */
template <class T>
__global__ void chain(svx::tile_state<T> state, const T *in, T *out)
{
    unsigned tile = state.take();
    T product = in[tile], earlier;
    state.set_partial(tile, product);
    for (unsigned other = tile; other-- > 0;) {
        svx::tile_status status = state.wait(other, earlier);
        product = earlier * product;
        if (status == svx::tile_status::inclusive) break;
    }
    state.set_inclusive(tile, product);
    out[tile] = product;
}

template <class T>
void users_can_follow_the_protocol(void **state)
{
    fixture f(state);
    uint64_t seed = 7;
    std::vector<T> items(6000), want(items.size());
    for (T &item : items) item = T::random(&seed);
    std::partial_sum(items.begin(), items.end(), want.begin(), times{});
    T *out = f.junk<T>(items.size());
    auto tiles = f.state<svx::tile_state<T>>(items.size());
    chain<<<items.size(), 1, 0, f.stream>>>(tiles, f.upload(items), out);
    f.expect(out, want);
}

/* Tiles dawdle at random, so that look-back meets every mixture of statuses. */
__global__ void dawdling_sum(svx::tile_state<float> state, const float *in, float *out)
{
    unsigned tile = state.take();
    __nanosleep(__shfl_sync(~0u, static_cast<unsigned>(clock()), 0) * 2654435761u >> 17);
    float before = state.look_back(tile, in[tile], 0.0f, add{});
    if (threadIdx.x == 0) out[tile] = before;
}

void look_back_rounds_like_a_serial_loop(void **state)
{
    fixture f(state);
    uint64_t seed = 8;
    std::vector<float> items(20000), want(items.size());
    for (float &item : items) item = static_cast<float>(test_uniform(&seed));
    std::partial_sum(items.begin(), items.end() - 1, want.begin() + 1);
    float *out = f.junk<float>(items.size());
    auto tiles = f.state<svx::tile_state<float>>(items.size());
    dawdling_sum<<<items.size(), 32, 0, f.stream>>>(tiles, f.upload(items), out);
    f.expect(out, want);
}

/* Each block lets the next one take a tile first, but waits for only so long. */
__global__ void take_in_reverse(svx::tile_state<int> state, volatile int *tiles, int *came_later)
{
    unsigned block = blockIdx.x;
    if (block + 1 < gridDim.x) {
        for (int poll = 0; poll < 100000 && tiles[block + 1] < 0; poll++) __nanosleep(1000);
        came_later[block] = tiles[block + 1] >= 0;
    }
    __threadfence();
    unsigned tile = state.take();
    __threadfence();
    tiles[block] = static_cast<int>(tile);
}

void tiles_are_dealt_by_arrival(void **state)
{
    enum { BLOCKS = 8 };
    fixture f(state);
    std::vector<int> all(BLOCKS);
    std::iota(all.begin(), all.end(), 0);
    int *tiles = f.upload(std::vector<int>(BLOCKS, -1));
    int *came_later = f.upload(std::vector<int>(BLOCKS, 0));
    auto dealer = f.state<svx::tile_state<int>>(BLOCKS);
    take_in_reverse<<<BLOCKS, 1, 0, f.stream>>>(dealer, tiles, came_later);
    tiles = static_cast<int *>(test_download(f.ctx, tiles, BLOCKS * sizeof(int)));
    came_later = static_cast<int *>(test_download(f.ctx, came_later, BLOCKS * sizeof(int)));
    assert_true(std::is_permutation(all.begin(), all.end(), tiles));
    for (int block = 0; block + 1 < BLOCKS; block++)
        if (came_later[block]) assert_true(tiles[block] > tiles[block + 1]);
}

/* Each replay scans the last one's output, so a stale prefix cannot pass for a fresh one. */
void a_graph_of_one_kernel_replays(void **state)
{
    fixture f(state);
    std::vector<uint64_t> want(500000, 1);
    uint64_t *items = f.upload(want);
    auto tiles = f.state<svx::tile_state<uint64_t>>(svx::tiles_for<uint64_t>(want.size()));
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    size_t nodes = 0;
    cudaStreamBeginCapture(f.stream, cudaStreamCaptureModeThreadLocal);
    svx::inclusive_scan(f.stream, tiles, want.size(), items, items, 0, add{});
    assert_int_equal(cudaStreamEndCapture(f.stream, &graph), cudaSuccess);
    assert_int_equal(cudaGraphGetNodes(graph, nullptr, &nodes), cudaSuccess);
    assert_int_equal(nodes, 1);
    assert_int_equal(cudaGraphInstantiateWithFlags(&replay, graph, 0), cudaSuccess);
    for (int round = 0; round < 5; round++) {
        cudaGraphLaunch(replay, f.stream);
        std::partial_sum(want.begin(), want.end(), want.begin());
    }
    f.expect(items, want);
    cudaGraphExecDestroy(replay);
    cudaGraphDestroy(graph);
}

/* A tile counts itself as stale if it finds its own slot valid before it has published. */
__global__ void count_stale(svx::tile_state<int> state, int *stale)
{
    unsigned tile = state.take();
    int value;
    if (state.load(tile, value) != svx::tile_status::invalid) atomicAdd(stale, 1);
    state.set_inclusive(tile, 1);
}

/* Clearing the counter, which leads the state's memory, stands in for 2^30 launches. */
void no_slot_outlives_the_epoch_s_wrap_around(void **state)
{
    enum { TILES = 40 };
    fixture f(state);
    char *memory = f.junk<char>(svx::tile_state<int>::bytes(TILES));
    auto tiles = f.state<svx::tile_state<int>>(TILES, memory);
    int *stale = f.upload<int>({0});
    count_stale<<<TILES, 1, 0, f.stream>>>(tiles, stale);
    for (int launch = 0; launch < TILES; launch++) count_stale<<<1, 1, 0, f.stream>>>(tiles, stale);
    cudaMemsetAsync(memory, 0, sizeof(uint64_t), f.stream);
    count_stale<<<TILES, 1, 0, f.stream>>>(tiles, stale);
    f.expect(stale, {0});
}

} // namespace

using one_word = matrix<uint8_t, 2>;
using many_words = matrix<uint64_t, 3>;

TEST_MAIN(TEST(operators_need_not_commute), TEST(compaction_by_predicate_is_stable<false>),
          TEST(compaction_by_predicate_is_stable<true>), TEST(unfit_tile_states_are_refused),
          TEST(users_can_follow_the_protocol<one_word>),
          TEST(users_can_follow_the_protocol<many_words>),
          TEST(look_back_rounds_like_a_serial_loop), TEST(tiles_are_dealt_by_arrival),
          TEST(a_graph_of_one_kernel_replays), TEST(no_slot_outlives_the_epoch_s_wrap_around))
