#include "source/files/playback.h"

#include "model/findings/detector.h"
#include "model/findings/kinds.h"
#include "model/jobs/jobs.h"
#include "model/jobs/launches.h"
#include "model/snapshot/merge.h"
#include "source/files/cursor.h"
#include "store/parts.h"

#include <unistd.h>

/* In intervals. */
#define SAME_MOMENT 0.9
#define STILL_STANDS 2.0 /* a file's previous sample, for a moment in which it has none */

/* Seconds by which the others may pass a file that could yet grow. */
#define FOLLOWED_SILENCE 60.0

enum {
    MOST_DESCRIPTORS = 64 /* files past these are opened for each read */
};

struct Playback {
    Inputs inputs;
    size_t unopened;             /* the first file whose turn has not come */
    ARRAY(Cursor *) cursors;     /* of the files that are being read */
    double seek_time;            /* Unix time that files are opened at */
    double start_at, start_time; /* of the first snapshot, on the shared line and by the clock */
    double position;
    double bytes, closed_bytes;
    bool lacks_an_end, is_cut;
    Merger merger;
    Detector detector;
};

static void close_cursors(Playback *playback)
{
    ARRAY_EACH (cursor, playback->cursors)
        cursor_close(*cursor);
    playback->cursors.count = 0;
}

void playback_close(Playback *playback)
{
    close_cursors(playback);
    ARRAY_FREE(playback->cursors);
    inputs_free(&playback->inputs);
    merger_free(&playback->merger);
    detector_free(&playback->detector);
    free(playback);
}

static bool may_grow(const Playback *playback, const Cursor *cursor)
{
    return playback->inputs.request.follows && !reader_has_ended(cursor->reader) &&
           cursor->read_time <= range_end(playback->inputs.request.range);
}

static void note_progress(Playback *playback, const Cursor *cursor)
{
    Inputs *inputs = &playback->inputs;
    inputs->clock_was_set |= cursor->clock_was_set;
    playback->is_cut |= cursor->was_cut;
    if (cursor->has_next || !cursor->has_given)
        return;
    const Subject *ended = reader_subject(cursor->reader);
    inputs_take_subject(inputs, ended);
    playback->lacks_an_end |= !value_known(ended->exit_code);
}

static void open_next_file(Playback *playback, Error *error)
{
    size_t position = playback->unopened++;
    const InputFile *file = &playback->inputs.files.items[position];
    Cursor *cursor = cursor_open(&playback->inputs, position, playback->seek_time, error);
    if (!cursor && !file->is_named && access(file->path, F_OK) != 0) {
        char message[1024];
        text_format(message, sizeof message, "%s was deleted before it was read", file->path);
        reader_warn(&playback->inputs.request.reader, message);
        *error = (Error){0};
    }
    if (!cursor)
        return;
    if (playback->cursors.count >= MOST_DESCRIPTORS)
        reader_spare_descriptor(cursor->reader);
    note_progress(playback, cursor);
    if (!cursor->has_next && !may_grow(playback, cursor)) {
        playback->closed_bytes += file->bytes;
        cursor_close(cursor);
    } else if (!ARRAY_ADD(playback->cursors, cursor)) {
        cursor_close(cursor);
        error_out_of_memory(error);
    }
}

static void close_finished(Playback *playback)
{
    double now = playback->start_at + playback->position;
    ARRAY_EACH (slot, playback->cursors) {
        Cursor *cursor = *slot;
        double patience =
            MAX(FOLLOWED_SILENCE, STILL_STANDS * reader_subject(cursor->reader)->interval);
        if (cursor->has_next || (may_grow(playback, cursor) && now - cursor->next_at < patience))
            continue;
        playback->closed_bytes += playback->inputs.files.items[cursor->file].bytes;
        cursor_close(cursor);
        *slot = NULL;
    }
    ARRAY_KEEP(cursor, playback->cursors, *cursor);
}

/* Opens the files whose turn has come, and returns the one whose next sample is the earliest. */
static Cursor *find_leader(Playback *playback, Error *error)
{
    const Inputs *inputs = &playback->inputs;
    Cursor *leader = NULL;
    close_finished(playback);
    for (size_t i = 0; !error->kind;) {
        if (i < playback->cursors.count) {
            Cursor *cursor = playback->cursors.items[i++];
            if (cursor->has_next && (!leader || cursor->next_at < leader->next_at))
                leader = cursor;
        } else if (playback->unopened < inputs->files.count &&
                   (!leader || inputs->files.items[playback->unopened].begins_at <
                                   leader->next_at + SAME_MOMENT * inputs->subject.interval)) {
            open_next_file(playback, error);
        } else {
            return leader;
        }
    }
    return NULL;
}

