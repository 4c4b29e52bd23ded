/* Aggregation across ranks, for a graph that has few strong connections left within them.
 *
 * An aggregate is a root and neighbours whose strongest connection goes to it, so the root's rank
 * has every member as a row or a ghost. Such graphs are small, and this runs on the host. */
#include <sparvox/detail/mix.h>

#include "mpi/ids.h"
#include "src/solvers/matrix/matrix.h"
#include "src/solvers/multigrid/graph.h"

/* A row that could join a root fails to in every round with a probability of 2^-ROUNDS. */
enum { ROUNDS = 8 };
/* In place of a root's id, or of a coarse row's. */
enum { UNDECIDED = -1, DROPPED = -2 };

typedef struct aggregation {
    const svx_exchange *halo;
    svx_csr csr;
    uint32_t *strongest; /* each own row's strongest neighbour */
    int64_t *root;       /* by global id, for own rows and ghosts */
    int64_t *parent;     /* likewise: the coarse row */
    int64_t *staging;    /* in back-end memory */
} aggregation;

/* Check the arena's status. */
static svx_csr csr_on_host(svx_arena *arena, size_t rows, size_t capacity)
{
    return (svx_csr){
        .start = SVX_NEW_HOST(arena, uint32_t, rows + 1),
        .length = SVX_NEW_HOST(arena, uint32_t, rows),
        .column = SVX_NEW_HOST(arena, uint32_t, capacity),
        .weight = SVX_NEW_HOST(arena, float, capacity),
        .shift = SVX_NEW_HOST(arena, float, rows),
        .cell = SVX_NEW_HOST(arena, uint64_t, rows),
    };
}

static svx_status copy_csr(svx_arena *arena, svx_memory where, svx_csr from, size_t rows,
                           size_t capacity, svx_csr *to)
{
    SVX_TRY(SVX_DUPLICATE(arena, where, from.start, rows, &to->start));
    SVX_TRY(SVX_DUPLICATE(arena, where, from.length, rows, &to->length));
    SVX_TRY(SVX_DUPLICATE(arena, where, from.shift, rows, &to->shift));
    SVX_TRY(SVX_DUPLICATE(arena, where, from.cell, rows, &to->cell));
    SVX_TRY(SVX_DUPLICATE(arena, where, from.column, capacity, &to->column));
    return SVX_DUPLICATE(arena, where, from.weight, capacity, &to->weight);
}

/* The next agreement reports a failure. */
static void fill_ghosts(const aggregation *s, int64_t *items)
{
    size_t bytes = svx_exchange_size(s->halo) * sizeof *items;
    (void)svx_copy(s->halo->ctx, s->staging, items, bytes);
    svx_exchange_run(s->halo, sizeof *items, s->staging);
    (void)svx_copy(s->halo->ctx, items, s->staging, bytes);
}

static void find_strongest(aggregation *s, size_t row)
{
    size_t best = s->csr.start[row], end = best + s->csr.length[row];
    float total = 0;
    for (size_t k = best; k < end; k++) {
        total += s->csr.weight[k];
        if (s->csr.weight[k] > s->csr.weight[best]) best = k;
    }
    bool drops = svx_shift_dominates(s->csr.shift[row], total);
    s->root[row] = drops ? DROPPED : UNDECIDED;
    s->strongest[row] = drops ? SVX_NONE : s->csr.column[best];
}

static bool is_root(const aggregation *s, size_t row)
{
    return s->root[row] == svx_exchange_id(s->halo, row);
}

/* A row joins only in random rounds, and only a neighbour that stays put, so no chains form. */
static bool may_join(const aggregation *s, size_t row, int round)
{
    return s->root[row] == UNDECIDED &&
           svx_hash_mix((uint64_t)svx_exchange_id(s->halo, row)) >> round & 1;
}

static void try_to_join(aggregation *s, size_t row, int round)
{
    uint32_t strongest = s->strongest[row];
    if (!may_join(s, row, round)) return;
    if (is_root(s, strongest) ||
        (s->root[strongest] == UNDECIDED && !may_join(s, strongest, round)))
        s->root[row] = svx_exchange_id(s->halo, strongest);
}

