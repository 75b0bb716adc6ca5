/* A GPU's hardware monitoring folder, whose sensors are known by their labels. */
#pragma once

#include "probe/system/attribute.h"

typedef struct {
    Procfs folder; /* fails every read where the GPU has none */

    /* The N of tempN_input; 0 for none. */
    int chip, hotspot, memory;
} Hwmon;

/* These read only names, which wakes nothing. Close the folder with procfs_close. */
void hwmon_open(Hwmon *hwmon, const Procfs *device);
void hwmon_open_folder(Procfs *folder, const Procfs *device);

/* `part` is input, crit or emergency. */
Value hwmon_celsius(Hwmon *hwmon, int sensor, const char *part);

/* A file of microwatts. No GPU draws none or is limited to none, so 0 is unsupported. */
Value hwmon_watts(Hwmon *hwmon, const char *file);

/* What the first fan is told to do, and its speed against its highest. */
Value hwmon_fan_duty_percent(Hwmon *hwmon);
Value hwmon_fan_speed_percent(Hwmon *hwmon);
