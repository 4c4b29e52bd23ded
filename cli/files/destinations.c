#include "cli/files/destinations.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include <sparvox/output.h>

#include "cli/files/bpx.h"
#include "cli/files/path_conflicts.h"
#include "cli/numbers.h"

bool cli_is_per_sample(const cli_study *study, cli_file kind)
{
    const char *name = study->files[kind];
    if (!name || kind < CLI_REPORT || study->samples->size > 0) return false;
    return kind != CLI_REPORT || !study->is_batch || strstr(name, "{}");
}

bool cli_has_sample_files(const cli_study *study)
{
    bool any = false;
    for (cli_file kind = 0; kind < CLI_FILES; kind++) any |= cli_is_per_sample(study, kind);
    return any;
}

/* The last part of a path, without its ending unless it is a folder's. */
static cli_text stem_of(const char *path)
{
    cli_text stem = cli_whole(path);
    while (stem.end > path + 1 && stem.end[-1] == '/') stem.end--;
    const char *slash = memrchr(path, '/', (size_t)(stem.end - path));
    if (slash) stem.begin = slash + 1;
    const char *dot = memrchr(stem.begin, '.', (size_t)(stem.end - stem.begin));
    struct stat facts;
    if (dot && dot > stem.begin && !(stat(path, &facts) == 0 && S_ISDIR(facts.st_mode)))
        stem.end = dot;
    return stem;
}

const char *cli_sample_file(const cli_study *study, cli_file kind, const cli_sample *sample,
                            char path[PATH_MAX])
{
    if (!cli_is_per_sample(study, kind)) return NULL;
    cli_text stem = stem_of(sample->path), before, rest = cli_whole(study->files[kind]);
    int length = 0;
    for (bool more = true; more && length < PATH_MAX;) {
        more = cli_split(rest, "{}", &before, &rest);
        length += snprintf(path + length, (size_t)(PATH_MAX - length), "%.*s%.*s",
                           (int)(before.end - before.begin), before.begin,
                           more ? (int)(stem.end - stem.begin) : 0, stem.begin);
    }
    return path;
}

const char *cli_system_file(const cli_study *study, const cli_sample *sample, int axis,
                            bool is_right_side, char path[PATH_MAX])
{
    char given[PATH_MAX];
    if (!(study->axes >> axis & 1) || !cli_sample_file(study, CLI_MATRIX, sample, given))
        return NULL;
    const char *ending = stem_of(given).end;
    bool is_only_axis = study->axes == 1U << axis;
    snprintf(path, PATH_MAX, "%.*s%s%s%s%s", (int)(ending - given), given, is_only_axis ? "" : "_",
             is_only_axis ? "" : cli_axis_name(axis), is_right_side ? "_b" : "", ending);
    return path;
}

const char *cli_numbered_file(const cli_study *study, const cli_sample *sample, int number,
                              char path[PATH_MAX])
{
    int system = number - CLI_MATRIX;
    return system < 0 ? cli_sample_file(study, (cli_file)number, sample, path)
                      : cli_system_file(study, sample, system / 2, system % 2, path);
}

static bool check_one(const cli_study *study, json_t *used_paths, cli_file kind, const char *path)
{
    cli_session *session = study->input.session;
    const char *option = cli_file_option(kind), *earlier = cli_paths_add(used_paths, path, NULL);
    if (earlier && strcmp(earlier, option) == 0)
        return cli_stop(session, CLI_BAD_USAGE, "%s would write %s for several images; %s", option,
                        path,
                        strstr(study->files[kind], "{}")
                            ? "give them different names, or solve them in separate runs"
                            : "put {} in the name, which stands for each image's");
    if (!cli_paths_add_output(session, used_paths, option, path)) return false;
    if (kind == CLI_BPX && !cli_bpx_check(study, path)) return false;
    return kind == CLI_CSV || cli_ok(session, svx_file_check(session->ctx, path));
}

static bool check_all(const cli_study *study, json_t *used_paths)
{
    const cli_input *input = &study->input;
    char path[PATH_MAX];
    for (size_t i = 0; i < input->path_count; i++)
        cli_paths_add(used_paths, input->paths ? input->paths[i] : input->path, "an image");
    bool ok = true;
    for (int number = 0; number < CLI_NUMBERED_FILES && ok; number++) {
        cli_file kind = number < CLI_MATRIX ? (cli_file)number : CLI_MATRIX;
        if (!study->files[kind]) continue;
        if (kind != CLI_MATRIX && !cli_is_per_sample(study, kind))
            ok = check_one(study, used_paths, kind, study->files[kind]);
        for (size_t i = 0; i < study->count && ok; i++)
            if (cli_numbered_file(study, &study->samples[i], number, path))
                ok = check_one(study, used_paths, kind, path);
    }
    return ok;
}

/* Skips a folder that was `tried` for the file before. */
static bool check_folder(cli_session *session, const char *path, char tried[PATH_MAX])
{
    char folder[PATH_MAX];
    const char *slash = strrchr(path, '/');
    snprintf(folder, sizeof folder, "%.*s.", slash ? (int)(slash + 1 - path) : 0, path);
    if (strcmp(folder, tried) == 0) return true;
    memcpy(tried, folder, PATH_MAX);
    return cli_ok(session, svx_file_check_shared(session->ctx, path));
}

/* The CSV file's folder is checked when its lock is taken. */
static bool check_folders(const cli_study *study)
{
    cli_session *session = study->input.session;
    char path[PATH_MAX], tried[PATH_MAX] = "";
    bool ok = true;
    for (cli_file kind = CLI_CSV + 1; kind < CLI_FILES && ok; kind++) {
        if (!study->files[kind]) continue;
        if (!cli_is_per_sample(study, kind)) ok = check_folder(session, study->files[kind], tried);
        for (size_t i = 0; i < study->count && ok; i++)
            if (cli_sample_file(study, kind, &study->samples[i], path))
                ok = check_folder(session, path, tried);
    }
    return ok;
}

bool cli_check_destinations(const cli_study *study)
{
    cli_session *session = study->input.session;
    json_t *used_paths = json_object();
    if (cli_prints(session)) check_all(study, used_paths);
    json_decref(used_paths);
    char path[PATH_MAX];
    return cli_rank_0_ok(session) && check_folders(study) &&
           (!cli_sample_file(study, CLI_OUTPUT, study->samples, path) ||
            cli_ok(session, svx_output_check(session->ctx, path)));
}
