#include "probe/gpu/nvml/clients.h"

#include <limits.h>

enum {
    USUAL_ENTRIES = 128,
    MOST_ENTRIES = 65536,
    MOST_TRIES = 4
};

static void merge(NvClient *client, const NvClient *again)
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
            merge(client, &fresh);
            return true;
        }
    }
    return ARRAY_ADD(*clients, fresh);
}

/* One version of a list. */
typedef struct {
    NvGetProcesses *read;
    size_t entry_size;
} ListVersion;

/* The first version has no instance ids, and a wider one only adds to the end. */
static NvProcess entry_at(const void *entries, unsigned index, size_t size)
{
    NvProcess entry = {.gpu_instance = NV_NO_INSTANCE, .compute_instance = NV_NO_INSTANCE};
    memcpy(&entry, (const char *)entries + index * size, MIN(size, sizeof entry));
    return entry;
}

static NvResult read_version(NvClientList *clients, ListVersion list, NvDevice device,
                             ClientKind kind, int mig_slot)
{
    /* The list can grow between being told its size and asking again. */
    NvWideProcess usual[USUAL_ENTRIES];
    NvWideProcess *large = NULL;
    unsigned capacity = USUAL_ENTRIES;
    unsigned count = capacity;
    NvResult result = NV_CALL(list.read, device, &count, usual);
    for (int tries = 1; result == NV_BUFFER_TOO_SMALL && tries < MOST_TRIES; tries++) {
        count = capacity = 2 * CLAMP(count, capacity, MOST_ENTRIES);
        free(large);
        large = calloc(capacity, sizeof *large);
        result = large ? NV_CALL(list.read, device, &count, large) : NV_UNKNOWN;
    }

    if (result == NV_OK && count > capacity)
        result = NV_UNKNOWN;
    for (unsigned i = 0, listed = result == NV_OK ? count : 0; i < listed; i++) {
        NvProcess entry = entry_at(large ? large : usual, i, list.entry_size);
        if (!add_entry(clients, &entry, kind, mig_slot))
            result = NV_UNKNOWN; /* the others are there, but the list is not whole */
    }
    free(large);
    return result;
}

static NvGetProcesses *of_kind(ClientKind kind, NvGetProcesses *compute, NvGetProcesses *graphics,
                               NvGetProcesses *mps)
{
    return kind == CLIENT_COMPUTE ? compute : kind == CLIENT_GRAPHICS ? graphics : mps;
}

NvResult nv_clients_read(NvClientList *clients, const Nvml *api, NvDevice device, ClientKind kind,
                         int mig_slot)
{
    /* _v2 comes first, because its entries never changed size. Some libraries have it only as a
     * stub. The first MPS call is left alone, as its layout is uncertain. */
    const ListVersion versions[] = {
        {of_kind(kind, api->compute_processes, api->graphics_processes, api->mps_processes),
         sizeof(NvProcess)},
        {of_kind(kind, api->compute_processes_v3, api->graphics_processes_v3,
                 api->mps_processes_v3),
         api->process_v3_size},
        {of_kind(kind, api->compute_processes_v1, api->graphics_processes_v1, NULL),
         sizeof(NvProcessV1)},
    };
    TABLE_EACH (version, versions) {
        NvResult result = read_version(clients, *version, device, kind, mig_slot);
        if (nv_status(result) != VALUE_UNSUPPORTED)
            return result;
    }
    return NV_NOT_SUPPORTED;
}
