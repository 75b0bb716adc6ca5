#include "cli/command.h"
#include "cli/session.h"
#include "codec/reader.h"
#include "codec/recording/writer.h"
#include "os/clock.h"
#include "store/output_file.h"
#include "view/text/output.h"

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

typedef struct {
    const Options *options;
    Subject subject;
    char path[PATH_MAX];
    OutputFile file;
    RecordingWriter *writer; /* NULL until the file's first sample */
    double file_began;       /* uptime */
    int part;
    ARRAY(int) parts; /* the recordings that --keep counts, oldest first */
} Recorder;

static bool rotates(const Options *options)
{
    return (options->given[OPTION_ROTATE_SIZE] || options->given[OPTION_ROTATE_TIME]);
}

/* Where a part's number goes: gpus.jsonl.gz becomes gpus.00001.jsonl.gz. */
static const char *ending_of(const Recorder *recorder)
{
    const char *name = span_basename(span_of(recorder->path)).start;
    const char *ending = strstr(name, ".jsonl");
    if (!ending)
        ending = *name && strrchr(name + 1, '.') ? strrchr(name, '.') : name + strlen(name);
    return ending;
}

static void name_part(const Recorder *recorder, int part, char path[PATH_MAX])
{
    const char *ending = ending_of(recorder);
    text_format(path, PATH_MAX, "%.*s.%05d%s", (int)(ending - recorder->path), recorder->path, part,
                ending);
}

static bool is_recording(const char *path)
{
    Error unused = {0};
    const ReaderOptions quiet = {0};
    Reader *reader = reader_open(path, &quiet, &unused);
    bool is_ours = reader && !reader_is_log(reader);
    if (reader)
        reader_close(reader);
    return is_ours;
}

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const int *)a, *(const int *)b);
}

/* A recorder that restarts goes on from the highest number, and its limit covers the earlier parts.
 */
static void find_earlier_parts(Recorder *recorder)
{
    char path[PATH_MAX];
    const char *name = span_basename(span_of(recorder->path)).start;
    size_t stem = (size_t)(ending_of(recorder) - name);
    text_format(path, sizeof path, "%.*s.", (int)(name - recorder->path), recorder->path);
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *digits = entry->d_name + MIN(stem + 1, strlen(entry->d_name));
        int part;
        if (!parse_index((Span){digits, strspn(digits, "0123456789")}, &part) || part > INT_MAX / 2)
            continue;
        name_part(recorder, part, path);
        if (!span_is(span_basename(span_of(path)), entry->d_name))
            continue;
        recorder->part = MAX(recorder->part, part);
        if (recorder->options->keep && is_recording(path))
            ARRAY_ADD(recorder->parts, part);
    }
    closedir(folder);
    ARRAY_SORT(recorder->parts, ascending);
}

static bool claim_next_file(Recorder *recorder, Error *error)
{
    char path[PATH_MAX];
    text_copy(path, sizeof path, recorder->path);
    if (rotates(recorder->options)) {
        if (!recorder->part)
            find_earlier_parts(recorder);
        name_part(recorder, ++recorder->part, path);
        ARRAY_ADD(recorder->parts, recorder->part);
    }
    return file_claim(&recorder->file, path, recorder->options, error);
}

static void drop_old_parts(Recorder *recorder)
{
    while (recorder->options->keep && recorder->parts.count > (size_t)recorder->options->keep) {
        char path[PATH_MAX];
        int oldest = recorder->parts.items[0];
        name_part(recorder, oldest, path);
        unlink(path);
        ARRAY_KEEP(part, recorder->parts, *part != oldest);
    }
}

static bool close_file(Recorder *recorder, Error *error)
{
    int failure =
        recorder->writer ? recording_writer_close(recorder->writer, &recorder->subject) : 0;
    recorder->writer = NULL;
    return !failure || file_error(recorder->file.path, failure, error);
}

static bool is_full(const Recorder *recorder, const Snapshot *snapshot)
{
    const Options *options = recorder->options;
    return (options->rotate_size > 0 &&
            recording_writer_bytes(recorder->writer) >= options->rotate_size) ||
           (options->rotate_time > 0 && snapshot->uptime - recorder->file_began >=
                                            options->rotate_time - options->interval / 2);
}

