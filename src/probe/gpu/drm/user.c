#include "probe/gpu/drm/user.h"

static bool has_used_engine(const DrmUser *user)
{
    TABLE_EACH (has_used, user->has_used)
        if (*has_used)
            return true;
    return false;
}

bool drm_user_uses_gpu(const DrmUser *user)
{
    return user->is_on_kfd || has_used_engine(user) ||
           (value_known(user->fdinfo_bytes) ? user->fdinfo_bytes.number >= LEAST_USED_BYTES
                                            : !user->counts_time && !user->has_kfd_open);
}

/* fdinfo may or may not include what KFD has allocated. More than there is, is a driver's slip. */
Value drm_user_memory(const DrmUser *user, const Gpu *record)
{
    double total = value_or_nan(record->memory_total_bytes);
    Value bytes = user->fdinfo_bytes;
    if (user->is_on_kfd &&
        !(value_or_nan(bytes) >= MAX(value_or_nan(user->kfd_bytes), LEAST_USED_BYTES)))
        bytes = user->kfd_bytes;
    return value_or_nan(bytes) > (isnan(total) ? 1e15 : total) ? value_unknown(VALUE_STALE) : bytes;
}

/* KFD's queues bypass the counters. */
static double percent_of(const DrmUser *user, Engine engine)
{
    bool is_counted =
        user->counts_time && !(engine == ENGINE_COMPUTE && (user->is_on_kfd || user->may_use_kfd));
    return is_counted ? user->percents[engine] : NAN;
}

double drm_users_percent(const DrmUser *users, size_t count, Engine first, Engine last)
{
    double highest = 0;
    for (Engine engine = first; engine <= last; engine++) {
        double sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += percent_of(&users[i], engine);
        if (isnan(sum))
            return NAN;
        highest = MAX(highest, sum);
    }
    return MIN(highest, 100);
}

static unsigned kinds_of(const DrmUser *user)
{
    if (!drm_user_uses_gpu(user))
        return 0;
    bool computes = user->is_on_kfd || user->may_use_kfd || user->has_used[ENGINE_COMPUTE];
    return (computes ? CLIENT_COMPUTE : 0) |
           (!computes || user->has_used[ENGINE_GRAPHICS] ? CLIENT_GRAPHICS : 0);
}

static bool awaits_second_reading(const DrmUser *user)
{
    bool awaits = false;
    TABLE_EACH (percent, user->percents)
        awaits |= isnan(*percent);
    return awaits && user->counts_time && !user->is_on_kfd && !user->may_use_kfd;
}

void drm_user_describe(const DrmUser *user, Value partition, bool has_encoder, GpuReading *reading)
{
    unsigned kinds = kinds_of(user);
    Value bytes = kinds ? drm_user_memory(user, &reading->gpu) : value_unknown(VALUE_UNSUPPORTED);
    ARRAY_ADD(reading->clients,
              (GpuClient){user->pid, kinds, bytes, partition, user->is_from_procfs});
    if (!user->is_from_procfs || awaits_second_reading(user))
        return;
    ClientUsage usage = {
        .pid = user->pid,
        .sm = drm_users_percent(user, 1, ENGINE_GRAPHICS, ENGINE_COPY),
        .memory_bus = NAN,
        .encoder = has_encoder ? drm_users_percent(user, 1, ENGINE_ENCODER, ENGINE_ENCODER) : NAN,
        .decoder = drm_users_percent(user, 1, ENGINE_DECODER, ENGINE_DECODER),
    };
    ARRAY_ADD(reading->usage, usage);
}
