#include "source/files/cursor.h"

#include "source/files/line_up.h"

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
    TimeRange range = inputs->request.range;
    while ((cursor->has_next = reader_next(cursor->reader, &cursor->next, error))) {
        place_next(cursor);
        if (cursor->next.time > range_end(range)) {
            cursor->was_cut = true;
            cursor->has_next = false;
            return;
        }
        cursor->is_in_range |= cursor->next.time >= range.since;
        if (cursor->is_in_range)
            return;
        cursor->was_cut = true;
    }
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
    seek_time = MAX(seek_time, inputs->request.range.since);
    if (seek_time > input->first_time)
        reader_seek(reader, seek_time);
    cursor->was_cut = inputs->request.range.since > input->first_time;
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