static bool reject_range(const Inputs *inputs, Error *error)
{
    TimeRange range = inputs->request.range;
    range.since += inputs->request.lead_seconds;
    error_set(error, ERROR_FAILURE, "nothing was recorded%s%s%s%s",
              range.since > 0 ? " since " : "",
              range.since > 0 ? time_format_local(TIME_WITH_DAY, range.since).text : "",
              range.until > 0 ? " until " : "",
              range.until > 0 ? time_format_local(TIME_WITH_DAY, range.until).text : "");
    error->cause = CAUSE_OUT_OF_RANGE;
    return false;
}

/* Without a range, no file need be opened to know the start. */
static bool find_start(Playback *playback, Error *error)
{
    const Inputs *inputs = &playback->inputs;
    ARRAY_EACH (file, inputs->files)
        playback->bytes += file->bytes;
    if (inputs->files.count) {
        playback->start_at = inputs->files.items->begins_at;
        playback->start_time = inputs->files.items->first_time;
    }
    if (inputs->request.range.since == 0 && inputs->request.range.until == 0)
        return true;
    if (inputs->subject.kind == SUBJECT_GPUS && playback->start_time == 0)
        return error_set(error, ERROR_USAGE, "%s has no times, which --since and --until need",
                         inputs->request.paths[0]);
    const Cursor *first = find_leader(playback, error);
    if (!first)
        return !error->kind && reject_range(inputs, error);
    playback->start_at = first->next_at;
    playback->start_time = first->next.time;
    return true;
}

/* Files that turned out to end before the range, or that begin after it, do not count. */
static bool spans_hosts(const Playback *playback)
{
    const Inputs *inputs = &playback->inputs;
    Index hosts = {0};
    INDEX_ARRAY(&hosts, cursor, playback->cursors, KEY(inputs->files.items[(*cursor)->file].host));
    for (size_t i = playback->unopened; i < inputs->files.count; i++)
        if (inputs->files.items[i].first_time <= range_end(inputs->request.range))
            index_add(&hosts, KEY(inputs->files.items[i].host), i);
    bool has_several = hosts.count > 1;
    index_free(&hosts);
    return has_several;
}

Playback *playback_open(InputRequest request, Error *error)
{
    Playback *playback = calloc(1, sizeof *playback);
    if (!playback) {
        error_out_of_memory(error);
        return NULL;
    }
    *playback = (Playback){{request}, .detector.window = DETECTOR_UNLIMITED};
    if (!inputs_search(&playback->inputs, error) || !find_start(playback, error)) {
        playback_close(playback);
        return NULL;
    }
    playback->merger.spans_hosts = spans_hosts(playback);
    return playback;
}

/* A file brings its findings, but one rank's cannot show a straggler. */
static void add_findings(Playback *playback, Snapshot *snapshot, size_t parts)
{
    if (!playback->inputs.subject.is_rank && playback->merger.spans_hosts)
        launches_unite(snapshot, 1);
    if (parts == 1) {
        jobs_derive(snapshot);
        return;
    }
    if (playback->inputs.subject.is_rank)
        merge_ranks_into_one_job(snapshot);
    FindingList recorded = {0};
    SWAP(recorded, snapshot->findings);
    jobs_derive(snapshot);
    detector_examine_launches(&playback->detector, snapshot);
    findings_add_missing(&snapshot->findings, &recorded);
    ARRAY_FREE(recorded);
}

/* Whether a file takes over from one that ends in this moment. However soon after a rotation its
 * first sample came, that is a reading of its own and not a second view of the last one. `ended`
 * has the hosts of those files. */
static bool takes_over(const Playback *playback, const Cursor *cursor, const Index *ended)
{
    size_t earlier = index_find(ended, KEY(playback->inputs.files.items[cursor->file].host));
    return !cursor->current.groups && earlier != INDEX_NONE &&
           playback->cursors.items[earlier]->current_at < cursor->next_at;
}

