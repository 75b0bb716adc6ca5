/* A GPU, or a part of one that a program can be given. */
#pragma once

#include "model/snapshot/snapshot.h"

typedef struct {
    const Gpu *gpu;
    const MigInstance *mig; /* NULL for a whole GPU */
} Device;

typedef ARRAY(Device) Devices;

/* The one GPU or MIG instance whose UUID starts with `prefix`; zeroed if none or several do. */
Device device_by_uuid(const Snapshot *snapshot, Span prefix);

/* That GPU or any part of it; and exactly that device. */
bool devices_include(const Devices *devices, Value gpu_index);
bool devices_have(const Devices *devices, Device wanted);

/* Takes the next entry of a list such as CUDA_VISIBLE_DEVICES, which may be empty. */
Span device_list_next(const char **cursor);
