#include "source/files/line_up.h"

#include "codec/file_times.h"
#include "model/summary/summary.h"
#include "store/parts.h"

typedef struct {
    InputFile *file;
    uint64_t series; /* the same for the parts of one name; 0 for a file that is no part */
    int number;
} Place;

/* Parts go by their numbers, and a recorder's other files by its steady clock. */
static int by_succession(const void *first, const void *second)
{
    const Place *a = first;
    const Place *b = second;
    int order = COMPARE(a->file->host, b->file->host);
    if (!order)
        order = COMPARE(a->series, b->series);
    if (!order)
        order = a->series ? COMPARE(a->number, b->number)
                          : COMPARE(a->file->recorder_pid, b->file->recorder_pid);
    return order ? order : COMPARE(a->file->first_uptime, b->file->first_uptime);
}

static bool may_follow(const Place *earlier, const Place *later)
{
    return earlier->file->host == later->file->host && earlier->series == later->series &&
           (later->series || earlier->file->recorder_pid == later->file->recorder_pid);
}

static double place_after(const InputFile *earlier, const InputFile *later, bool is_next_part)
{
    double by_wall = later->first_time - earlier->first_time;
    double by_steady = later->first_uptime - earlier->first_uptime;
    if (fabs(by_wall - by_steady) <= CLOCK_STEP)
        return later->first_time + (earlier->begins_at - earlier->first_time);

    /* The clock was set, or the machine has started again. */
    double last_uptime = file_last_uptime(earlier->path);
    double pause = later->first_uptime - last_uptime;
    if (pause > 0 && !summary_is_gap(pause, earlier->subject.interval))
        return earlier->begins_at + by_steady;
    double end = earlier->begins_at + last_uptime - earlier->first_uptime;
    return is_next_part && later->first_time <= end ? end + earlier->subject.interval
                                                    : later->first_time;
}

static int by_beginning(const void *first, const void *second)
{
    const InputFile *a = first;
    const InputFile *b = second;
    return a->begins_at != b->begins_at ? COMPARE(a->begins_at, b->begins_at)
                                        : strverscmp(a->path, b->path);
}

bool files_line_up(InputFile *files, size_t count, size_t first_new)
{
    ARRAY(Place) places = {0};
    for (InputFile *file = files; file < files + count; file++) {
        char whole[PATH_MAX];
        int number = part_parse(file->path, whole);
        if (file->subject.kind != SUBJECT_COMMAND) /* which is never rotated */
            ARRAY_ADD(places, (Place){file, number ? key_text(whole) : 0, number});
    }
    ARRAY_SORT(places, by_succession);

    bool clock_was_set = false;
    for (size_t i = 1; i < places.count; i++) {
        const Place *place = &places.items[i];
        InputFile *file = place->file;
        if (file >= files + first_new && may_follow(place - 1, place))
            file->begins_at = place_after(place[-1].file, file, place->series);
        clock_was_set |= file->begins_at != file->first_time;
    }
    ARRAY_FREE(places);
    qsort(files + first_new, count - first_new, sizeof *files, by_beginning);
    return clock_was_set;
}
