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

static bool remember(void *context, Watch *watch, Error *error)
{
    Histories *histories = context;
    Hosts hosts = watch_hosts(watch);
    if (!histories->of_hosts && !(histories->of_hosts = calloc(hosts.count, sizeof(History))))
        return error_out_of_memory(error);
    histories->count = hosts.count;
    for (size_t i = 0; i < hosts.count; i++) {
        const Snapshot *host = &hosts.items[i];
        const Snapshot gpus = {.uptime = host->uptime, .gpus = host->gpus};
        history_add(&histories->of_hosts[i], histories->gpus_only ? &gpus : host,
                    watch->source->demand.interval);
    }
    return true;
}

Sink sink_to_histories(Histories *histories)
{
    return (Sink){remember, histories, .wants_backlog = true};
}

void histories_free(Histories *histories)
{
    for (size_t i = 0; i < histories->count; i++)
        history_free(&histories->of_hosts[i]);
    free(histories->of_hosts);
}
