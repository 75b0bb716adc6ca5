#include "model/schema/unit.h"

#include "model/schema/records.h"

static const char *const host_states[] = {
    [HOST_OK] = "ok",
    [HOST_STALE] = "stale",
    [HOST_DOWN] = "down",
};

static const char *const gpu_states[] = {
    [GPU_OK] = "ok",         [GPU_STALE] = "stale",   [GPU_LOST] = "lost",
    [GPU_DENIED] = "denied", [GPU_ASLEEP] = "asleep",
};

static const char *const list_states[] = {
    [LIST_OK] = "ok",
    [LIST_UNAVAILABLE] = "unavailable",
    [LIST_PARTIAL] = "partial",
};

static const char *const process_types[] = {
    [PROCESS_COMPUTE] = "C", [PROCESS_GRAPHICS] = "G", [PROCESS_COMPUTE_AND_GRAPHICS] = "C+G",
    [PROCESS_MPS] = "M",     [PROCESS_HOLDER] = "H",
};

static const char *const process_states[] = {
    [STATE_RUNNING] = "running", [STATE_SLEEPING] = "sleeping", [STATE_BLOCKED] = "blocked",
    [STATE_STOPPED] = "stopped", [STATE_ZOMBIE] = "zombie",
};

static const char *const waits[] = {
    [WAIT_OTHER] = "other",       [WAIT_LOCK] = "lock",     [WAIT_PIPE] = "pipe",
    [WAIT_POLL] = "poll",         [WAIT_SOCKET] = "socket", [WAIT_CONNECTION] = "connection",
    [WAIT_TIMER] = "timer",       [WAIT_CHILD] = "child",   [WAIT_STORAGE] = "storage",
    [WAIT_TERMINAL] = "terminal",
};

static const char *const activities[] = {
    [ACTIVITY_OTHER] = "other",           [ACTIVITY_COLLECTIVE] = "collective",
    [ACTIVITY_MESSAGE] = "message",       [ACTIVITY_GPU_WAIT] = "gpu_wait",
    [ACTIVITY_LOADING] = "loading",       [ACTIVITY_QUEUE] = "queue",
    [ACTIVITY_CHECKPOINT] = "checkpoint", [ACTIVITY_VALIDATION] = "validation",
    [ACTIVITY_COMPILING] = "compiling",   [ACTIVITY_STARTING] = "starting",
    [ACTIVITY_PREPARING] = "preparing",   [ACTIVITY_AWAITING_WORK] = "awaiting_work",
    [ACTIVITY_DEBUGGER] = "debugger",
};

static const char *const sm_sources[] = {
    [SM_FROM_DRIVER] = "driver",
    [SM_FROM_DEVICE] = "device",
    [SM_FROM_FDINFO] = "fdinfo",
};

static const char *const util_sources[] = {
    [UTIL_FROM_DRIVER] = "driver",
    [UTIL_FROM_FDINFO] = "fdinfo",
    [UTIL_FROM_TIME_AWAKE] = "time_awake",
};

static const char *const vendors[] = {
    [VENDOR_NVIDIA] = "nvidia",
    [VENDOR_AMD] = "amd",
    [VENDOR_INTEL] = "intel",
};

static const char *const compute_modes[] = {
    [COMPUTE_DEFAULT] = "default",
    [COMPUTE_EXCLUSIVE_THREAD] = "exclusive_thread",
    [COMPUTE_PROHIBITED] = "prohibited",
    [COMPUTE_EXCLUSIVE_PROCESS] = "exclusive_process",
};

static const char *const recovery_actions[] = {
    [RECOVERY_NONE] = "none",
    [RECOVERY_RESET] = "reset",
    [RECOVERY_REBOOT] = "reboot",
    [RECOVERY_DRAIN_PEER_TRAFFIC] = "drain_p2p",
    [RECOVERY_DRAIN_AND_RESET] = "drain_and_reset",
    [RECOVERY_IMEX_DOMAIN] = "recover_imex_domain",
    [RECOVERY_BUS_RESET] = "bus_reset",
    [RECOVERY_SYSTEM_REBOOT] = "system_reboot",
    [RECOVERY_OTHER] = "other",
};

static const char *const reported_faults[] = {
    [FAULT_NONE] = "none",
    [FAULT_CORRUPT_INFOROM] = "corrupt_inforom",
    [FAULT_POWER_CABLES] = "power_cables",
    [FAULT_RESET_REQUIRED] = "reset_required",
};

static const char *const gpu_healths[] = {
    [HEALTH_OK] = "ok",
    [HEALTH_DEGRADED] = "degraded",
    [HEALTH_FAULTY] = "faulty",
};

static const char *const severities[] = {
    [SEVERITY_CRITICAL] = "critical",
    [SEVERITY_WARNING] = "warning",
    [SEVERITY_NOTICE] = "notice",
};

