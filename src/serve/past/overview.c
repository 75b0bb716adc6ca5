#include "serve/past/overview.h"

#include "codec/json.h"
#include "os/clock.h"
#include "serve/past/charts.h"
#include "serve/past/lists.h"
#include "store/parts.h"

/* In seconds. */
#define READING_TIME 0.7
#define FILE_STEP 10.0
#define LONGEST_CLOSE_UP 1800.0

/* Digests of files that have been deleted go with them. */
static void keep_listed(Overview *overview, const FileList *list, Index *positions)
{
    INDEX_ARRAY(positions, file, list->files, KEY(key_text(file->path)));
    ARRAY_EACH (digest, overview->files) {
        if (!index_has(positions, KEY(key_text((*digest)->path)))) {
            digest_free(*digest);
            *digest = NULL;
        }
    }
    ARRAY_KEEP(digest, overview->files, *digest);
    INDEX_ARRAY(positions, digest, overview->files, KEY(key_text((*digest)->path)));
}

static Digest *digest_of(Overview *overview, const Index *positions, const char *path)
{
    size_t position = index_find(positions, KEY(key_text(path)));
    if (position < overview->files.count)
        return overview->files.items[position];
    Digest *digest = digest_new(path, (TimeRange){0}, FILE_STEP);
    if (digest && !ARRAY_ADD(overview->files, digest)) {
        digest_free(digest);
        return NULL;
    }
    return digest;
}

static int earliest_first(const void *a, const void *b)
{
    return COMPARE((*(Digest *const *)a)->first_time, (*(Digest *const *)b)->first_time);
}

/* Lists those that have been read, and returns their share of all that the range needs. */
static double read_files(Overview *overview, TimeRange range, double deadline, Digests *read)
{
    char *paths[] = {(char *)overview->settings->folder};
    FileList list = {0};
    Index positions = {0};
    file_list_make(&list, paths, 1, &(Error){0});
    keep_listed(overview, &list, &positions);
    file_list_narrow(&list, range);

    size_t done = 0;
    for (size_t i = list.files.count; i-- > 0;) {
        const char *path = list.files.items[i].path;
        Digest *digest = digest_of(overview, &positions, path);
        bool is_last =
            i + 1 == list.files.count || !part_precedes(path, list.files.items[i + 1].path);
        bool is_read = !digest || digest_read(digest, overview->settings, is_last, deadline);
        done += is_read;
        if (digest && is_read && digest->first_time > 0)
            ARRAY_ADD(*read, digest);
    }
    ARRAY_SORT(*read, earliest_first);
    double share = list.files.count ? (double)done / (double)list.files.count : 1;
    file_list_free(&list);
    index_free(&positions);
    return share;
}

/* NULL if the time was too short, and then the coarser steps must do. */
static Digest *read_close_up(Overview *overview, TimeRange range, double step, double deadline)
{
    Digest **kept = &overview->close_up;
    if (*kept && ((*kept)->range.since != range.since || (*kept)->range.until != range.until)) {
        digest_free(*kept);
        *kept = NULL;
    }
    if (!*kept)
        *kept = digest_new(overview->settings->folder, range, step);
    return *kept && digest_read(*kept, overview->settings, false, deadline) ? *kept : NULL;
}

/* Each step must have a sample, or the lines would have holes. */
static double choose_step(TimeRange range, double interval, double unit)
{
    double least = MAX((range.until - range.since) / CHARTS_MOST_POINTS, 2 * interval);
    return unit * (double)(int64_t)(least / unit + 0.999);
}

void overview_write(Buffer *out, Overview *overview, const PastQuery *query)
{
    TimeRange range = query->range;
    double interval = overview->settings->interval;
    Digests files = {0};
    double share = read_files(overview, range, clock_monotonic() + READING_TIME, &files);
    double step = choose_step(range, interval, FILE_STEP);

    Digests charted = files;
    Digest *close_up = NULL;
    if (share == 1 && range.until - range.since <= LONGEST_CLOSE_UP && 2 * interval < FILE_STEP) {
        double fine_step = choose_step(range, interval, interval);
        if ((close_up =
                 read_close_up(overview, range, fine_step, clock_monotonic() + 3 * READING_TIME))) {
            charted = (Digests){&close_up, 1};
            step = fine_step;
        }
    }
    bool is_demo = false;
    ARRAY_EACH (file, files)
        is_demo |= (*file)->is_demo;

    json_open(out, '{');
    json_field(out, "schema", UNIT_ID, value_number(SNAPSHOT_SCHEMA));
    json_field(out, "demo", UNIT_BOOLEAN, value_number(is_demo));
    json_field(out, "since", UNIT_TIME, value_number(range.since));
    json_field(out, "until", UNIT_TIME, value_number(range.until));
    json_field(out, "complete", UNIT_BOOLEAN, value_number(share == 1));
    json_field(out, "read_percent", UNIT_PERCENT, value_number(100 * share));
    json_pair_if_any(out, "trouble", query->trouble);
    charts_write(out, charted, query, step);
    lists_write(out, files, query);
    buffer_add_text(out, "}\n");
    ARRAY_FREE(files);
}