static void become_root_if_joined(aggregation *s, size_t row)
{
    int64_t id = svx_exchange_id(s->halo, row);
    for (size_t k = s->csr.start[row], end = k + s->csr.length[row]; k < end; k++)
        if (s->root[s->csr.column[k]] == id) s->root[row] = id;
}

/* A row that joins no other becomes a root. */
static void choose_roots(aggregation *s)
{
    size_t rows = s->halo->owned;
    for (size_t row = 0; row < rows; row++) find_strongest(s, row);
    fill_ghosts(s, s->root);
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t row = 0; row < rows; row++) try_to_join(s, row, round);
        fill_ghosts(s, s->root);
        for (size_t row = 0; row < rows; row++) become_root_if_joined(s, row);
        fill_ghosts(s, s->root);
    }
    for (size_t row = 0; row < rows; row++)
        if (s->root[row] == UNDECIDED) s->root[row] = svx_exchange_id(s->halo, row);
}

static svx_status number_aggregates(svx_arena *arena, aggregation *s, int64_t **firsts)
{
    size_t rows = s->halo->owned, count = 0;
    for (size_t row = 0; row < rows; row++) count += is_root(s, row);
    SVX_TRY(svx_number_globally(arena, count, firsts));
    int64_t next = (*firsts)[arena->ctx->rank];
    for (size_t row = 0; row < rows; row++) s->parent[row] = is_root(s, row) ? next++ : DROPPED;
    fill_ghosts(s, s->parent);
    for (size_t row = 0; row < rows; row++)
        if (s->root[row] != DROPPED && !is_root(s, row))
            s->parent[row] = s->parent[s->strongest[row]];
    fill_ghosts(s, s->parent);
    return SVX_OK;
}

static svx_status list_members(svx_arena *keep, const aggregation *s, const int64_t *firsts,
                               svx_aggregates *out)
{
    svx_context *ctx = keep->ctx;
    SVX_SCRATCH(scratch, ctx);
    int64_t first = firsts[ctx->rank], end = firsts[ctx->rank + 1];
    size_t count = (size_t)(end - first), size = svx_exchange_size(s->halo);
    uint32_t *start = SVX_NEW_HOST(&scratch, uint32_t, count + 3);
    uint32_t *place = SVX_NEW_HOST(&scratch, uint32_t, size);
    uint32_t *member = SVX_NEW_HOST(&scratch, uint32_t, size);
    SVX_TRY(scratch.status);

    /* One more group takes the rows that belong to no aggregate of this rank. */
    for (size_t row = 0; row < size; row++)
        place[row] = (uint32_t)svx_min_size((size_t)(s->parent[row] - first), count);
    svx_counting_sort(size, count + 1, place, start);
    for (size_t row = 0; row < size; row++) member[place[row]] = (uint32_t)row;

    SVX_TRY(svx_aggregates_allocate(keep, count, start[count], out));
    out->members = start[count];
    SVX_TRY(svx_copy(ctx, out->start, start, (count + 1) * sizeof *start));
    return svx_copy(ctx, out->member, member, out->members * sizeof *member);
}

/* Sends the Galerkin product's terms to their rows' owners. Those on the diagonal are shifts. */
static svx_status deliver_terms(svx_arena *arena, const aggregation *s, size_t capacity,
                                const int64_t *firsts, svx_triplets *out)
{
    SVX_SCRATCH(scratch, arena->ctx);
    size_t most = s->halo->owned + capacity, count = 0;
    svx_triplet *terms = SVX_NEW_HOST(&scratch, svx_triplet, most);
    SVX_TRY(scratch.status);
    for (size_t row = 0; row < s->halo->owned; row++) {
        int64_t own = s->parent[row];
        if (own == DROPPED) continue;
        terms[count++] = (svx_triplet){own, own, s->csr.shift[row]};
        for (size_t k = s->csr.start[row], end = k + s->csr.length[row]; k < end; k++) {
            int64_t other = s->parent[s->csr.column[k]];
            if (other == own) continue;
            terms[count++] = (svx_triplet){own, other == DROPPED ? own : other, s->csr.weight[k]};
        }
    }
    return svx_triplets_deliver(arena, firsts, (svx_triplets){count, terms}, out);
}

/* Adds up the terms of each entry, and returns how many entries there are. Sorting by value too
 * makes the entries (i, j) and (j, i) round alike. */
