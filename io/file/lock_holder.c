#include "io/file/lock_holder.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "core/context.h"

/* A holder that has been silent for so long is dead. The file's time comes from another machine's
 * clock, so even one that seems old is watched for a few beats. */
enum { SILENT_SECONDS = 20, LEAST_WATCH_SECONDS = 4 * SVX_HEARTBEAT_SECONDS };
enum { RECORD_BYTES = 512 };

static void copy_word(const char *text, size_t size, char *word)
{
    snprintf(word, size, "%s", text && *text ? text : "-");
    for (; *word; word++)
        if (!isgraph((unsigned char)*word)) *word = '_';
}

static svx_lock_holder this_process(void)
{
    svx_lock_holder self = {.process = getpid()};
    char boot[sizeof self.kernel] = "";
    int file = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        (void)!read(file, boot, sizeof boot - 1);
        close(file);
    }
    boot[strcspn(boot, "\n")] = '\0';
    copy_word(svx_this_host().text, sizeof self.host, self.host);
    copy_word(boot, sizeof self.kernel, self.kernel);
    copy_word(getenv("SLURM_CLUSTER_NAME"), sizeof self.cluster, self.cluster);
    copy_word(getenv("SLURM_JOB_ID"), sizeof self.job, self.job);
    const char *restarts = getenv("SLURM_RESTART_COUNT");
    self.restarts = restarts ? (int)strtol(restarts, NULL, 10) : 0;
    return self;
}

bool svx_lock_holder_write(int descriptor, uint32_t run)
{
    svx_lock_holder self = this_process();
    bool has_flock = flock(descriptor, LOCK_EX | LOCK_NB) == 0;
    return dprintf(descriptor,
                   "run %" PRIu32 "\nprocess %d\nhost %s\nkernel %s\ncluster %s\njob %s\n"
                   "restarts %d\n",
                   run, self.process, self.host, has_flock ? self.kernel : "-", self.cluster,
                   self.job, self.restarts) > 0 &&
           fdatasync(descriptor) == 0;
}

/* Takes the next line off `*text`, and gives what follows its label. */
static const char *next_value(char **text)
{
    const char *line = strsep(text, "\n"), *space = line ? strchr(line, ' ') : NULL;
    return space ? space + 1 : "";
}

svx_lock_holder svx_lock_holder_read(int descriptor)
{
    char record[RECORD_BYTES] = "", *rest = record;
    (void)!pread(descriptor, record, sizeof record - 1, 0);
    svx_lock_holder holder = {.run = (uint32_t)strtoul(next_value(&rest), NULL, 10)};
    holder.process = (int)strtol(next_value(&rest), NULL, 10);
    copy_word(next_value(&rest), sizeof holder.host, holder.host);
    copy_word(next_value(&rest), sizeof holder.kernel, holder.kernel);
    copy_word(next_value(&rest), sizeof holder.cluster, holder.cluster);
    copy_word(next_value(&rest), sizeof holder.job, holder.job);
    holder.restarts = (int)strtol(next_value(&rest), NULL, 10);
    return rest ? holder : (svx_lock_holder){0};
}

static bool share(const char *ours, const char *theirs)
{
    return strcmp(ours, "-") != 0 && strcmp(ours, theirs) == 0;
}

static bool is_restart(const svx_lock_holder *earlier, const svx_lock_holder *later)
{
    return share(earlier->job, later->job) && strcmp(earlier->cluster, later->cluster) == 0 &&
           earlier->restarts < later->restarts;
}

bool svx_lock_holder_is_requeued(const svx_lock_holder *holder)
{
    svx_lock_holder self = this_process();
    return is_restart(holder, &self);
}

/* Opening it anew makes NFS ask its server. */
static bool look_at(int folder, const char *name, struct stat *facts)
{
    int file = openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) return false;
    bool is_known = fstat(file, facts) == 0;
    close(file);
    return is_known;
}

/* Watches the lock file for a heartbeat. If `descriptor` is not negative, getting its flock shows
 * sooner that the holder is dead. */
static bool stays_silent(int folder, const char *name, int descriptor)
{
    struct stat first, now;
    if (!look_at(folder, name, &first)) return true;
    double age = fmax(difftime(time(NULL), first.st_mtime), 0);
    for (double end = svx_now() + fmax(SILENT_SECONDS - age, LEAST_WATCH_SECONDS);
         svx_now() < end;) {
        nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
        if (descriptor >= 0 && flock(descriptor, LOCK_EX | LOCK_NB) == 0) return true;
        if (!look_at(folder, name, &now)) return true;
        if (now.st_mtime != first.st_mtime) return false;
    }
    return true;
}

/* Tests /proc/PID/exe, which a killed process loses at once. It keeps its flock until all its
 * memory is freed, or for as long as a child that it forked lives. */
static bool is_running(int process)
{
    char link[64];
    snprintf(link, sizeof link, "/proc/%d/exe", process);
    return access(link, F_OK) == 0 || errno != ENOENT;
}

/* An flock is believed only within one kernel. Between hosts, some file systems have none, some
 * grant it to all, and some keep that of a crashed host for ever. */
bool svx_lock_holder_gives_way(int folder, const char *name, int descriptor)
{
    svx_lock_holder self = this_process(), holder = svx_lock_holder_read(descriptor);
    if (is_restart(&holder, &self)) return true;
    if (is_restart(&self, &holder)) return false;
    if (!share(self.kernel, holder.kernel)) return stays_silent(folder, name, -1);
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) return true;
    if (errno == EWOULDBLOCK && is_running(holder.process)) return false;
    return stays_silent(folder, name, descriptor);
}

svx_words svx_lock_holder_in_words(const svx_lock_holder *holder)
{
    svx_words words = {""};
    bool has_job = strcmp(holder->job, "-") != 0;
    if (holder->run)
        svx_words_add(&words, " (process %d on %s%s%s)", holder->process, holder->host,
                      has_job ? ", Slurm job " : "", has_job ? holder->job : "");
    return words;
}
