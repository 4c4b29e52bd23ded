/* Working through a study's samples: small ones a rank each, then the others on all ranks. */
#include <stdlib.h>

#include "cli/batch/worker.h"
#include "cli/files/destinations.h"
#include "cli/warnings.h"

typedef struct batch {
    const cli_study *study;
    cli_session *session;
    svx_lock *lock;
    cli_cache cache;
    cli_outcome *outcomes; /* one for each sample */
} batch;

static size_t next_undone(const batch *b, size_t sample)
{
    while (sample < b->study->count && b->outcomes[sample].sample) sample++;
    return sample;
}

/* With fewer samples than ranks, some would stand idle. */
static bool is_spread(const cli_study *study)
{
    return study->is_batch && study->count >= (size_t)svx_context_ranks(study->input.session->ctx);
}

static void solve(batch *b, cli_worker *worker, size_t sample)
{
    int earlier = b->session->exit_status;
    cli_outcome *outcome = &b->outcomes[sample];
    cli_outcome_free(outcome);
    cli_worker_solve(worker, &b->study->samples[sample], outcome);
    if (!cli_cache_has_lock(&b->cache)) cli_outcome_free(outcome);
    if (earlier == CLI_FAILED) b->session->exit_status = earlier;
}

static void solve_share(batch *b, size_t rank, size_t ranks)
{
    cli_worker worker = {b->study, &b->cache, .is_alone = true, .rank = ranks > 1 ? (int)rank : -1};
    for (size_t sample = rank, count = b->study->count; sample < count; sample += ranks) {
        if (!cli_cache_has_lock(&b->cache) || b->session->failure == SVX_ERR_INTERRUPTED) break;
        if (rank == 0)
            cli_progress_tell(&b->session->progress, "solving", (double)sample / (double)count);
        solve(b, &worker, sample);
    }
    cli_worker_end(&worker);
}

/* Each rank solves its share of the samples on a context of its own, and so prints its own
 * failures. If a rank cannot make that context, its share is solved later by all ranks together. */
static void solve_apart(batch *b, size_t *peak_bytes)
{
    cli_session *session = b->session;
    svx_context *all = session->ctx, *alone = NULL;
    if (svx_context_create_alone(all, &alone) == SVX_OK && !cli_prints(session)) {
        session->ctx = alone;
        cli_cache_open(b->study, all, &b->cache);
        session->ctx = all;
    }
    /* No rank adds a row before all have read the file. */
    if (cli_all_ranks_ok(session) && alone) {
        session->ctx = alone;
        solve_share(b, (size_t)svx_context_rank(all), (size_t)svx_context_ranks(all));
        session->ctx = all;
        *peak_bytes = svx_context_peak_bytes(alone);
    }
    svx_context_destroy(alone);
}

/* A rank that ran out of memory may have added rows for the image that it left. */
static void reread_cache(batch *b)
{
    if (!cli_prints(b->session) || next_undone(b, 0) == b->study->count ||
        !cli_cache_has_lock(&b->cache))
        return;
    cli_cache_close(&b->cache);
    cli_cache_open(b->study, b->session->ctx, &b->cache);
}

/* False if another run has taken over, or if this one is interrupted. */
static bool solve_together(batch *b)
{
    cli_worker worker = {b->study, &b->cache, .is_alone = false, .rank = -1};
    size_t sample = 0;
    for (;; sample++) {
        sample = next_undone(b, sample);
        if (!cli_cache_has_lock(&b->cache)) sample = SIZE_MAX;
        svx_context_broadcast(b->session->ctx, 0, &sample, sizeof sample);
        if (sample >= b->study->count) break;
        solve(b, &worker, sample);
        if (b->session->failure == SVX_ERR_INTERRUPTED) break;
    }
    cli_worker_end(&worker);
    if (b->session->failure == SVX_ERR_INTERRUPTED) return false;
    return sample != SIZE_MAX || cli_stop(b->session, CLI_FAILED, "%s", b->cache.loss.text);
}

static bool collect(const batch *b, cli_batch_results *results)
{
    size_t count = 0, skipped = 0;
    for (size_t i = 0; i < b->study->count; i++) count += b->outcomes[i].count;
    cli_results *all = &results->all;
    all->begin = all->end = calloc(count + 1, sizeof *all->begin);
    if (!all->begin) return cli_stop(b->session, CLI_FAILED, "out of memory for the results");
    for (const cli_outcome *o = b->outcomes; o < b->outcomes + b->study->count; o++) {
        results->failures += o->failure != NULL;
        for (size_t i = 0; i < o->count; i++) {
            *all->end++ = o->results[i];
            skipped += o->results[i].is_cached;
        }
    }
    if (skipped > 0)
        cli_say(b->session, "skipped %zu of %zu results, which %s had already", skipped, count,
                b->study->files[CLI_CSV]);
    cli_results_add_warnings(*all, results->warnings);
    cli_warnings_say(b->session, results->warnings);
    return b->study->is_batch || count > 0;
}

static bool prepare(batch *b)
{
    if (!cli_check_destinations(b->study) || !cli_check_copies(b->study) ||
        !cli_cache_lock(b->study, &b->lock))
        return false;
    if (cli_prints(b->session)) cli_cache_open(b->study, b->session->ctx, &b->cache);
    if (!cli_rank_0_ok(b->session)) return false;
    if (!b->study->is_batch) return true;
    if (!cli_start_backend(b->session)) return false;
    cli_announce_backend(b->session);
    return true;
}

bool cli_batch_run(const cli_study *study, cli_batch_results *results)
{
    cli_session *session = study->input.session;
    batch b = {study, session, .outcomes = calloc(study->count, sizeof *b.outcomes)};
    *results = (cli_batch_results){b.outcomes, .warnings = cli_study_warnings(study)};
    size_t peak_alone = 0;
    bool ready = cli_all_have_memory(session, b.outcomes) && b.outcomes && prepare(&b);
    if (ready && is_spread(study)) {
        solve_apart(&b, &peak_alone);
        bool is_interrupted =
            svx_context_largest(session->ctx, session->failure == SVX_ERR_INTERRUPTED);
        if (is_interrupted) session->failure = SVX_ERR_INTERRUPTED;
        ready = !is_interrupted && cli_outcomes_gather(study, b.outcomes);
        if (ready) reread_cache(&b);
    }
    ready = ready && solve_together(&b);
    size_t peak = svx_context_peak_bytes(session->ctx);
    if (is_spread(study))
        peak_alone = (size_t)svx_context_largest(session->ctx, (int64_t)peak_alone);
    results->peak_bytes = peak > peak_alone ? peak : peak_alone;
    cli_all_ranks_ok(session);
    cli_progress_clear(&session->progress);
    ready = ready && cli_prints(session) && collect(&b, results);
    cli_cache_close(&b.cache);
    svx_lock_release(b.lock);
    return ready;
}

void cli_batch_results_free(const cli_study *study, cli_batch_results *results)
{
    for (size_t i = 0; results->outcomes && i < study->count; i++)
        if (results->outcomes[i].sample) cli_outcome_free(&results->outcomes[i]);
    free(results->outcomes);
    free(results->all.begin);
    json_decref(results->warnings);
}