static size_t add_like_terms(svx_triplets all)
{
    svx_triplet *terms = all.items;
    size_t kept = 0;
    if (all.count > 0) svx_triplets_sort(all);
    for (size_t k = 0; k < all.count; k++) {
        if (kept > 0 && terms[kept - 1].row == terms[k].row &&
            terms[kept - 1].column == terms[k].column)
            terms[kept - 1].value += terms[k].value;
        else
            terms[kept++] = terms[k];
    }
    return kept;
}

static svx_status plan_halo(svx_arena *arena, size_t count, const svx_triplet *terms,
                            const int64_t *firsts, svx_exchange *out)
{
    svx_context *ctx = arena->ctx;
    SVX_SCRATCH(scratch, ctx);
    int64_t *ids = SVX_NEW_HOST(&scratch, int64_t, count);
    SVX_TRY(scratch.status);
    size_t ghosts = 0;
    for (const svx_triplet *t = terms; t < terms + count; t++)
        if (svx_owner_of(ctx, firsts, t->column) != ctx->rank) ids[ghosts++] = t->column;
    return svx_exchange_create(arena, firsts, svx_ids_sort(ghosts, ids), ids, sizeof(double), out);
}

/* An aggregate keeps its root's cell, which is not widened: these aggregates grow too slowly. */
static svx_status assemble(svx_arena *arena, const aggregation *s, size_t count,
                           const svx_triplet *terms, svx_graph *out)
{
    SVX_SCRATCH(scratch, arena->ctx);
    const svx_exchange *halo = &out->halo;
    svx_csr csr = csr_on_host(&scratch, halo->owned, count);
    SVX_TRY(scratch.status);
    for (size_t row = 0; row < s->halo->owned; row++)
        if (is_root(s, row)) csr.cell[s->parent[row] - halo->first] = s->csr.cell[row];

    out->capacity = 0;
    for (const svx_triplet *t = terms; t < terms + count; t++) {
        size_t row = (size_t)(t->row - halo->first), column = (size_t)(t->column - halo->first);
        if (t->column == t->row) {
            csr.shift[row] = (float)t->value;
            continue;
        }
        if (column >= halo->owned)
            column = halo->owned + svx_ids_below(halo->ghosts, halo->ghost_ids, t->column);
        if (csr.length[row]++ == 0) csr.start[row] = (uint32_t)out->capacity;
        csr.column[out->capacity] = (uint32_t)column;
        csr.weight[out->capacity++] = svx_shortened((float)t->value);
    }
    return copy_csr(arena, SVX_MEMORY_BACKEND, csr, halo->owned, out->capacity, &out->csr);
}

svx_status svx_graph_coarsen_across_ranks(svx_arena *arena, svx_arena *keep, const svx_graph *fine,
                                          svx_graph *out, svx_aggregates *aggregates)
{
    SVX_SCRATCH(scratch, arena->ctx);
    size_t rows = fine->halo.owned, size = svx_exchange_size(&fine->halo);
    svx_exchange named = fine->halo;
    SVX_TRY(svx_exchange_name_ghosts(&scratch, &named));
    aggregation s = {.halo = &named};
    s.strongest = SVX_NEW_HOST(&scratch, uint32_t, rows);
    s.root = SVX_NEW_HOST(&scratch, int64_t, size);
    s.parent = SVX_NEW_HOST(&scratch, int64_t, size);
    s.staging = SVX_NEW(&scratch, int64_t, size);
    SVX_TRY(copy_csr(&scratch, SVX_MEMORY_HOST, fine->csr, rows, fine->capacity, &s.csr));
    SVX_TRY(svx_agree(arena->ctx, SVX_OK));
    choose_roots(&s);

    int64_t *firsts = NULL;
    svx_triplets terms;
    SVX_TRY(number_aggregates(&scratch, &s, &firsts));
    SVX_TRY(list_members(keep, &s, firsts, aggregates));
    SVX_TRY(deliver_terms(&scratch, &s, fine->capacity, firsts, &terms));
    size_t count = add_like_terms(terms);
    SVX_TRY(plan_halo(arena, count, terms.items, firsts, &out->halo));
    out->theta = fine->theta;
    return assemble(arena, &s, count, terms.items, out);
}
