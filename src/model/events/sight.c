#include "model/events/sight.h"

#include "model/findings/kinds.h"

Sight sight_needed_for(const Episode *episode)
{
    if (!episode->is_job && episode->finding.kind == FINDING_HOST_UNREACHABLE)
        return SIGHT_NOTHING;
    if (!value_known(episode->gpu_row))
        return SIGHT_HOST;
    if (episode->is_job)
        return SIGHT_JOBS;
    if (episode->finding.kind == FINDING_DRIVER_HUNG)
        return SIGHT_HANG;
    return kind_facts(episode->finding.kind)->topic == ABOUT_USE ? SIGHT_USE : SIGHT_HARDWARE;
}

/* The sampler goes on listing the living processes of a GPU that is lost. */
bool sight_is_clear(Sight sight, const Snapshot *snapshot, const Gpu *gpu)
{
    bool spans_hosts = snapshot_spans_hosts(snapshot);
    if (!spans_hosts && value_int(snapshot->host.state) != HOST_OK)
        return sight == SIGHT_NOTHING;
    if (sight <= SIGHT_HOST || !gpu)
        return sight <= SIGHT_HOST || !spans_hosts;
    int state = value_int(gpu->state);
    if (state == GPU_LOST)
        return sight == SIGHT_JOBS || sight == SIGHT_HANG;
    bool needs_processes = sight == SIGHT_JOBS || sight == SIGHT_USE;
    return state != GPU_STALE && !(needs_processes && gpu_hides_processes(snapshot, gpu));
}

GpuKey gpu_place(const Snapshot *snapshot, const Gpu *gpu)
{
    GpuKey key = gpu_key(snapshot, gpu);
    key.uuid = 0;
    return key;
}