#define KIND(id, name, ...) name,
static const char *const finding_kinds[] = {
#include "model/schema/kinds.def"
};
#undef KIND

static const char *const throttle_bits[] = {
    "idle",       "application_clocks", "power_cap",     "hw_slowdown", "sync_boost",  "sw_thermal",
    "hw_thermal", "power_brake",        "display_clock", "board_limit", "reliability",
};

#define CHOICE(table) {TYPE_CHOICE, 0, "choice", table, COUNT_OF(table)}

static const Unit units[] = {
    [UNIT_TEXT] = {TYPE_TEXT, .name = "text"},
    [UNIT_BOOLEAN] = {TYPE_BOOLEAN, .name = "boolean"},
    [UNIT_ID] = {TYPE_NUMBER, .name = "integer"},
    [UNIT_COUNT] = {TYPE_NUMBER, .name = "count"},
    [UNIT_NUMBER] = {TYPE_NUMBER, .decimals = 2, .name = "number"},
    [UNIT_PERCENT] = {TYPE_NUMBER, .decimals = 2, .name = "%"},
    [UNIT_BYTES] = {TYPE_NUMBER, .name = "bytes"},
    [UNIT_BYTE_RATE] = {TYPE_NUMBER, .name = "bytes/s"},
    [UNIT_CELSIUS] = {TYPE_NUMBER, .name = "Celsius"},
    [UNIT_WATTS] = {TYPE_NUMBER, .decimals = 3, .name = "watts"},
    [UNIT_JOULES] = {TYPE_NUMBER, .decimals = 3, .name = "joules"},
    [UNIT_MHZ] = {TYPE_NUMBER, .name = "MHz"},
    [UNIT_HOURS] = {TYPE_NUMBER, .decimals = 6, .name = "hours"},
    [UNIT_SECONDS] = {TYPE_NUMBER, .decimals = 2, .name = "seconds"},
    [UNIT_TIME] = {TYPE_TIME, .name = "time"},
    [UNIT_HOST_STATE] = CHOICE(host_states),
    [UNIT_GPU_STATE] = CHOICE(gpu_states),
    [UNIT_LIST_STATE] = CHOICE(list_states),
    [UNIT_PROCESS_TYPE] = CHOICE(process_types),
    [UNIT_PROCESS_STATE] = CHOICE(process_states),
    [UNIT_WAIT] = CHOICE(waits),
    [UNIT_ACTIVITY] = CHOICE(activities),
    [UNIT_SM_SOURCE] = CHOICE(sm_sources),
    [UNIT_UTIL_SOURCE] = CHOICE(util_sources),
    [UNIT_VENDOR] = CHOICE(vendors),
    [UNIT_COMPUTE_MODE] = CHOICE(compute_modes),
    [UNIT_RECOVERY_ACTION] = CHOICE(recovery_actions),
    [UNIT_REPORTED_FAULT] = CHOICE(reported_faults),
    [UNIT_GPU_HEALTH] = CHOICE(gpu_healths),
    [UNIT_SEVERITY] = CHOICE(severities),
    [UNIT_FINDING_KIND] = CHOICE(finding_kinds),
    [UNIT_THROTTLE] = {TYPE_FLAGS, 0, "list", throttle_bits, COUNT_OF(throttle_bits)},
    [UNIT_SAMPLE_STATS] = {TYPE_STATS, .name = "text"},
};

const Unit *unit_get(UnitId id)
{
    return &units[id];
}

const char *unit_choice_name(UnitId id, int choice)
{
    return choice >= 0 && (size_t)choice < units[id].name_count ? units[id].names[choice] : "?";
}

size_t unit_position_of(const Unit *unit, Span name)
{
    return span_position(name, unit->names, unit->name_count);
}

const char *unit_next_flag(UnitId id, uint64_t *flags)
{
    if (!*flags)
        return NULL;
    size_t bit = (size_t)__builtin_ctzll(*flags);
    if (bit >= units[id].name_count) { /* from a driver that is newer than this table */
        *flags = 0;
        return "other";
    }
    *flags &= *flags - 1;
    return units[id].names[bit];
}

void unit_add_flag_names(Buffer *out, UnitId id, uint64_t flags, const char *separator)
{
    for (const char *name; (name = unit_next_flag(id, &flags));) {
        buffer_add_text(out, name);
        buffer_add_text(out, flags ? separator : "");
    }
}

const char *value_unknown_reason(Value value)
{
    static const char *const reasons[VALUE_STATUS_COUNT] = {
        [VALUE_UNSUPPORTED] = "unsupported",
        [VALUE_DENIED] = "denied",
        [VALUE_STALE] = "stale",
    };
    return reasons[value.status];
}
