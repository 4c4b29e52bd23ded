#include "cli/batch/results.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/files/draft.h"
#include "cli/warnings.h"

size_t cli_column_with(const cli_study *study, unsigned trait)
{
    const svx_column *columns = study->property->columns;
    size_t index = 0;
    while (columns[index].key && !(columns[index].traits & trait)) index++;
    return index;
}

double cli_value_with(const cli_study *study, const cli_result *result, unsigned trait)
{
    size_t index = cli_column_with(study, trait);
    return study->property->columns[index].key ? result->solved.values[index] : NAN;
}

static void *copy_items(cli_session *session, const void *items, size_t *count, size_t item_bytes)
{
    bool is_wanted = *count > 0 && cli_prints(session);
    void *copy = is_wanted ? malloc(*count * item_bytes) : NULL;
    if (copy) return memcpy(copy, items, *count * item_bytes);
    if (is_wanted) (void)cli_stop(session, CLI_FAILED, "out of memory for the results");
    *count = 0;
    return NULL;
}

void cli_result_keep(cli_session *session, cli_result *result)
{
    svx_property_result *r = &result->solved;
    r->history = copy_items(session, r->history, &r->iterates, sizeof *r->history);
    r->profile = copy_items(session, r->profile, &r->layers, sizeof *r->profile);
    size_t bytes = r->details && result->sample->size == 0 ? strlen(r->details) + 1 : 0;
    r->details = copy_items(session, r->details, &bytes, 1);
}

void cli_outcome_keep_failure(cli_session *session, cli_outcome *outcome, const char *message)
{
    outcome->failure_bytes = strlen(message) + 1;
    outcome->failure = copy_items(session, message, &outcome->failure_bytes, 1);
}

void cli_result_free(cli_result *result)
{
    free((void *)result->solved.history);
    free((void *)result->solved.profile);
    free((void *)result->solved.details);
    json_decref(result->warnings);
    *result = (cli_result){0};
}

void cli_outcome_free(cli_outcome *outcome)
{
    for (size_t i = 0; i < outcome->count; i++) cli_result_free(&outcome->results[i]);
    free(outcome->failure);
    *outcome = (cli_outcome){0};
}

/* The sample's number, the struct, and then all that it points to. */
static void pack(FILE *out, size_t sample, const cli_outcome *outcome)
{
    fwrite(&sample, sizeof sample, 1, out);
    fwrite(outcome, sizeof *outcome, 1, out);
    if (outcome->failure) fwrite(outcome->failure, 1, outcome->failure_bytes, out);
    for (const cli_result *r = outcome->results; r < outcome->results + outcome->count; r++) {
        const svx_property_result *solved = &r->solved;
        if (solved->history) fwrite(solved->history, sizeof(svx_iterate), solved->iterates, out);
        if (solved->profile) fwrite(solved->profile, sizeof(svx_layer), solved->layers, out);
        if (solved->details) fwrite(solved->details, 1, strlen(solved->details) + 1, out);
        json_dumpf(r->warnings, out, JSON_COMPACT);
        fputc('\0', out);
    }
}

static const void *take(const char **next, size_t bytes)
{
    *next += bytes;
    return *next - bytes;
}

static void unpack(const cli_study *study, const char **next, cli_outcome *outcomes)
{
    cli_session *session = study->input.session;
    size_t sample = 0;
    memcpy(&sample, take(next, sizeof sample), sizeof sample);
    cli_outcome *outcome = memcpy(&outcomes[sample], take(next, sizeof *outcome), sizeof *outcome);
    outcome->sample = &study->samples[sample];
    if (outcome->failure)
        cli_outcome_keep_failure(session, outcome, take(next, outcome->failure_bytes));
    for (cli_result *r = outcome->results; r < outcome->results + outcome->count; r++) {
        r->sample = outcome->sample;
        r->scan = &outcome->scan;
        r->solved.history = take(next, r->solved.iterates * sizeof(svx_iterate));
        r->solved.profile = take(next, r->solved.layers * sizeof(svx_layer));
        if (r->solved.details) r->solved.details = take(next, strlen(*next) + 1);
        cli_result_keep(session, r);
        r->warnings = json_loads(take(next, strlen(*next) + 1), 0, NULL);
    }
}

bool cli_outcomes_gather(const cli_study *study, cli_outcome *outcomes)
{
    cli_session *session = study->input.session;
    void *all = NULL;
    size_t all_bytes = 0;
    cli_draft draft;
    FILE *out = cli_draft_begin(&draft);
    for (size_t i = 0; i < study->count && out && !cli_prints(session); i++)
        if (outcomes[i].sample) pack(out, i, &outcomes[i]);
    char *mine = cli_draft_end(&draft);
    bool ok =
        cli_all_have_memory(session, mine) &&
        cli_ok(session, svx_context_gather(session->ctx, mine, draft.bytes, &all, &all_bytes));
    for (const char *next = all; next && next < (const char *)all + all_bytes;)
        unpack(study, &next, outcomes);
    free(all);
    free(mine);
    return ok;
}

static json_t *with_scope(json_t *warning, cli_results results)
{
    const cli_result *having[2] = {results.begin, NULL};
    size_t count = 0, all = cli_results_count(results);
    bool is_one_image = results.begin->sample->size == 0;
    for (const cli_result *r = results.begin; r < results.end; r++) {
        is_one_image &= r->sample == results.begin->sample;
        if (cli_warnings_have(r->warnings, warning) && count++ < 2) having[count - 1] = r;
    }
    const char *text = json_string_value(warning), *axis = cli_axis_name(having[0]->axis);
    char along[sizeof "along z,"];
    snprintf(along, sizeof along, "along %s,", axis);
    if (is_one_image && (count == all || strstr(text, along))) return json_incref(warning);
    if (is_one_image)
        return json_sprintf("along %s%s%s, %s", axis, having[1] ? " and " : "",
                            having[1] ? cli_axis_name(having[1]->axis) : "", text);
    bool names_image = count < all && having[0]->sample->size == 0;
    json_t *name = cli_json_text(names_image ? having[0]->sample->path : "");
    json_t *scoped = json_sprintf("in %zu of %zu results%s%s, %s", count, all,
                                  names_image ? ", first in " : "", json_string_value(name), text);
    json_decref(name);
    return scoped;
}

void cli_results_add_warnings(cli_results results, json_t *list)
{
    json_t *distinct = json_copy(list);
    size_t known = json_array_size(list);
    for (const cli_result *r = results.begin; r < results.end; r++)
        cli_warnings_merge(distinct, r->warnings);
    for (size_t i = known; i < json_array_size(distinct); i++)
        json_array_append_new(list, with_scope(json_array_get(distinct, i), results));
    json_decref(distinct);
}
