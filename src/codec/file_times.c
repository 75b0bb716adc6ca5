#include "codec/file_times.h"

#include "codec/reader.h"

/* A reader, with a snapshot to read into. */
typedef struct {
    Reader *reader; /* NULL if the file cannot be read */
    Snapshot snapshot;
} Look;

static Look look_into(const char *path)
{
    static const ReaderOptions quiet = {0};
    return (Look){reader_open(path, &quiet, &(Error){0})};
}

static bool look_further(Look *look)
{
    return look->reader && reader_next(look->reader, &look->snapshot, &(Error){0});
}

static void look_close(Look *look)
{
    if (look->reader)
        reader_close(look->reader);
    snapshot_free(&look->snapshot);
}

double file_last_uptime(const char *path)
{
    Look look = look_into(path);
    bool found = look.reader && reader_read_last(look.reader, &look.snapshot);
    double uptime = found ? look.snapshot.uptime : NAN;
    look_close(&look);
    return uptime;
}

double file_last_time_until(const char *path, double time)
{
    Look look = look_into(path);
    double last = NAN;
    if (look.reader)
        reader_seek(look.reader, time);
    while (look_further(&look) && look.snapshot.time <= time)
        last = look.snapshot.time;
    look_close(&look);
    return last;
}

bool file_clock_goes_back(const char *path)
{
    Look look = look_into(path);
    bool goes_back = look_further(&look) && !reader_is_log(look.reader);
    double lead = look.snapshot.time - look.snapshot.uptime;
    goes_back = goes_back && reader_read_last(look.reader, &look.snapshot) &&
                look.snapshot.time - look.snapshot.uptime < lead - CLOCK_STEP;
    look_close(&look);
    return goes_back;
}
