#include "source/playback.h"

#include "model/findings/detector.h"
#include "model/findings/kinds.h"
#include "model/jobs/jobs.h"
#include "model/jobs/launches.h"
#include "model/snapshot/merge.h"
#include "model/summary/usage.h"

#include <sys/stat.h>

/* In intervals. */
#define SAME_MOMENT 0.9
#define STILL_STANDS 2.0 /* a file's previous sample, for a moment in which it has none */

#define CLOCK_STEP 0.5 /* seconds by which the two clocks must disagree */

typedef struct {
    const char *path;
    double first_time, bytes;
    Reader *reader; /* NULL before its turn and after its end */
    bool is_done;
    Snapshot current, next; /* `current` has no groups until there is one */
} InputFile;

struct Playback {
    ReaderOptions options;
    InputFile *files; /* by their first times */
    size_t count;
    Subject subject;
    double seek_time; /* Unix time that files are opened at */
    bool has_begun, lacks_an_end;
    bool clock_was_set; /* so that a position cannot be found by the wall clock */
    double last_time, position;
    Merger merger;
    Detector detector;
};

static void close_file(InputFile *file)
{
    if (file->reader)
        reader_close(file->reader);
    file->reader = NULL;
    snapshot_free(&file->current);
    snapshot_free(&file->next);
}

/* The job failed if any rank did, and lasted as long as the longest. */
static void take_subject(Subject *whole, const Subject *part)
{
    if (whole->interval == 0)
        *whole = *part;
    whole->interval = MIN(whole->interval, part->interval);
    whole->is_rank &= part->is_rank;
    if (whole->kind != part->kind)
        whole->kind = SUBJECT_MACHINE;
    if (value_known(part->exit_code) && value_int(whole->exit_code) <= 0)
        whole->exit_code = part->exit_code;
    usage_raise_peak(&whole->run_seconds, part->run_seconds);
}

static int by_first_time(const void *first, const void *second)
{
    const InputFile *a = first;
    const InputFile *b = second;
    return a->first_time != b->first_time ? COMPARE(a->first_time, b->first_time)
                                          : strverscmp(a->path, b->path);
}

/* Warnings wait for the real reading, so that each comes once. */
static bool inspect(Playback *playback, InputFile *file, Snapshot *first_seen, Error *error)
{
    struct stat info;
    if (playback->count > 1 && stat(file->path, &info) == 0 && S_ISREG(info.st_mode) &&
        !info.st_size) {
        char message[1024];
        text_format(message, sizeof message, "%s is empty, as when its writer was killed at once",
                    file->path);
        reader_warn(&playback->options, message);
        *file = (InputFile){file->path, INFINITY, .is_done = true};
        return playback->lacks_an_end = true;
    }
    ReaderOptions quiet = {.log_interval = playback->options.log_interval};
    Reader *reader = reader_open(file->path, &quiet, error);
    if (!reader)
        return false;
    bool has_samples = reader_next(reader, &file->next, error);
    file->first_time = has_samples ? file->next.time : INFINITY;
    file->bytes = reader_bytes(reader);
    take_subject(&playback->subject, reader_subject(reader));
    if (reader_is_log(reader) && playback->count > 1 && !error->kind)
        error_set(error, ERROR_USAGE,
                  "%s is a log of nvidia-smi's, which names no host; give it alone", file->path);
    reader_close(reader);

    if (has_samples && !first_seen->groups)
        SWAP(*first_seen, file->next);
    else if (has_samples)
        playback->merger.spans_hosts |=
            !value_same_text(first_seen->host.name, file->next.host.name);
    close_file(file);
    return !error->kind;
}

Playback *playback_open(char *const *paths, size_t count, ReaderOptions options, Error *error)
{
    Playback *playback = calloc(1, sizeof *playback);
    InputFile *files = calloc(count, sizeof *files);
    if (!playback || !files) {
        free(playback);
        free(files);
        error_out_of_memory(error);
        return NULL;
    }
    *playback = (Playback){options, files, count, .detector.window = DETECTOR_UNLIMITED};

    Snapshot first_seen = {0};
    bool ok = true;
    for (size_t i = 0; i < count && ok; i++) {
        files[i].path = paths[i];
        ok = inspect(playback, &files[i], &first_seen, error);
    }
    snapshot_free(&first_seen);
    if (ok && playback->subject.interval == 0)
        ok = error_set(error, ERROR_FAILURE, "all the files are empty");
    if (!ok) {
        playback_close(playback);
        return NULL;
    }
    qsort(files, count, sizeof *files, by_first_time);
    return playback;
}

#define EACH_FILE(file, playback)                                                                  \
    for (InputFile *file = (playback)->files; file < (playback)->files + (playback)->count; file++)

void playback_close(Playback *playback)
{
    EACH_FILE (file, playback)
        close_file(file);
    merger_free(&playback->merger);
    detector_free(&playback->detector);
    free(playback->files);
    free(playback);
}

static void read_ahead(Playback *playback, InputFile *file, Error *error)
{
    if (reader_next(file->reader, &file->next, error))
        return;
    const Subject *ended = reader_subject(file->reader);
    take_subject(&playback->subject, ended);
    playback->lacks_an_end |= !value_known(ended->exit_code);
    if (playback->lacks_an_end && value_int(playback->subject.exit_code) == 0)
        playback->subject.exit_code = (Value){0}; /* a rank that was killed did not succeed */
    reader_close(file->reader);
    file->reader = NULL;
    file->is_done = true;
}

