#include "probe/gpu/drm/hwmon.h"

#include <limits.h>

#define MOST_CELSIUS 200
#define MOST_WATTS 5000
#define MOST_RPM 50000
#define FULL_PWM 255.0

enum {
    LABELLED_SENSORS = 4 /* those after them are single memory channels */
};

static void find_sensors(Hwmon *hwmon)
{
    for (int sensor = 1; sensor <= LABELLED_SENSORS; sensor++) {
        char path[32];
        char label[32];
        text_format(path, sizeof path, "temp%d_label", sensor);
        bool has_label = attribute_text(&hwmon->folder, path, label, sizeof label);
        if (text_equal(label, "edge") || text_equal(label, "pkg") ||
            (!has_label && sensor == 1 && attribute_exists(&hwmon->folder, "temp1_input")))
            hwmon->chip = sensor;
        else if (text_equal(label, "junction"))
            hwmon->hotspot = sensor;
        else if (text_equal(label, "mem") || text_equal(label, "vram"))
            hwmon->memory = sensor;
    }
    if (!hwmon->chip) /* as on MI300 */
        hwmon->chip = hwmon->hotspot;
}

void hwmon_open_folder(Procfs *folder, const Procfs *device)
{
    *folder = (Procfs){.root = -1};
    DIR *listing = procfs_list(device, "hwmon");
    if (!listing)
        return;

    /* i915 adds one for each tile, which has nothing but that tile's energy. */
    for (const struct dirent *entry; folder->root < 0 && (entry = readdir(listing));) {
        char path[PATH_MAX];
        char name[32];
        text_format(path, sizeof path, "hwmon/%s", entry->d_name);
        if (text_starts_with(entry->d_name, "hwmon") && !procfs_open_under(folder, device, path) &&
            attribute_text(folder, "name", name, sizeof name) && strstr(name, "_gt"))
            procfs_close(folder);
    }
    closedir(listing);
}

void hwmon_open(Hwmon *hwmon, const Procfs *device)
{
    *hwmon = (Hwmon){0};
    hwmon_open_folder(&hwmon->folder, device);
    find_sensors(hwmon);
}

Value hwmon_celsius(Hwmon *hwmon, int sensor, const char *part)
{
    if (!sensor)
        return value_unknown(VALUE_UNSUPPORTED);
    char path[32];
    text_format(path, sizeof path, "temp%d_%s", sensor, part);
    return value_unless_zero(attribute_number(&hwmon->folder, path, 1e-3, MOST_CELSIUS));
}

Value hwmon_watts(Hwmon *hwmon, const char *file)
{
    return value_unless_zero(attribute_number(&hwmon->folder, file, 1e-6, MOST_WATTS));
}

Value hwmon_fan_duty_percent(Hwmon *hwmon)
{
    return value_percent(attribute_number(&hwmon->folder, "pwm1", 1, FULL_PWM),
                         value_number(FULL_PWM));
}

Value hwmon_fan_speed_percent(Hwmon *hwmon)
{
    Value share = value_percent(attribute_number(&hwmon->folder, "fan1_input", 1, MOST_RPM),
                                attribute_number(&hwmon->folder, "fan1_max", 1, MOST_RPM));
    share.number = MIN(share.number, 100);
    return share;
}
