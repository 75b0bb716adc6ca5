#include "probe/gpu/nvml/gpm.h"

#include "os/clock.h"

#define SHORTEST_SPAN 0.11 /* seconds; the driver wants more than 100 ms */

static NvResult prepare(NvGpm *gpm, const Nvml *api, NvDevice device)
{
    NvResult result = NV_OK;
    if (!gpm->supported) {
        NvGpmSupport support = {.version = NV_GPM_VERSION};
        result = NV_CALL(api->gpm_support, device, &support);
        if (result == NV_OK && !support.supported)
            result = NV_NOT_SUPPORTED;
        gpm->supported = result == NV_OK;
    }
    if (result == NV_OK && !gpm->older)
        result = NV_CALL(api->gpm_sample_create, &gpm->older);
    if (result == NV_OK && !gpm->newer)
        result = NV_CALL(api->gpm_sample_create, &gpm->newer);
    return result;
}

static Value percent_of(NvResult result, const NvGpmMetric *metric)
{
    /* Counters from slightly different moments can land a hair above 100. */
    double percent = metric->value > 100 && metric->value < 101 ? 100 : metric->value;
    return nv_value(result == NV_OK ? metric->result : result, percent, 100);
}

static NvGpmValues compare_samples(const NvGpm *gpm, const Nvml *api)
{
    NvGpmQuery query = {
        .version = NV_GPM_VERSION,
        .count = 5,
        .older = gpm->older,
        .newer = gpm->newer,
        .metrics = {{NV_GPM_SM_ACTIVITY, .result = NV_UNKNOWN},
                    {NV_GPM_SM_OCCUPANCY, .result = NV_UNKNOWN},
                    {NV_GPM_TENSOR_ACTIVITY, .result = NV_UNKNOWN},
                    {NV_GPM_DRAM_ACTIVITY, .result = NV_UNKNOWN},
                    {NV_GPM_GRAPHICS_ACTIVITY, .result = NV_UNKNOWN}},
    };
    NvResult result = NV_CALL(api->gpm_metrics, &query);
    return (NvGpmValues){
        .sm_activity = percent_of(result, &query.metrics[0]),
        .sm_occupancy = percent_of(result, &query.metrics[1]),
        .tensor_activity = percent_of(result, &query.metrics[2]),
        .dram_activity = percent_of(result, &query.metrics[3]),
        .graphics_activity = percent_of(result, &query.metrics[4]),
    };
}

static NvResult take_sample(NvGpm *gpm, const Nvml *api, NvDevice device, unsigned gpu_instance,
                            double timeout)
{
    if (!nv_exclusive_enter(timeout))
        return NV_NOT_ASKED;
    NvResult result = gpu_instance == NV_NO_INSTANCE
                          ? NV_CALL(api->gpm_sample, device, gpm->newer)
                          : NV_CALL(api->gpm_mig_sample, device, gpu_instance, gpm->newer);
    nv_exclusive_leave();
    return result;
}

bool nv_gpm_read(NvGpm *gpm, const Nvml *api, NvDevice device, unsigned gpu_instance,
                 double timeout, NvGpmValues *values)
{
    if (gpm->older_at > 0 && clock_monotonic() - gpm->older_at < SHORTEST_SPAN)
        return false;

    NvResult result = prepare(gpm, api, device);
    if (result == NV_OK)
        result = take_sample(gpm, api, device, gpu_instance, timeout);
    double now = clock_monotonic(); /* after any wait for the sample */
    if (result != NV_OK) {
        Value unknown = nv_failure(result);
        *values = (NvGpmValues){unknown, unknown, unknown, unknown, unknown};
        gpm->older_at = 0;
        return true;
    }

    bool comparable = gpm->older_at != 0;
    if (comparable)
        *values = compare_samples(gpm, api);
    *gpm = (NvGpm){.older = gpm->newer, .newer = gpm->older, .supported = true, .older_at = now};
    return comparable;
}

void nv_gpm_free(NvGpm *gpm, const Nvml *api)
{
    if (gpm->older)
        (void)NV_CALL(api->gpm_sample_free, gpm->older);
    if (gpm->newer)
        (void)NV_CALL(api->gpm_sample_free, gpm->newer);
    *gpm = (NvGpm){0};
}
