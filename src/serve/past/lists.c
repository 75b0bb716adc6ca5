#include "serve/past/lists.h"

#include "codec/event_json.h"
#include "codec/json.h"

enum {
    MOST_LISTED = 500
};

/* One job or finding across the files. */
typedef struct {
    const Episode *first, *latest;
    const Episode *fullest; /* a finding at its gravest, or a job as it was last on a GPU */
    double gone;
    size_t file; /* the latest that had it */
} Entry;

typedef ARRAY(Entry) Entries;

static void add_episode(Entries *entries, Index *open, const Episode *episode, size_t file)
{
    size_t position = index_find(open, episode->key);
    index_remove(open, episode->key);
    if (position == INDEX_NONE && ARRAY_ADD(*entries, (Entry){episode, .fullest = episode}))
        position = entries->count - 1;
    if (position >= entries->count)
        return;
    Entry *entry = &entries->items[position];
    bool says_less = episode->is_job
                         ? episode->job.witness.pid < 0 && entry->fullest->job.witness.pid >= 0
                         : episode->finding.severity > entry->fullest->finding.severity;
    *entry =
        (Entry){entry->first, episode, says_less ? entry->fullest : episode, episode->gone, file};
    if (episode->gone == 0)
        index_add(open, episode->key, position);
}

static void join_files(Entries *entries, Digests digests)
{
    Index open = {0};
    ARRAY(const Episode *) left_open = {0}; /* by earlier files */
    for (size_t file = 0; file < digests.count; file++) {
        const Digest *digest = digests.items[file];
        ARRAY_EACH (episode, digest->ended)
            add_episode(entries, &open, episode, file);
        ARRAY_EACH (episode, digest->finder.current)
            add_episode(entries, &open, episode, file);

        /* What this file never had went before it, if this could have seen it. */
        ARRAY_EACH (episode, left_open) {
            size_t position = index_find(&open, (*episode)->key);
            Entry *entry = position < entries->count ? &entries->items[position] : NULL;
            bool is_missing = entry && entry->file < file;
            if (is_missing && (entry->gone = digest_first_sight(digest, *episode)) > 0)
                index_remove(&open, (*episode)->key);
            *episode = is_missing && entry->gone == 0 ? *episode : NULL;
        }
        ARRAY_KEEP(episode, left_open, *episode);
        ARRAY_EACH (episode, digest->finder.current)
            ARRAY_ADD(left_open, episode);
    }
    ARRAY_FREE(left_open);
    index_free(&open);
}

static bool is_wanted(const Entry *entry, const PastQuery *query)
{
    return entry->first->first_seen <= query->range.until &&
           (entry->gone == 0 || entry->gone >= query->range.since) &&
           (!query->host[0] || text_equal(query->host, entry->latest->host));
}

/* The latest to end come first, after those that go on. */
static int latest_first(const void *first, const void *second)
{
    const Entry *a = first;
    const Entry *b = second;
    int order = COMPARE(b->gone > 0 ? b->gone : INFINITY, a->gone > 0 ? a->gone : INFINITY);
    return order ? order : COMPARE(b->first->first_seen, a->first->first_seen);
}

static void write_list(Buffer *out, const Entries *entries, bool of_jobs, size_t left_out)
{
    size_t listed = 0;
    json_key(out, of_jobs ? "jobs" : "findings");
    json_open(out, '[');
    ARRAY_EACH (entry, *entries) {
        if (entry->first->is_job != of_jobs || listed++ >= MOST_LISTED)
            continue;
        Episode whole = *entry->fullest;
        whole.since = entry->first->since;
        whole.first_seen = entry->first->first_seen;
        whole.last_seen = entry->latest->last_seen;
        whole.gone = entry->gone;
        json_open(out, '{');
        episode_json_write(out, &whole);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_field(out, of_jobs ? "jobs_left_out" : "findings_left_out", UNIT_COUNT,
               value_number((double)(left_out + listed - MIN(listed, MOST_LISTED))));
}

void lists_write(Buffer *out, Digests digests, const PastQuery *query)
{
    Entries entries = {0};
    join_files(&entries, digests);
    ARRAY_KEEP(entry, entries, is_wanted(entry, query));
    ARRAY_SORT(entries, latest_first);
    for (int of_jobs = 1; of_jobs >= 0; of_jobs--) {
        size_t left_out = 0;
        ARRAY_EACH (digest, digests)
            left_out += (*digest)->left_out[of_jobs];
        write_list(out, &entries, of_jobs, left_out);
    }
    ARRAY_FREE(entries);
}
