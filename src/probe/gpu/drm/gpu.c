#include "probe/gpu/drm/gpu.h"

#include "os/clock.h"
#include "probe/gpu/drm/link.h"
#include "probe/gpu/drm/sleep.h"

#define IDLE_PERCENT 5

void drm_gpu_init(DrmGpu *gpu, const DrmIdentity *identity, const DrmSensors *sensors)
{
    *gpu =
        (DrmGpu){*identity, sensors, .folder.root = -1, .device.root = -1, .hwmon.folder.root = -1};
}

static void forget_readings(DrmGpu *gpu, GpuState state)
{
    gpu->sensors_read_at = gpu->slow_sensors_read_at = gpu->pause_seconds = 0;
    gpu->sensor_readings = 0;
    gpu->energy = gpu->idle_time = (Rate){0};
    gpu->metrics = (AmdMetrics){0};
    clients_forget(&gpu->clients);
    gpu_mark_unreadable(&gpu->record, state);
}

static bool is_same_card(DrmGpu *gpu)
{
    DrmCard found = {0};
    drm_card_parse(procfs_read(&gpu->device, "uevent"), &found);
    return found.driver == gpu->identity.card.driver &&
           text_equal(found.slot, gpu->identity.card.slot);
}

/* Its folders go when the GPU is unplugged or its driver lets go of it, and may come back. */
static bool attach(DrmGpu *gpu)
{
    if (attribute_exists(&gpu->folder, "device/uevent"))
        return true;
    procfs_close(&gpu->folder);
    procfs_close(&gpu->device);
    procfs_close(&gpu->hwmon.folder);
    drm_card_open(&gpu->identity.card, &gpu->folder);
    procfs_open_under(&gpu->device, &gpu->folder, "device");
    if (!is_same_card(gpu)) {
        procfs_close(&gpu->folder);
        return false;
    }
    hwmon_open(&gpu->hwmon, &gpu->device);
    return true;
}

static ClientsGpu as_clients_see(const DrmGpu *gpu)
{
    return (ClientsGpu){&gpu->identity, &gpu->partitions, &gpu->record};
}

static void read_slow_sensors(DrmGpu *gpu, const Demand *demand, double now)
{
    if (gpu->slow_sensors_read_at > 0 && !(demand->groups & ~gpu->slow_groups) &&
        !demand_is_due(demand, now - gpu->slow_sensors_read_at))
        return;
    gpu->slow_sensors_read_at = now;
    gpu->slow_groups = demand->groups;
    gpu->pause_seconds = drm_seconds_to_sleep(&gpu->identity.card, &gpu->folder, &gpu->device);
    partitions_update(&gpu->partitions, &gpu->identity, &gpu->device);
    if ((demand->groups & GROUP_HEALTH) && !gpu->identity.is_integrated)
        drm_link_read(&gpu->identity.card, &gpu->device, &gpu->record);
    gpu->sensors->read_slow_sensors(gpu, demand->groups);
}

static void read_sensors(DrmGpu *gpu, const Demand *demand, double now)
{
    read_slow_sensors(gpu, demand, now);
    gpu->sensors->read_sensors(gpu, demand->groups, now);
    gpu->sensors_read_at = clock_monotonic();
    gpu->sensor_readings++;
    gpu->bytes_when_read = value_or_nan(gpu->record.memory_used_bytes);
}

/* Meanwhile the last readings stand, which were of an idle GPU. A rate takes two to show that. */
static bool is_left_to_sleep(const DrmGpu *gpu, double now)
{
    const Gpu *record = &gpu->record;
    bool awaits_rate = gpu->sensor_readings < 2 && record->util_percent.status == VALUE_STALE;
    double allocated = value_or_nan(record->memory_used_bytes) - gpu->bytes_when_read;
    return now - gpu->sensors_read_at < gpu->pause_seconds && !awaits_rate &&
           !(value_or_nan(record->util_percent) >= IDLE_PERCENT) && !(allocated >= MIB) &&
           !clients_keep_awake(&gpu->clients);
}

/* The time that an Intel GPU is awake stands in only where some process cannot be seen. */
static void add_sums_over_clients(const DrmGpu *gpu, Gpu *record)
{
    const Clients *clients = &gpu->clients;
    bool is_amd = drm_card_is_of(&gpu->identity.card, VENDOR_AMD);
    if (gpu->identity.card.driver == DRM_RADEON)
        return;
    double busy = clients_percent(clients, ENGINE_GRAPHICS, is_amd ? ENGINE_COPY : ENGINE_IMAGE);
    if (!isnan(busy) && !(is_amd && record->util_percent.status != VALUE_UNSUPPORTED)) {
        record->util_percent = value_number(busy);
        record->util_source = value_number(UTIL_FROM_FDINFO);
    }
    ValueStatus unknown = clients_are_all_seen(clients) ? VALUE_STALE : VALUE_DENIED;
    record->decoder_percent =
        value_unless_nan(clients_percent(clients, ENGINE_DECODER, ENGINE_DECODER), unknown);
    if (is_amd)
        record->encoder_percent =
            value_unless_nan(clients_percent(clients, ENGINE_ENCODER, ENGINE_ENCODER), unknown);
}

static void read_awake(DrmGpu *gpu, const Demand *demand)
{
    double now = clock_monotonic();
    if (value_int(gpu->record.state) != GPU_OK)
        gpu->record = (Gpu){.state = value_number(GPU_OK)};
    if (gpu->sensors->read_quietly)
        gpu->sensors->read_quietly(gpu);

    bool rests = is_left_to_sleep(gpu, now);
    if (!rests)
        read_sensors(gpu, demand, now);
    if (!rests || gpu->identity.card.driver != DRM_XE) /* whose fdinfo is use too */
        clients_read(&gpu->clients, as_clients_see(gpu));
    else
        clients_drop_ended(&gpu->clients);
    if (rests && clients_keep_awake(&gpu->clients))
        read_sensors(gpu, demand, now);
}

void drm_gpu_read(DrmGpu *gpu, const Demand *demand, GpuReading *reading)
{
    if (!attach(gpu))
        forget_readings(gpu, GPU_LOST);
    else if (drm_is_asleep(&gpu->device))
        forget_readings(gpu, GPU_ASLEEP);
    else
        read_awake(gpu, demand);

    Gpu *record = &reading->gpu;
    *record = gpu->record;
    drm_identity_describe(&gpu->identity, record);
    if (value_int(record->state) == GPU_ASLEEP) /* for its number; no GPU that sleeps is split */
        partitions_update(&gpu->partitions, &gpu->identity, &(Procfs){.root = -1});
    partitions_describe_gpu(&gpu->partitions, record);
    if (value_int(record->state) == GPU_ASLEEP &&
        demand->wakes && /* which is to say, to be picked */
        clients_are_none(&gpu->clients, as_clients_see(gpu)))
        record->processes_state = value_number(LIST_OK);
    if (value_int(record->state) != GPU_OK)
        return;

    add_sums_over_clients(gpu, record);
    if (!value_known(record->util_percent))
        record->util_source = record->util_percent;
    clients_describe(&gpu->clients, as_clients_see(gpu), reading);
    partitions_describe(&gpu->partitions, &gpu->clients.census.kfd_uses, reading);
    record_fill(&gpu_scope, record, VALUE_UNSUPPORTED);
}
