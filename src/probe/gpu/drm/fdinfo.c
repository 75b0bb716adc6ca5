#include "probe/gpu/drm/fdinfo.h"

#include "probe/system/procfs.h"

static const char *const engine_names[ENGINE_COUNT] = {
    [ENGINE_GRAPHICS] = "gfx render rcs",
    [ENGINE_COMPUTE] = "compute ccs",
    [ENGINE_COPY] = "dma copy bcs",
    [ENGINE_DECODER] = "dec video vcs",
    [ENGINE_ENCODER] = "enc",
    [ENGINE_IMAGE] = "jpeg video-enhance vecs",
};

/* One "key: value" line. */
typedef struct {
    char key[48];
    const char *value;
    double number; /* NaN if the value is none */
} Entry;

/* A region's size under two names, which are never to be added. */
typedef struct {
    Value resident, legacy;
} Region;

static bool next_entry(const char **cursor, Entry *entry)
{
    for (Span line; text_next_token(cursor, "\n", &line);) {
        const char *colon = memchr(line.start, ':', line.length);
        if (!colon)
            continue;
        text_copy_span(entry->key, sizeof entry->key,
                       (Span){line.start, (size_t)(colon - line.start)});
        entry->value = colon + 1 + strspn(colon + 1, " \t");
        if (!procfs_scan_numbers(entry->value, &entry->number, 1) || entry->number < 0)
            entry->number = NAN;
        return true;
    }
    return false;
}

static const char *after_prefix(const Entry *entry, const char *prefix)
{
    return text_starts_with(entry->key, prefix) ? entry->key + strlen(prefix) : NULL;
}

static EngineTime *engine_in(Fdinfo *info, const Entry *entry, const char *prefix)
{
    const char *name = after_prefix(entry, prefix);
    for (Engine engine = 0; name && engine < ENGINE_COUNT; engine++)
        if (text_position(engine_names[engine], " ", name) >= 0)
            return &info->engines[engine];
    return NULL;
}

static void note_engine(Fdinfo *info, const Entry *entry)
{
    EngineTime *engine;
    if ((engine = engine_in(info, entry, "drm-engine-")) ||
        (engine = engine_in(info, entry, "drm-cycles-"))) {
        engine->busy = entry->number;
        info->has_engines = true;
    } else if ((engine = engine_in(info, entry, "drm-total-cycles-"))) {
        engine->total = entry->number;
    } else if ((engine = engine_in(info, entry, "drm-engine-capacity-"))) {
        engine->capacity = entry->number;
    }
}

static Value bytes_in(const Entry *entry)
{
    const char *unit = entry->value + strspn(entry->value, "0123456789");
    unit += strspn(unit, " ");
    double scale = !*unit || *unit == '\n'                                         ? 1
                   : text_starts_with(unit, "KiB") || text_starts_with(unit, "kB") ? KIB
                   : text_starts_with(unit, "MiB")                                 ? MIB
                   : text_starts_with(unit, "GiB")                                 ? GIB
                                                                                   : NAN;
    return value_unless_nan(entry->number * scale, VALUE_STALE);
}

static void note_memory(Region *device, Region *system, const Entry *entry)
{
    const char *resident = after_prefix(entry, "drm-resident-");
    const char *name = resident ? resident : after_prefix(entry, "drm-memory-");
    if (!name && (text_equal(entry->key, "vram mem") || text_equal(entry->key, "gtt mem")))
        name = entry->key; /* amdgpu before Linux 5.19 */
    if (!name)
        return;
    Region *region = text_starts_with(name, "vram") || text_starts_with(name, "local")   ? device
                     : text_starts_with(name, "gtt") || text_starts_with(name, "system") ? system
                                                                                         : NULL;
    if (region)
        value_accumulate(resident ? &region->resident : &region->legacy, bytes_in(entry));
}

static Value size_of(Region region)
{
    return region.resident.status != VALUE_NONE ? region.resident
           : region.legacy.status != VALUE_NONE ? region.legacy
                                                : value_unknown(VALUE_UNSUPPORTED);
}

Fdinfo fdinfo_parse(const char *text)
{
    Fdinfo info = {.client_id = NAN, .pasid = NAN};
    Region device = {0};
    Region system = {0};
    for (Entry entry; next_entry(&text, &entry);) {
        if (text_equal(entry.key, "drm-pdev") || text_equal(entry.key, "pdev")) {
            text_copy_span(info.slot, sizeof info.slot,
                           (Span){entry.value, strcspn(entry.value, " \n")});
        } else if (isnan(entry.number)) {
            continue;
        } else if (text_equal(entry.key, "drm-client-id")) {
            info.client_id = entry.number;
        } else if (text_equal(entry.key, "pasid")) {
            info.pasid = entry.number;
        } else {
            note_engine(&info, &entry);
            note_memory(&device, &system, &entry);
        }
    }
    info.is_standard = !isnan(info.client_id);
    info.client_id = info.is_standard ? info.client_id : info.pasid;
    info.device_bytes = size_of(device);
    info.system_bytes = size_of(system);
    return info;
}

double fdinfo_busy_percent(EngineTime before, EngineTime after, double seconds)
{
    double passed = after.total > 0 ? after.total - before.total : seconds * 1e9;
    double busy = MAX(after.busy - before.busy, 0);
    if (busy == 0)
        return 0;
    return passed > 0 ? MIN(100 * busy / passed / MAX(after.capacity, 1), 100) : NAN;
}