/* Opens the files whose turn has come, and returns the one whose next sample is the earliest. */
static InputFile *find_leader(Playback *playback, Error *error)
{
    InputFile *leader = NULL;
    EACH_FILE (file, playback) {
        if (file->is_done) {
            close_file(file);
            continue;
        }
        if (!file->reader) {
            if (leader &&
                file->first_time >= leader->next.time + SAME_MOMENT * playback->subject.interval)
                break;
            if (!(file->reader = reader_open(file->path, &playback->options, error)))
                return NULL;
            if (playback->seek_time > file->first_time)
                reader_seek(file->reader, playback->seek_time);
            read_ahead(playback, file, error);
        }
        if (!file->is_done && (!leader || file->next.time < leader->next.time))
            leader = file;
    }
    return leader;
}

/* The wall clock lines files up, but where it was set, a file's own steady clock says what passed.
 */
static void move_position(Playback *playback, const InputFile *leader)
{
    const Snapshot *next = &leader->next;
    double elapsed = next->time - playback->last_time;
    double own_elapsed = next->uptime - leader->current.uptime;
    bool was_set = fabs(next->time - leader->current.time - own_elapsed) > CLOCK_STEP;
    playback->clock_was_set |= leader->current.groups && was_set;
    if (leader->current.groups && (was_set || playback->count == 1))
        elapsed = own_elapsed;
    if (!playback->has_begun)
        elapsed = next->time - playback_start_time(playback);
    playback->position += MAX(elapsed, 0);
    playback->last_time = next->time;
    playback->has_begun = true;
}

/* A recording brings its findings. A log has none, and one rank's file cannot show a straggler. */
static void add_findings(Playback *playback, Snapshot *snapshot, size_t parts)
{
    bool is_log = playback->subject.kind == SUBJECT_GPUS;
    if (!playback->subject.is_rank && playback->merger.spans_hosts)
        launches_unite(snapshot, 1);
    if (parts == 1 && !is_log) {
        jobs_derive(snapshot);
        return;
    }
    if (playback->subject.is_rank)
        merge_ranks_into_one_job(snapshot);
    FindingList recorded = {0};
    SWAP(recorded, snapshot->findings);
    if (is_log) {
        detector_examine(&playback->detector, snapshot);
    } else {
        jobs_derive(snapshot);
        detector_examine_launches(&playback->detector, snapshot);
    }
    findings_add_missing(&snapshot->findings, &recorded);
    ARRAY_FREE(recorded);
}

/* Whether a file takes over from one that ends in this moment. However soon after a rotation its
 * first sample came, that is a reading of its own and not a second view of the last one. */
static bool takes_over(const Playback *playback, const InputFile *file)
{
    if (file->current.groups || playback->subject.kind == SUBJECT_COMMAND)
        return false;
    for (const InputFile *earlier = playback->files; earlier < file; earlier++)
        if (earlier->is_done && earlier->current.groups &&
            earlier->current.time < file->next.time &&
            value_same_text(earlier->current.host.name, file->next.host.name))
            return true;
    return false;
}

static void advance_to(Playback *playback, double moment, Error *error)
{
    double end = moment + SAME_MOMENT * playback->subject.interval;
    EACH_FILE (file, playback) {
        if (file->reader && file->next.time < end && !takes_over(playback, file)) {
            SWAP(file->current, file->next);
            read_ahead(playback, file, error);
        }
    }
}

static bool speaks_for(const InputFile *file, double moment)
{
    const Snapshot *latest = &file->current;
    return latest->groups &&
           (latest->time >= moment || moment - latest->time < STILL_STANDS * latest->interval);
}

bool playback_next(Playback *playback, Snapshot *snapshot, Error *error)
{
    InputFile *leader = find_leader(playback, error);
    if (!leader || error->kind)
        return false;
    move_position(playback, leader);
    double moment = leader->next.time;
    advance_to(playback, moment, error);

    /* The leader goes first, as its readings are the moment's. */
    snapshot_clear(snapshot);
    merger_add(&playback->merger, snapshot, &leader->current);
    size_t parts = 1;
    EACH_FILE (file, playback) {
        if (file != leader && speaks_for(file, moment)) {
            merger_add(&playback->merger, snapshot, &file->current);
            parts++;
        }
    }
    snapshot->uptime = playback->position;
    add_findings(playback, snapshot, parts);
    findings_settle(snapshot);
    return !error->kind;
}

void playback_seek(Playback *playback, double seconds)
{
    EACH_FILE (file, playback) {
        close_file(file);
        file->is_done = file->bytes == 0;
    }
    detector_free(&playback->detector);
    playback->detector = (Detector){.window = DETECTOR_UNLIMITED};
    playback->seek_time = playback->clock_was_set ? 0 : playback_start_time(playback) + seconds;
    playback->has_begun = false;
    playback->position = 0;
}

const Subject *playback_subject(const Playback *playback)
{
    return &playback->subject;
}

void playback_finish_summary(const Playback *playback, Summary *summary)
{
    summary->subject.exit_code = playback->subject.exit_code;
    summary->subject.run_seconds = playback->subject.run_seconds;

    /* Several commands' files may follow one another, and then no one run time is the whole. */
    if (value_or_nan(summary->subject.run_seconds) <
        summary->seconds - 2 * summary->subject.interval - 1)
        summary->subject.run_seconds = (Value){0};
    summary_finish(summary);
}

double playback_start_time(const Playback *playback)
{
    return playback->files[0].first_time;
}

double playback_share_done(const Playback *playback)
{
    double done = 0;
    double all = 0;
    EACH_FILE (file, playback) {
        all += file->bytes;
        done += file->is_done ? file->bytes : file->reader ? reader_bytes_done(file->reader) : 0;
    }
    return all > 0 ? done / all : 1;
}
