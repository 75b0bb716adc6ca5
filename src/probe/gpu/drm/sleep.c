#include "probe/gpu/drm/sleep.h"

#include "probe/system/attribute.h"

#include <limits.h>

#define MARGIN_SECONDS 1.5
#define LONGEST_DELAY 60.0

bool drm_is_asleep(Procfs *device)
{
    const char *status = procfs_read(device, "power/runtime_status");
    return status && text_starts_with(status, "suspend");
}

static bool is_lit(Procfs *folder, const char *connector)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/enabled", connector);
    if (!attribute_is(folder, path, "enabled"))
        return false;
    text_format(path, sizeof path, "%s/dpms", connector);
    return attribute_is(folder, path, "On");
}

static bool drives_display(Procfs *folder)
{
    DIR *listing = procfs_list(folder, ".");
    if (!listing)
        return false;
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(listing));)
        found = text_starts_with(entry->d_name, "card") && is_lit(folder, entry->d_name);
    closedir(listing);
    return found;
}

double drm_seconds_to_sleep(const DrmCard *card, Procfs *folder, Procfs *device)
{
    static const double usual_delays[] = {
        [DRM_AMDGPU] = 5, [DRM_RADEON] = 5, [DRM_I915] = 10, [DRM_XE] = 1};
    if (!attribute_is(device, "power/control", "auto") ||
        attribute_is(device, "power/runtime_status", "unsupported") || drives_display(folder))
        return 0;
    Value delay = attribute_number(device, "power/autosuspend_delay_ms", 1e-3, LONGEST_DELAY);
    return (value_known(delay) ? delay.number : usual_delays[card->driver]) + MARGIN_SECONDS;
}
