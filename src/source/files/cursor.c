#include "source/files/cursor.h"

#include "codec/file_times.h"

/* The steady clock says what has passed, unless the machine has started again meanwhile. */
static void place_next(Cursor *cursor)
{
    double by_wall = cursor->next.time - cursor->read_time;
    double by_steady = cursor->next.uptime - cursor->read_uptime;
    cursor->clock_was_set |= fabs(by_wall - by_steady) > CLOCK_STEP;
    cursor->next_at += by_steady >= 0 ? by_steady : MAX(by_wall, 0);
    cursor->read_time = cursor->next.time;
    cursor->read_uptime = cursor->next.uptime;
}

void cursor_read_ahead(Cursor *cursor, const Inputs *inputs, Error *error)
{
    while ((cursor->has_next = reader_next(cursor->reader, &cursor->next, error))) {
        place_next(cursor);
        bool is_late = cursor->next.time > range_end(inputs->request.range);
        bool is_early = cursor->next.time < cursor->since && !cursor->is_giving;
        cursor->is_giving = !is_late && !is_early;
        cursor->has_given |= cursor->is_giving;
        if (cursor->is_giving)
            return;
        cursor->was_cut = true;
        if (is_late && !cursor->clock_was_set) {
            cursor->has_next = false;
            return;
        }
    }
}

/* The time from which a file's samples are wanted. */
static double since_for(const InputRequest *request, const InputFile *input)
{
    double since = request->range.since;
    bool wants_earlier = request->lead_seconds > 0 && since > input->first_time;
    double earlier = wants_earlier ? file_last_time_until(input->path, since) : NAN;
    return isnan(earlier) ? since : earlier;
}

Cursor *cursor_open(const Inputs *inputs, size_t file, double seek_time, Error *error)
{
    const InputFile *input = &inputs->files.items[file];
    Reader *reader = reader_open(input->path, &inputs->request.reader, error);
    Cursor *cursor = reader ? malloc(sizeof *cursor) : NULL;
    if (!cursor) {
        if (reader) {
            reader_close(reader);
            error_out_of_memory(error);
        }
        return NULL;
    }
    *cursor = (Cursor){file, reader, .next_at = input->begins_at, .read_time = input->first_time,
                       .read_uptime = input->first_uptime};
    if (inputs->request.follows)
        reader_follow(reader);

    /* Where the clock was set back, any stretch of the file may be in the range. */
    cursor->since = since_for(&inputs->request, input);
    cursor->was_cut = cursor->since > input->first_time;
    cursor->clock_was_set =
        (cursor->was_cut || inputs->request.range.until > 0) && file_clock_goes_back(input->path);
    seek_time = MAX(seek_time, cursor->since);
    if (seek_time > input->first_time && !cursor->clock_was_set)
        reader_seek(reader, seek_time);
    cursor_read_ahead(cursor, inputs, error);
    return cursor;
}

void cursor_close(Cursor *cursor)
{
    reader_close(cursor->reader);
    snapshot_free(&cursor->current);
    snapshot_free(&cursor->next);
    free(cursor);
}