static bool record_snapshot(Recorder *recorder, Snapshot *snapshot, Error *error)
{
    if (recorder->writer && is_full(recorder, snapshot) &&
        !(close_file(recorder, error) && claim_next_file(recorder, error)))
        return false;
    if (!recorder->writer) {
        recorder->writer = recording_writer_open(file_take(&recorder->file), &recorder->subject);
        recorder->file_began = snapshot->uptime;
    }
    int failure = recorder->writer ? recording_writer_add(recorder->writer, snapshot) : ENOMEM;
    if (failure)
        return file_error(recorder->file.path, failure, error);
    drop_old_parts(recorder);
    return true;
}

static bool any_is_running(const PidList *pids)
{
    ARRAY_EACH (pid, *pids)
        if (source_process_is_running(*pid))
            return true;
    return false;
}

/* Gives a descriptor that has input once the user wants the recording to end. */
static int catch_ending_signals(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM};
    sigset_t set;
    sigemptyset(&set);
    TABLE_EACH (number, numbers) {
        struct sigaction action;
        if (sigaction(*number, NULL, &action) == 0 &&
            action.sa_handler != SIG_IGN) /* as under nohup */
            sigaddset(&set, *number);
    }
    sigprocmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_CLOEXEC);
}

static void record_until_done(Recorder *recorder, Watch *watch, const PidList *pids, Error *error)
{
    const Options *options = recorder->options;
    struct pollfd inputs[] = {{catch_ending_signals(), POLLIN, 0}, {-1, POLLIN, 0}};
    double end = INFINITY;
    while (!inputs[0].revents) {
        SourceEvent event = watch_step(watch, error);
        if (event == SOURCE_FAILED)
            return;
        if (event == SOURCE_SNAPSHOT) {
            if (options->duration > 0 && isinf(end))
                end = watch->snapshot.uptime + options->duration;
            bool is_last =
                watch->snapshot.uptime >= end - MIN(options->interval, options->duration) / 10;
            if (!record_snapshot(recorder, &watch->snapshot, error) || is_last ||
                (pids && !any_is_running(pids)))
                return;
            if (end < watch->source->due_at)
                watch->source->due_at = watch->source->wake_at = end;
        }
        inputs[1].fd = watch->source->fd;
        poll(inputs, COUNT_OF(inputs), clock_milliseconds_until(watch->source->wake_at));
    }
}

static ErrorKind run_record(const Options *options, Error *error)
{
    Filter filter = options_filter(options);
    const PidList *pids =
        (options->given[OPTION_DEMO] || options_name_hosts(options)) ? NULL : filter.pids;
    if (!options->output)
        error_set(error, ERROR_USAGE, "name the recording with -o FILE");
    else if (options->keep && !rotates(options))
        error_set(error, ERROR_USAGE, "--keep needs --rotate-size or --rotate-time");
    else if (pids && !any_is_running(pids))
        error_set(error, ERROR_FAILURE, "there is no process %d%s", pids->items[0],
                  pids->count > 1 ? ", nor any of the others" : "");

    Recorder recorder = {options,
                         {filter_narrows_processes(&filter) ? SUBJECT_SELECTION : SUBJECT_MACHINE,
                          options->interval}};
    Watch watch = {0};
    if (!error->kind && file_expand(recorder.path, options->output, error) &&
        claim_next_file(&recorder, error) &&
        session_open(&watch, options, (Demand){RECORDING_GROUPS, RECORDING_ROWS}, SESSION_ENDLESS,
                     error))
        record_until_done(&recorder, &watch, pids, error);

    Error closing = {0};
    if (!close_file(&recorder, &closing) && !error->kind)
        *error = closing;
    file_abandon(&recorder.file);
    ARRAY_FREE(recorder.parts);
    if (!error->kind && !snapshot_answers(&watch.snapshot))
        output_complain("a GPU or host was lost or not answering when the recording ended");
    return session_close(&watch, error);
}

const Command record_command = {
    .name = "record",
    .summary = "Records the machine, or what the filters select.",
    .options = OPTIONS(OPTION_OUTPUT, OPTION_DURATION, OPTION_ROTATE_SIZE, OPTION_ROTATE_TIME,
                       OPTION_KEEP, OPTION_FORCE, OPTIONS_FILTERS, OPTIONS_HOSTS, OPTIONS_SOURCE),
    .examples = "warptop record -o job.jsonl.gz -p 41810              until that process ends\n"
                "warptop record -o gpus.jsonl.gz --rotate-time 1d --keep 30\n",
    .run = run_record,
};
