#include "probe/nvml/xid.h"

#include "base/clock.h"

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
            *tally = (NvXidTally){event.device, tally->count + 1, (double)event.data, clock_unix()};
    }
    return true;
}

void nv_xid_describe(const NvXidTallies *tallies, NvDevice device, Gpu *gpu)
{
    const double largest_code = 998; /* 999 is the driver's word for an Xid that it cannot name */
    const NvXidTally *tally = find_tally(tallies, device);
    gpu->xid_count = value_number(tally ? tally->count : 0);
    gpu->xid_last_code = tally ? nv_value(NV_OK, tally->last_code, largest_code) : (Value){0};
    gpu->xid_last_time = tally ? value_number(tally->last_time) : (Value){0};
}
