#include "probe/nvml/clients.h"

#include <limits.h>

enum {
    USUAL_ENTRIES = 128,
    MOST_ENTRIES = 65536,
    MOST_TRIES = 4
};

void nv_client_merge(NvClient *client, const NvClient *again)
{
    client->kinds |= again->kinds;
    if (!value_known(client->memory) || value_or_nan(again->memory) > client->memory.number)
        client->memory = again->memory;
    if (client->mig_slot == CLIENT_NO_MIG)
        client->mig_slot = again->mig_slot;
}

static bool add_entry(NvClientList *clients, const NvProcess *entry, ClientKind kind, int mig_slot)
{
    if (entry->pid > INT_MAX)
        return false;
    NvClient fresh = {
        .pid = (int)entry->pid,
        .kinds = kind,
        .memory = entry->memory == NV_MEMORY_NOT_AVAILABLE
                      ? value_unknown(VALUE_UNSUPPORTED)
                      : nv_value(NV_OK, (double)entry->memory, NV_LARGEST_EXACT),
        .gpu_instance = entry->gpu_instance,
        .compute_instance = entry->compute_instance,
        .mig_slot = mig_slot,
    };
    ARRAY_EACH (client, *clients) {
        if (client->pid == fresh.pid) {
            nv_client_merge(client, &fresh);
            return true;
        }
    }
    return ARRAY_ADD(*clients, fresh);
}

static NvProcess entry_at(const void *entries, unsigned index, bool old_layout)
{
    if (!old_layout)
        return ((const NvProcess *)entries)[index];
    NvProcessV1 old;
    memcpy(&old, (const char *)entries + index * sizeof old, sizeof old);
    return (NvProcess){old.pid, old.memory, NV_NO_INSTANCE, NV_NO_INSTANCE};
}

NvResult nv_clients_read(NvClientList *clients, const Nvml *api, NvDevice device, ClientKind kind,
                         int mig_slot)
{
    NvGetProcesses *list = kind == CLIENT_COMPUTE    ? api->compute_processes
                           : kind == CLIENT_GRAPHICS ? api->graphics_processes
                                                     : api->mps_processes;
    bool old_layout = !list && kind != CLIENT_MPS; /* the old MPS call's layout is uncertain */
    if (old_layout)
        list = kind == CLIENT_COMPUTE ? api->compute_processes_v1 : api->graphics_processes_v1;

    /* The list can grow between being told its size and asking again. */
    NvProcess usual[USUAL_ENTRIES];
    NvProcess *large = NULL;
    unsigned capacity = USUAL_ENTRIES;
    unsigned count = capacity;
    NvResult result = NV_CALL(list, device, &count, usual);
    for (int tries = 1; result == NV_BUFFER_TOO_SMALL && tries < MOST_TRIES; tries++) {
        count = capacity = 2 * CLAMP(count, capacity, MOST_ENTRIES);
        free(large);
        large = calloc(capacity, sizeof *large);
        result = large ? NV_CALL(list, device, &count, large) : NV_UNKNOWN;
    }

    if (result == NV_OK && count > capacity)
        result = NV_UNKNOWN;
    for (unsigned i = 0, listed = result == NV_OK ? count : 0; i < listed; i++) {
        NvProcess entry = entry_at(large ? large : usual, i, old_layout);
        if (!add_entry(clients, &entry, kind, mig_slot))
            result = NV_UNKNOWN; /* the others are there, but the list is not whole */
    }
    free(large);
    return result;
}
