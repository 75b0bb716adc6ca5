#include "probe/gpu/nvml/xid.h"

#include "model/findings/xids.h"
#include "os/clock.h"

enum {
    MOST_EVENTS_AT_ONCE = 256
}; /* a storm of them must not keep the sampler here */

static NvXidTally *find_tally(const NvXidTallies *tallies, NvDevice device)
{
    ARRAY_EACH (tally, *tallies)
        if (tally->device == device)
            return tally;
    return NULL;
}

/* A grave Xid is often followed by lesser ones, as the driver cleans up, which must not hide it. */
static void count_event(NvXidTally *tally, const NvEvent *event)
{
    const double largest_code = 998; /* 999 is the driver's word for an Xid that it cannot name */
    NvXid xid = {nv_value(NV_OK, (double)event->data, largest_code), value_number(clock_unix())};
    Severity before = xid_facts(value_int(tally->gravest.code))->severity;
    bool has_lapsed = before != SEVERITY_CRITICAL &&
                      !(xid.time.number - value_or_nan(tally->gravest.time) < XID_REMEMBERED);
    if (has_lapsed || xid_facts(value_int(xid.code))->severity <= before)
        tally->gravest = xid;
    tally->device = event->device;
    tally->last = xid;
    tally->count++;
}

bool nv_xid_collect(NvXidTallies *tallies, const Nvml *api, NvEventSet events)
{
    for (int i = 0; i < MOST_EVENTS_AT_ONCE; i++) {
        NvEvent event = {0};
        NvResult result = NV_CALL(api->event_wait, events, &event, 0);
        if (result != NV_OK)
            return result == NV_TIMEOUT;
        if (event.type != NV_EVENT_XID)
            continue;

        NvXidTally *tally = find_tally(tallies, event.device);
        if (!tally)
            tally = ARRAY_PUSH(*tallies);
        if (tally)
            count_event(tally, &event);
    }
    return true;
}

void nv_xid_describe(const NvXidTallies *tallies, NvDevice device, Gpu *gpu)
{
    const NvXidTally *found = find_tally(tallies, device);
    NvXidTally tally = found ? *found : (NvXidTally){0};
    gpu->xid_count = value_number(tally.count);
    gpu->xid_last_code = tally.last.code;
    gpu->xid_last_time = tally.last.time;
    if (!xid_still_counts(gpu, tally.gravest.code, tally.gravest.time, clock_unix()))
        tally.gravest = tally.last;
    gpu->xid_gravest_code = tally.gravest.code;
    gpu->xid_gravest_time = tally.gravest.time;
}
