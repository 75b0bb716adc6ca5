#include "model/select/device.h"

#include <strings.h>

static bool uuid_starts_with(Value uuid, Span prefix)
{
    return value_known(uuid) && strncasecmp(uuid.text, prefix.start, prefix.length) == 0;
}

Device device_by_uuid(const Snapshot *snapshot, Span prefix)
{
    Device found = {0};
    int matches = 0;
    ARRAY_EACH (gpu, snapshot->gpus) {
        if (uuid_starts_with(gpu->uuid, prefix)) {
            found = (Device){gpu, NULL};
            matches++;
        }
    }
    ARRAY_EACH (mig, snapshot->migs) {
        if (uuid_starts_with(mig->uuid, prefix)) {
            found = (Device){snapshot_gpu(snapshot, mig->gpu), mig};
            matches++;
        }
    }
    return matches == 1 && prefix.length > strlen("GPU-") ? found : (Device){0};
}

bool devices_include(const Devices *devices, Value gpu_index)
{
    ARRAY_EACH (device, *devices)
        if (value_same_number(device->gpu->index, gpu_index))
            return true;
    return false;
}

bool devices_have(const Devices *devices, Device wanted)
{
    ARRAY_EACH (device, *devices)
        if (device->gpu == wanted.gpu && device->mig == wanted.mig)
            return true;
    return false;
}

Span device_list_next(const char **cursor)
{
    Span entry = {*cursor + strspn(*cursor, " "), 0};
    entry.length = strcspn(entry.start, ",");
    *cursor = entry.start + entry.length + (entry.start[entry.length] == ',');
    while (entry.length && entry.start[entry.length - 1] == ' ')
        entry.length--;
    return entry;
}
