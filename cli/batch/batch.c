#include "cli/batch/batch.h"

#include "cli/batch/worker.h"
#include "cli/files/copies.h"
#include "cli/files/destinations.h"
#include "cli/json.h"
#include "cli/numbers.h"
#include "cli/ranks.h"
#include "cli/warnings.h"

typedef struct batch {
    const cli_study *study;
    cli_session *session;
    svx_lock *lock;
    cli_ledger ledger;
    json_t *outcomes; /* by the number of the sample */
} batch;

static cli_digits name_of(size_t sample)
{
    return cli_exactly((double)sample);
}

/* With fewer samples than ranks, some would stand idle. */
static bool is_spread(const cli_study *study)
{
    return study->is_batch && study->count >= (size_t)svx_context_ranks(study->input.session->ctx);
}

static void solve(batch *b, cli_worker *worker, size_t sample)
{
    int earlier = b->session->exit_status;
    json_t *outcome = cli_worker_solve(worker, &b->study->samples[sample]);
    if (outcome && cli_ledger_has_lock(&b->ledger))
        json_object_set(b->outcomes, name_of(sample).text, outcome);
    json_decref(outcome);
    if (earlier == CLI_FAILED) b->session->exit_status = earlier;
}

static void solve_share(batch *b, size_t rank, size_t ranks)
{
    cli_worker worker = {b->study, &b->ledger, .has_helpers = true,
                         .rank = ranks > 1 ? (int)rank : -1};
    for (size_t sample = rank, count = b->study->count; sample < count; sample += ranks) {
        if (!cli_ledger_has_lock(&b->ledger) || b->session->failure == SVX_ERR_INTERRUPTED) break;
        if (rank == 0)
            cli_progress_tell(&b->session->progress, "solving", (double)sample / (double)count);
        solve(b, &worker, sample);
    }
    cli_worker_end(&worker);
}

/* Meanwhile the session has this rank alone, so each rank says what goes wrong in its own share. A
 * rank that cannot work alone leaves its share to all. */
static void solve_apart(batch *b, size_t *peak_bytes)
{
    cli_session *session = b->session;
    svx_context *all = session->ctx, *alone = NULL;
    if (svx_context_create_alone(all, &alone) == SVX_OK && !cli_prints(session)) {
        session->ctx = alone;
        cli_ledger_open(b->study, all, &b->ledger);
        session->ctx = all;
    }
    /* No ledger grows before all are read. */
    if (cli_all_are_well(session) && alone) {
        session->ctx = alone;
        solve_share(b, (size_t)svx_context_rank(all), (size_t)svx_context_ranks(all));
        session->ctx = all;
        *peak_bytes = svx_context_peak_bytes(alone);
    }
    svx_context_destroy(alone);
}

/* A rank that ran out of memory may have added rows for the image that it left. */
static void reread_ledger(batch *b)
{
    if (!cli_prints(b->session) || json_object_size(b->outcomes) == b->study->count ||
        !cli_ledger_has_lock(&b->ledger))
        return;
    cli_ledger_close(&b->ledger);
    cli_ledger_open(b->study, b->session->ctx, &b->ledger);
}

/* False if another run has taken over. */
static bool solve_together(batch *b)
{
    cli_worker worker = {b->study, &b->ledger, .has_helpers = false, .rank = -1};
    size_t sample = 0;
    for (;; sample++) {
        while (json_object_get(b->outcomes, name_of(sample).text)) sample++;
        if (!cli_ledger_has_lock(&b->ledger)) sample = SIZE_MAX;
        svx_context_broadcast(b->session->ctx, 0, &sample, sizeof sample);
        if (sample >= b->study->count) break;
        solve(b, &worker, sample);
        if (b->session->failure == SVX_ERR_INTERRUPTED) break;
    }
    cli_worker_end(&worker);
    if (b->session->failure == SVX_ERR_INTERRUPTED) return false;
    return sample != SIZE_MAX || cli_stop(b->session, CLI_FAILED, "%s", b->ledger.loss.text);
}

