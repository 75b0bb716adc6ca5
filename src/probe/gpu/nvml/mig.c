#include "probe/gpu/nvml/mig.h"

#include "os/clock.h"
#include "probe/gpu/nvml/memory.h"

enum {
    MOST_SLOTS = 64
};

static Value read_id(NvGetNumber *get, NvDevice handle)
{
    unsigned id = 0;
    NvResult result = NV_CALL(get, handle, &id);
    return nv_value(result, id, UINT16_MAX);
}

static void identify(NvMigSlot *slot, const Nvml *api)
{
    slot->record.gpu_instance = read_id(api->gpu_instance, slot->handle);
    slot->record.compute_instance = read_id(api->compute_instance, slot->handle);

    char name[NV_TEXT_SIZE] = ""; /* "NVIDIA H100 80GB HBM3 MIG 1g.10gb" */
    NvResult named = NV_CALL(api->name, slot->handle, name, sizeof name - 1);
    const char *profile = named == NV_OK ? text_after(name, "MIG ") : NULL;
    text_copy(slot->profile, sizeof slot->profile, profile ? profile : "");
}

/* Handles are reused after a reconfiguration, so an instance is recognised by its UUID. */
static void note_instance(NvMig *mig, const Nvml *api, NvDevice handle, unsigned index)
{
    char uuid[NV_TEXT_SIZE] = "";
    nv_checked_word(NV_CALL(api->uuid, handle, uuid, sizeof uuid - 1), uuid);

    NvMigSlot *slot = NULL;
    ARRAY_EACH (known, mig->slots)
        if (uuid[0] && text_equal(known->uuid, uuid))
            slot = known;
    if (!slot)
        slot = ARRAY_PUSH(mig->slots);
    if (!slot)
        return;

    text_copy(slot->uuid, sizeof slot->uuid, uuid);
    slot->handle = handle;
    slot->found = true;
    slot->record.index = value_number(index);
    if (!value_known(slot->record.gpu_instance) || !value_known(slot->record.compute_instance) ||
        !slot->profile[0])
        identify(slot, api);
}

static int by_index(const void *a, const void *b)
{
    return COMPARE(((const NvMigSlot *)a)->record.index.number,
                   ((const NvMigSlot *)b)->record.index.number);
}

static void list_instances(NvMig *mig, const Nvml *api, NvDevice parent)
{
    ARRAY_EACH (slot, mig->slots)
        slot->found = false;

    unsigned count = 0;
    if (NV_CALL(api->mig_slot_count, parent, &count) != NV_OK)
        count = 0;
    for (unsigned index = 0; index < MIN(count, MOST_SLOTS); index++) {
        NvDevice handle = NULL;
        if (NV_CALL(api->mig_by_slot, parent, index, &handle) == NV_OK) /* else a hole */
            note_instance(mig, api, handle, index);
    }

    ARRAY_EACH (slot, mig->slots)
        if (!slot->found)
            nv_gpm_free(&slot->gpm, api);
    ARRAY_KEEP(slot, mig->slots, slot->found);
    ARRAY_SORT(mig->slots, by_index);
}

static void read_activity(NvMigSlot *slot, const Nvml *api, NvDevice parent, const Demand *demand)
{
    Value *activity = &slot->record.sm_activity_percent;
    if (!(demand->groups & GROUP_GPM) || !value_known(slot->record.gpu_instance)) {
        *activity = value_unknown(VALUE_STALE);
        slot->gpm.older_at = 0;
        return;
    }
    bool waiting = !value_known(*activity) && activity->status != VALUE_UNSUPPORTED;
    bool due =
        value_known(*activity) && demand_is_due(demand, clock_monotonic() - slot->gpm.older_at);
    NvGpmValues values;
    if ((waiting || due) &&
        nv_gpm_read(&slot->gpm, api, parent, (unsigned)slot->record.gpu_instance.number,
                    demand->timeout, &values))
        *activity = values.sm_activity;
}

static void read_hardware(MigInstance *record, const Nvml *api, NvDevice handle)
{
    if (!value_known(record->sm_count)) {
        NvAttributes got = {0};
        NvResult result = NV_CALL(api->attributes, handle, &got);
        record->sm_count = nv_value(result, got.sms, UINT16_MAX);
        record->copy_engine_count = nv_value(result, got.copy_engines, UINT16_MAX);
        record->encoder_count = nv_value(result, got.encoders, UINT16_MAX);
        record->decoder_count = nv_value(result, got.decoders, UINT16_MAX);
        record->optical_flow_count = nv_value(result, got.optical_flow_engines, UINT16_MAX);
        record->jpeg_count = nv_value(result, got.jpeg_decoders, UINT16_MAX);
    }

    NvMemoryValues bar1 = nv_bar1_read(api, handle);
    record->bar1_used_bytes = bar1.used;
    record->bar1_total_bytes = bar1.total;

    uint64_t errors = 0;
    NvResult result = NV_CALL(api->errors_at, handle, NV_ECC_UNCORRECTED, NV_ECC_VOLATILE,
                              NV_LOCATION_SRAM, &errors);
    record->ecc_uncorrected_count = nv_value(result, (double)errors, NV_LARGEST_EXACT);
}

void nv_mig_read(NvMig *mig, const Nvml *api, NvDevice parent, const Demand *demand,
                 NvClientList *clients)
{
    double now = clock_monotonic();
    if (mig->listed_at == 0 || demand_is_due(demand, now - mig->listed_at)) {
        list_instances(mig, api, parent);
        mig->listed_at = now;
    }

    ARRAY_EACH (slot, mig->slots) {
        MigInstance *record = &slot->record;
        NvMemoryValues memory = nv_memory_read(api, slot->handle);
        record->memory_total_bytes = memory.total;
        record->memory_used_bytes = memory.used;
        record->memory_free_bytes = memory.free;
        record->memory_reserved_bytes = memory.reserved;
        if (memory.result != NV_OK && memory.result != NV_NO_PERMISSION)
            mig->listed_at = 0; /* it may have been destroyed */

        NvResult listed =
            nv_clients_read(clients, api, slot->handle, CLIENT_COMPUTE, value_int(record->index));
        record->processes_state = value_number(listed == NV_OK ? LIST_OK : LIST_UNAVAILABLE);
        read_activity(slot, api, parent, demand);
        if (demand->groups & GROUP_INSTANCES)
            read_hardware(record, api, slot->handle);
    }
}

const NvMigSlot *nv_mig_of(const NvMig *mig, const NvClient *client)
{
    const NvMigSlot *lister = NULL;
    ARRAY_EACH (slot, mig->slots) {
        if (value_or_nan(slot->record.gpu_instance) == client->gpu_instance &&
            value_or_nan(slot->record.compute_instance) == client->compute_instance)
            return slot;
        if (value_int(slot->record.index) == client->mig_slot)
            lister = slot;
    }
    return lister;
}

MigInstance nv_mig_record(const NvMigSlot *slot)
{
    MigInstance record = slot->record;
    record.uuid = value_text_if_any(slot->uuid, VALUE_NONE);
    record.profile = value_text_if_any(slot->profile, VALUE_NONE);
    record_fill(&mig_scope, &record, VALUE_STALE);
    return record;
}

void nv_mig_clear(NvMig *mig, const Nvml *api)
{
    ARRAY_EACH (slot, mig->slots)
        nv_gpm_free(&slot->gpm, api);
    ARRAY_FREE(mig->slots);
    mig->listed_at = 0;
}
