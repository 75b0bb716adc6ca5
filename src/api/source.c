#include "api/api.h"
#include "api/on_demand.h"
#include "model/select/pick.h"
#include "os/clock.h"
#include "source/files/sum_up.h"

#include <locale.h>

#define LONGEST_TIMEOUT 1e6 /* seconds */

struct warptop_source {
    OnDemand live;
    Buffer devices; /* the latest pick */

    Playback *playback; /* NULL for this machine */
    ARRAY(char *) paths;
    Arena text;
    Buffer warnings;
};

/* The caller may have chosen a locale with a decimal comma, which strtod would then expect. */
static locale_t enter_c_locale(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", NULL));
}

static void leave_c_locale(locale_t callers)
{
    freelocale(uselocale(callers));
}

warptop_code warptop_source_open(warptop_source **source)
{
    *source = calloc(1, sizeof **source);
    return *source ? WARPTOP_OK : api_out_of_memory();
}

static bool parse_time(const char *name, const char *text, double *time, Error *error)
{
    return !text || time_parse(text, clock_unix(), time) ||
           error_set(error, ERROR_USAGE, "%s is a time such as " TIME_EXAMPLES ", not '%s'", name,
                     text);
}

static bool open_files(warptop_source *source, const char *const *paths, size_t count,
                       const char *since, const char *until, Error *error)
{
    for (size_t i = 0; i < count; i++) {
        char *copy = arena_copy(&source->text, paths[i], strlen(paths[i]));
        if (!copy || !ARRAY_ADD(source->paths, copy))
            return error_out_of_memory(error);
    }
    InputRequest request = {source->paths.items, count, {.warnings = &source->warnings}};
    locale_t callers = enter_c_locale();
    if (parse_time("since", since, &request.range.since, error) &&
        parse_time("until", until, &request.range.until, error))
        source->playback = playback_open(request, error);
    leave_c_locale(callers);
    return source->playback;
}

static bool play_next(warptop_source *source, Snapshot *snapshot, Error *error)
{
    locale_t callers = enter_c_locale();
    bool has_next = playback_next(source->playback, snapshot, error);
    leave_c_locale(callers);
    return has_next;
}

warptop_code warptop_source_open_files(const char *const *paths, size_t count,
                                       warptop_source **source)
{
    return warptop_source_open_period(paths, count, NULL, NULL, source);
}

warptop_code warptop_source_open_period(const char *const *paths, size_t count, const char *since,
                                        const char *until, warptop_source **source)
{
    *source = NULL;
    if (!paths || !count)
        return api_fail(WARPTOP_ERROR_USAGE, "name a file to read");
    if (!(*source = calloc(1, sizeof **source)))
        return api_out_of_memory();
    Error error = {0};
    if (!open_files(*source, paths, count, since, until, &error)) {
        warptop_source_close(*source);
        *source = NULL;
    }
    return api_report(&error);
}

static warptop_code read_next(warptop_source *source, double timeout, Snapshot *snapshot)
{
    Error error = {0};
    if (!source->playback && on_demand_read(&source->live, (Demand){0}, timeout, &error))
        SWAP(*snapshot, source->live.watch.snapshot);
    else if (source->playback && !play_next(source, snapshot, &error) && !error.kind)
        return api_fail(WARPTOP_END, "the recordings have no more snapshots");
    return source->live.is_pending ? WARPTOP_PENDING : api_report(&error);
}

warptop_code warptop_source_read(warptop_source *source, double timeout,
                                 warptop_snapshot **snapshot)
{
    *snapshot = NULL;
    if (!source)
        return api_fail(WARPTOP_ERROR_USAGE, "there is no source");
    if (!(timeout >= 0))
        return api_fail(WARPTOP_ERROR_USAGE, "a timeout is a number of seconds, 0 or more");
    warptop_snapshot *next = calloc(1, sizeof *next);
    if (!next)
        return api_out_of_memory();
    warptop_code code = read_next(source, MIN(timeout, LONGEST_TIMEOUT), &next->snapshot);
    if (code)
        warptop_snapshot_free(next);
    else
        *snapshot = next;
    return code;
}

warptop_code warptop_source_summarize(warptop_source *source, warptop_summary **summary)
{
    *summary = NULL;
    if (!source || !source->playback)
        return api_fail(WARPTOP_ERROR_USAGE,
                        "only recordings come to an end; a tracker sums up what is going on");
    warptop_summary *result = calloc(1, sizeof *result);
    if (!result)
        return api_out_of_memory();

    Error error = {0};
    Snapshot snapshot = {0};
    locale_t callers = enter_c_locale();
    files_begin_summary(&result->summary, source->playback, &(Filter){0});
    leave_c_locale(callers);
    while (play_next(source, &snapshot, &error))
        summary_add(&result->summary, &snapshot);
    playback_finish_summary(source->playback, &result->summary);
    snapshot_free(&snapshot);
    if (error.kind)
        warptop_summary_free(result);
    else
        *summary = result;
    return api_report(&error);
}