static size_t find_peak_bytes(svx_context *ctx, size_t alone)
{
    size_t most = svx_context_peak_bytes(ctx);
    for (int rank = 0; rank < svx_context_ranks(ctx); rank++) {
        size_t bytes = alone;
        svx_context_broadcast(ctx, rank, &bytes, sizeof bytes);
        if (bytes > most) most = bytes;
    }
    return most;
}

static void collect(const batch *b, cli_findings *findings)
{
    size_t skipped = 0;
    for (size_t sample = 0; sample < b->study->count; sample++) {
        json_t *outcome = json_object_get(b->outcomes, name_of(sample).text);
        json_t *message = json_object_get(outcome, "message");
        json_array_append(findings->outcomes, outcome);
        json_array_extend(findings->results, json_object_get(outcome, "results"));
        if (message)
            json_array_append_new(findings->failures,
                                  json_pack("{sO sO}", "input", json_object_get(outcome, "input"),
                                            "message", message));
    }
    size_t results = json_array_size(findings->results);
    for (size_t i = 0; i < results; i++)
        skipped += json_object_get(json_array_get(findings->results, i), "skipped") != NULL;
    if (skipped > 0)
        cli_say(b->session, "skipped %zu of %zu results, which %s had already", skipped, results,
                b->study->files[CLI_CSV]);
    cli_warnings_gather(findings->results, findings->warnings);
    cli_warnings_say(b->session, findings->warnings);
}

static bool prepare(batch *b)
{
    if (!cli_check_destinations(b->study) || !cli_check_copies(b->study) ||
        !cli_ledger_lock(b->study, &b->lock))
        return false;
    if (cli_prints(b->session)) cli_ledger_open(b->study, b->session->ctx, &b->ledger);
    if (!cli_rank_0_is_well(b->session)) return false;
    if (!b->study->is_batch) return true;
    if (!cli_start_backend(b->session)) return false;
    cli_announce_backend(b->session);
    return true;
}

bool cli_batch_run(const cli_study *study, cli_findings *findings)
{
    cli_session *session = study->input.session;
    batch b = {study, session, .outcomes = json_object()};
    *findings =
        (cli_findings){json_array(), json_array(), json_array(), cli_study_warnings(study), 0};
    size_t peak_alone = 0;
    bool ready = prepare(&b);
    if (ready && is_spread(study)) {
        solve_apart(&b, &peak_alone);
        cli_json_gather(session, b.outcomes);
        reread_ledger(&b);
    }
    ready = ready && solve_together(&b);
    findings->peak_bytes = find_peak_bytes(session->ctx, peak_alone);
    cli_all_are_well(session);
    cli_progress_clear(&session->progress);
    if (ready && cli_prints(session)) collect(&b, findings);
    cli_ledger_close(&b.ledger);
    svx_lock_release(b.lock);
    json_decref(b.outcomes);
    return ready && (study->is_batch || json_array_size(findings->results) > 0);
}

void cli_findings_free(cli_findings *findings)
{
    json_decref(findings->outcomes);
    json_decref(findings->results);
    json_decref(findings->failures);
    json_decref(findings->warnings);
}

void cli_findings_print_json(const cli_study *study, const cli_findings *findings, json_t *fields)
{
    double read_seconds = 0;
    for (size_t i = 0; i < json_array_size(findings->outcomes); i++)
        read_seconds += json_number_value(
            json_object_get(json_array_get(findings->outcomes, i), "read_seconds"));
    json_object_update_new(fields,
                           json_pack("{sO sO sf ss}", "warnings", findings->warnings, "failures",
                                     findings->failures, "tolerance", study->tolerance,
                                     "length_unit", cli_length_unit(&study->input)));
    cli_json_print_run(study->input.session, read_seconds, findings->peak_bytes, fields);
}
