#include "probe/gpu/nvml/xid.h"

#include "model/findings/xids.h"
#include "os/clock.h"

enum {
    MOST_EVENTS_AT_ONCE = 256
}; /* a storm of them must not keep the sampler here */

static NvXidCount *find_count(const NvXidCounts *counts, NvDevice device)
{
    ARRAY_EACH (counted, *counts)
        if (counted->device == device)
            return counted;
    return NULL;
}

/* A grave Xid is often followed by lesser ones, as the driver cleans up, which must not hide it. */
static void count_event(NvXidCount *counted, const NvEvent *event)
{
    const double largest_code = 998; /* 999 is the driver's word for an Xid that it cannot name */
    NvXid xid = {nv_value(NV_OK, (double)event->data, largest_code), value_number(clock_unix())};
    Severity before = xid_facts(value_int(counted->gravest.code))->severity;
    bool has_lapsed = before != SEVERITY_CRITICAL &&
                      !(xid.time.number - value_or_nan(counted->gravest.time) < XID_REMEMBERED);
    if (has_lapsed || xid_facts(value_int(xid.code))->severity <= before)
        counted->gravest = xid;
    counted->device = event->device;
    counted->last = xid;
    counted->count++;
}

bool nv_xid_collect(NvXidCounts *counts, const Nvml *api, NvEventSet events)
{
    for (int i = 0; i < MOST_EVENTS_AT_ONCE; i++) {
        NvEvent event = {0};
        NvResult result = NV_CALL(api->event_wait, events, &event, 0);
        if (result != NV_OK)
            return result == NV_TIMEOUT;
        if (event.type != NV_EVENT_XID)
            continue;

        NvXidCount *counted = find_count(counts, event.device);
        if (!counted)
            counted = ARRAY_PUSH(*counts);
        if (counted)
            count_event(counted, &event);
    }
    return true;
}

void nv_xid_describe(const NvXidCounts *counts, NvDevice device, Gpu *gpu)
{
    const NvXidCount *found = find_count(counts, device);
    NvXidCount counted = found ? *found : (NvXidCount){0};
    gpu->xid_count = value_number(counted.count);
    gpu->xid_last_code = counted.last.code;
    gpu->xid_last_time = counted.last.time;
    if (!xid_still_counts(gpu, counted.gravest.code, counted.gravest.time, clock_unix()))
        counted.gravest = counted.last;
    gpu->xid_gravest_code = counted.gravest.code;
    gpu->xid_gravest_time = counted.gravest.time;
}
