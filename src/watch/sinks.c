#include "watch/sinks.h"

#include "model/commands/secrets.h"

static bool record(void *recorder, Watch *watch, Error *error)
{
    return recorder_add(recorder, &watch->snapshot, error);
}

Sink sink_to_recorder(Recorder *recorder)
{
    return (Sink){record, recorder};
}

static bool sum_up(void *summary, Watch *watch, Error *error)
{
    (void)error;
    secrets_mask_snapshot(&watch->snapshot);
    summary_add(summary, &watch->snapshot);
    return true;
}

Sink sink_to_summary(Summary *summary)
{
    return (Sink){sum_up, summary};
}

static bool add_to_means(void *means, Watch *watch, Error *error)
{
    (void)error;
    means_add(means, &watch->snapshot);
    return true;
}

Sink sink_to_means(Means *means)
{
    return (Sink){add_to_means, means};
}

static bool inquire(void *inquiry, Watch *watch, Error *error)
{
    (void)error;
    inquiry_add(inquiry, &watch->snapshot);
    Hosts hosts = watch_hosts(watch);
    PidList pids = {0};
    for (size_t i = 0; i < hosts.count; i++) {
        pids.count = 0;
        inquiry_list_pids(
            inquiry, watch_names_hosts(watch) ? key_value(hosts.items[i].host.name) : 0, &pids);
        source_follow_stacks(watch->source, i, &pids);
    }
    ARRAY_FREE(pids);
    return true;
}

Sink sink_to_inquiry(Inquiry *inquiry)
{
    return (Sink){inquire, inquiry, .wants_backlog = true};
}