const char *warptop_source_warnings(const warptop_source *source)
{
    return source ? buffer_text(&source->warnings) : "";
}

static void explain_shortage(const Snapshot *snapshot, PickRequest request, size_t found,
                             Error *error)
{
    Error shortage;
    Buffer reasons = {0};
    pick_explain_shortage(snapshot, request, found, &shortage);
    pick_add_reasons(&reasons, snapshot, request, ". ");
    error_set(error, shortage.kind, "%s%s", error_text(&shortage).text, buffer_text(&reasons));
    buffer_free(&reasons);
}

static warptop_code choose(const Snapshot *snapshot, const GpuList *all, PickRequest request,
                           Buffer *uuids)
{
    Error error = {0};
    Devices devices = {0};
    Visibility visibility = visibility_read(getenv);
    buffer_clear(uuids);
    if (pick_devices(snapshot, request, &devices))
        pick_add_value(uuids, all, &devices, request.count, false, &visibility);
    else
        explain_shortage(snapshot, request, devices.count, &error);
    ARRAY_FREE(devices);
    return error.kind && !pick_is_hopeless(snapshot, request)
               ? api_fail(WARPTOP_ERROR_BUSY, error_text(&error).text)
               : api_report(&error);
}

static Visibility visibility_for(Vendor vendor, const char *among)
{
    return vendor == VENDOR_AMD ? (Visibility){.rocr = among}
           : vendor == VENDOR_INTEL
               ? (Visibility){.ze_mask = among, visibility_read(getenv).ze_hierarchy}
               : (Visibility){.cuda = among};
}

/* A caller that has not chosen a vendor expects a value for CUDA. */
static bool is_pickable(Vendor vendor, Error *error)
{
    const char *chosen = getenv(VENDOR_VARIABLE);
    if (vendor == VENDOR_NVIDIA || (chosen && *chosen))
        return true;
    error_set(error, ERROR_NO_GPU, "this machine has no NVIDIA GPU");
    return error_add_cure(error, "Set " VENDOR_VARIABLE " to pick another vendor's");
}

warptop_code warptop_source_pick(warptop_source *source, size_t count, const char *min_free,
                                 const char *among, const char **devices)
{
    *devices = NULL;
    PickRequest request = {count};
    if (!source || source->playback)
        return api_fail(WARPTOP_ERROR_USAGE, "GPUs are picked from a source of this machine");
    if (!count)
        return api_fail(WARPTOP_ERROR_USAGE, "pick at least one GPU");
    locale_t callers = enter_c_locale();
    bool is_size = !min_free || parse_bytes(min_free, &request.least_free_bytes);
    leave_c_locale(callers);
    if (!is_size)
        return api_fail(WARPTOP_ERROR_USAGE, "min_free is a size, such as 512M or 20G");

    Error error = {0};
    Snapshot *snapshot = &source->live.watch.snapshot;
    if (!on_demand_read(&source->live, PICK_DEMAND, 0, &error))
        return source->live.is_pending ? WARPTOP_PENDING : api_report(&error);
    Vendor vendor = snapshot_main_vendor(snapshot);
    Filter filter = {.visible = visibility_for(vendor, among), .vendors = 1U << vendor};
    if (!is_pickable(vendor, &error) || !filter_check(&filter, snapshot, &error))
        return api_report(&error);

    GpuList all = {0};
    ARRAY_EACH (gpu, snapshot->gpus)
        ARRAY_ADD(all, *gpu);
    filter_apply(&filter, snapshot);
    warptop_code code = choose(snapshot, &all, request, &source->devices);
    ARRAY_FREE(all);
    return code ? code : api_give_text(&source->devices, devices);
}

warptop_code warptop_source_wait_in_steps(warptop_source *source, double seconds)
{
    if (!source || source->playback)
        return api_fail(WARPTOP_ERROR_USAGE, "only a source of this machine waits");
    if (!(seconds > 0))
        return api_fail(WARPTOP_ERROR_USAGE, "a step is a number of seconds above 0");
    on_demand_wait_in_steps(&source->live, seconds);
    return WARPTOP_OK;
}

void warptop_source_close(warptop_source *source)
{
    if (!source)
        return;
    on_demand_close(&source->live);
    if (source->playback)
        playback_close(source->playback);
    ARRAY_FREE(source->paths);
    arena_free(&source->text);
    buffer_free(&source->devices);
    buffer_free(&source->warnings);
    free(source);
}
