#include "model/past/onsets.h"

#define SAME_BEGINNING 2.0 /* seconds */

enum {
    MOST_OVER = 512
};

/* Those that were seen at `since` or later are open. */
static void reindex(Onsets *onsets, double since)
{
    index_clear(&onsets->open);
    ARRAY_EACH (onset, onsets->list)
        if (onset->last_at >= since)
            index_add(&onsets->open, KEY(onset->key), (size_t)(onset - onsets->list.items));
}

static void drop_oldest_over(Onsets *onsets, double at, size_t open_count)
{
    size_t excess = onsets->list.count - MIN(onsets->list.count, open_count + MOST_OVER);
    ARRAY_KEEP(onset, onsets->list, !excess || onset->last_at >= at || !excess--);
}

bool onsets_add(Onsets *onsets, const Snapshot *snapshot, double at)
{
    size_t count_before = onsets->list.count;
    ARRAY_EACH (finding, snapshot->findings) {
        FindingKey key = finding_key(finding);
        Severity severity = (Severity)MAX(value_int(finding->severity), 0);
        size_t position = index_find(&onsets->open, KEY(key));
        if (position == INDEX_NONE) {
            double age = snapshot->time - value_or_nan(finding->since);
            ARRAY_ADD(onsets->list,
                      (Onset){key, age > 0 ? at - age : at, at, at, value_int(finding->kind),
                              value_int(finding->gpu), severity});
        } else {
            Onset *onset = &onsets->list.items[position];
            onset->last_at = at;
            onset->severity = MIN(onset->severity, severity);
        }
    }
    bool has_new = onsets->list.count > count_before;
    if (has_new || onsets->open.count != snapshot->findings.count) {
        drop_oldest_over(onsets, at, snapshot->findings.count);
        reindex(onsets, at);
    }
    return has_new;
}

static double latest_time(const Onsets *onsets)
{
    double latest = -INFINITY;
    ARRAY_EACH (onset, onsets->list)
        latest = MAX(latest, onset->last_at);
    return latest;
}

/* A finding that spans the two is one, which began in the earlier. */
void onsets_prepend(Onsets *onsets, Onsets *earlier)
{
    double open_since = onsets->open.count ? latest_time(onsets) : INFINITY;
    size_t open_count = onsets->open.count;
    double first_at = onsets->list.count ? onsets->list.items->first_at : 0;
    ARRAY_EACH (onset, onsets->list) {
        size_t position = index_find(&earlier->open, KEY(onset->key));
        Onset *same = position == INDEX_NONE ? NULL : &earlier->list.items[position];
        if (same && onset->began_at <= MAX(same->last_at, first_at) + SAME_BEGINNING) {
            same->last_at = onset->last_at;
            same->severity = MIN(same->severity, onset->severity);
        } else {
            ARRAY_ADD(earlier->list, *onset);
        }
        index_remove(&earlier->open, KEY(onset->key));
    }
    SWAP(onsets->list, earlier->list);
    onsets_free(earlier);
    drop_oldest_over(onsets, open_since, open_count);
    reindex(onsets, open_since);
}

void onsets_truncate(Onsets *onsets, double at)
{
    ARRAY_KEEP(onset, onsets->list, onset->first_at < at);
    ARRAY_EACH (onset, onsets->list)
        onset->last_at = MIN(onset->last_at, at);
    reindex(onsets, at);
}

void onsets_free(Onsets *onsets)
{
    ARRAY_FREE(onsets->list);
    index_free(&onsets->open);
}