static void advance_to(Playback *playback, double moment, Error *error)
{
    const Inputs *inputs = &playback->inputs;
    double end = moment + SAME_MOMENT * inputs->subject.interval;
    Index ended = {0};
    for (size_t i = 0; i < playback->cursors.count; i++) {
        Cursor *cursor = playback->cursors.items[i];
        if (!cursor->has_next || cursor->next_at >= end || takes_over(playback, cursor, &ended))
            continue;
        SWAP(cursor->current, cursor->next);
        cursor->current_at = cursor->next_at;
        cursor_read_ahead(cursor, inputs, error);
        note_progress(playback, cursor);
        if (!cursor->has_next && inputs->subject.kind != SUBJECT_COMMAND)
            index_add(&ended, KEY(inputs->files.items[cursor->file].host), i);
    }
    index_free(&ended);
}

static bool speaks_for(const Cursor *cursor, double moment)
{
    double age = moment - cursor->current_at;
    return cursor->current.groups &&
           (age <= 0 || (cursor->has_next && age < STILL_STANDS * cursor->current.interval));
}

bool playback_next(Playback *playback, Snapshot *snapshot, Error *error)
{
    Cursor *leader = find_leader(playback, error);
    if (!leader)
        return false;
    double moment = leader->next_at;
    playback->position = MAX(moment - playback->start_at, playback->position);
    advance_to(playback, moment, error);

    /* The leader goes first, as its readings are the moment's. */
    snapshot_clear(snapshot);
    merger_add(&playback->merger, snapshot, &leader->current);
    size_t parts = 1;
    ARRAY_EACH (cursor, playback->cursors) {
        if (*cursor != leader && speaks_for(*cursor, moment)) {
            merger_add(&playback->merger, snapshot, &(*cursor)->current);
            parts++;
        }
    }
    snapshot->uptime = playback->position;
    add_findings(playback, snapshot, parts);
    findings_settle(snapshot);
    return !error->kind;
}

bool playback_may_grow(const Playback *playback)
{
    ARRAY_EACH (cursor, playback->cursors)
        if (may_grow(playback, *cursor))
            return true;
    return false;
}

bool playback_look_for_more(Playback *playback, Error *error)
{
    bool has_more = false;
    ARRAY_EACH (cursor, playback->cursors) {
        if (may_grow(playback, *cursor) && reader_look_for_more((*cursor)->reader)) {
            cursor_read_ahead(*cursor, &playback->inputs, error);
            has_more |= (*cursor)->has_next;
        }
    }
    if (has_more || error->kind)
        return !error->kind;
    return inputs_search(&playback->inputs, error) &&
           playback->unopened < playback->inputs.files.count;
}

/* Skips the files that later parts show to be over by then. */
static void skip_files_before(Playback *playback, double time)
{
    const Inputs *inputs = &playback->inputs;
    for (; playback->unopened + 1 < inputs->files.count; playback->unopened++) {
        const InputFile *file = &inputs->files.items[playback->unopened];
        if (file[1].first_time > time || !part_precedes(file->path, file[1].path))
            return;
        playback->closed_bytes += file->bytes;
    }
}

void playback_seek(Playback *playback, double seconds)
{
    close_cursors(playback);
    detector_free(&playback->detector);
    playback->detector = (Detector){.window = DETECTOR_UNLIMITED};
    playback->seek_time = playback->inputs.clock_was_set ? 0 : playback->start_time + seconds;
    playback->unopened = 0;
    playback->position = playback->closed_bytes = 0;
    skip_files_before(playback, playback->seek_time);
}

const Inputs *playback_inputs(const Playback *playback)
{
    return &playback->inputs;
}

const Subject *playback_subject(const Playback *playback)
{
    return &playback->inputs.subject;
}

void playback_finish_summary(const Playback *playback, Summary *summary)
{
    Subject *subject = &summary->subject;
    subject->exit_code = playback->inputs.subject.exit_code;
    subject->run_seconds = playback->inputs.subject.run_seconds;

    /* A rank that was killed did not succeed. */
    if ((playback->lacks_an_end || playback->inputs.lacks_a_file) &&
        value_int(subject->exit_code) == 0)
        subject->exit_code = (Value){0};

    /* Several commands' files may follow one another, and then no one run time is the whole. */
    if (playback->is_cut ||
        value_or_nan(subject->run_seconds) < summary->seconds - 2 * subject->interval - 1)
        subject->run_seconds = (Value){0};
    summary->is_cut = playback->is_cut;
    summary_finish(summary);
}

double playback_start_time(const Playback *playback)
{
    return playback->start_time;
}

double playback_share_done(const Playback *playback)
{
    double done = playback->closed_bytes;
    ARRAY_EACH (cursor, playback->cursors)
        done += reader_bytes_done((*cursor)->reader);
    return playback->bytes > 0 ? MIN(done / playback->bytes, 1) : 1;
}
