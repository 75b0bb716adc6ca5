/* The severities follow the immediate actions in NVIDIA's Xid catalogue: critical where it calls
 * for a reset or a reboot, and a notice where the GPU itself needs nothing. */
#include "model/findings/xids.h"

#include "model/findings/kinds.h"

#define DEBUG_PROGRAM                                                                              \
    SEVERITY_NOTICE,                                                                               \
        .cure = "Restart the program. If it fails again, run it under compute-sanitizer"
#define NOTHING SEVERITY_NOTICE, .cure = "Nothing, unless it keeps coming back"
#define RESET SEVERITY_CRITICAL, .cure = CURE_RESET
#define CHECK_LINKS                                                                                \
    .cure = "Read the Xid's line in 'dmesg', and check 'nvidia-smi nvlink -e'. If jobs fail, "     \
            "reset all linked GPUs or reboot"

static const XidFacts xids[] = {
    {13, DEBUG_PROGRAM, .meaning = "a program's kernel raised an exception"},
    {31, DEBUG_PROGRAM, .meaning = "a program used a bad memory address"},
    {32, DEBUG_PROGRAM, .meaning = "a program's stream of commands was invalid"},
    {43, DEBUG_PROGRAM, .meaning = "a program's work was stopped after its own fault"},

    {45, SEVERITY_NOTICE, "the driver cleaned up work that was cut short",
     "Nothing, if a job was just killed. Otherwise look for an earlier Xid in 'dmesg'"},
    {63, SEVERITY_NOTICE, "a bad part of its memory was marked for replacement",
     "Nothing now. The replacement takes effect at the next reset"},
    {92, NOTHING, .meaning = "it is correcting many memory errors"},
    {121, NOTHING, .meaning = "its link to the CPU corrected an error"},

    {94, SEVERITY_WARNING, "a hardware memory error stopped one job, and left the others intact",
     "Restart that job, and reset the GPU when it is next free"},
    {144, SEVERITY_WARNING, "an NVLink had an error", CHECK_LINKS},
    {149, SEVERITY_WARNING, "an NVLink had an error", CHECK_LINKS},
    {154, SEVERITY_WARNING, "the driver changed its advice on how to recover it",
     "Follow its needs_repair finding, if there is one, or the Xid's line in 'dmesg'"},

    {48, SEVERITY_CRITICAL, "its memory had a double-bit error, which cannot be corrected",
     "Distrust what ran on it. " CURE_RESET},
    {62, RESET, .meaning = "one of its internal controllers halted"},
    {64, SEVERITY_CRITICAL, "a bad part of its memory could not be replaced",
     CURE_RESET ". Have it replaced if that comes back"},
    {74, SEVERITY_CRITICAL, "an NVLink failed", CHECK_LINKS},
    {79, SEVERITY_CRITICAL, "it fell off the bus",
     CURE_REBOOT ". If it happens again, check its power, cooling and slot"},
    {95, RESET, .meaning = "a hardware memory error spread to every job on it"},
    {109, RESET, .meaning = "it timed out while switching between contexts"},
    {119, RESET, .meaning = "its firmware stopped answering"},
    {120, RESET, .meaning = "its firmware failed"},
    {140, RESET, .meaning = "it could not recover from a memory error"},
    {143, RESET, .meaning = "it failed to initialise"},
};

const XidFacts *xid_facts(int code)
{
    static const XidFacts unlisted = {-1, SEVERITY_WARNING};
    TABLE_EACH (xid, xids)
        if (xid->code == code)
            return xid;
    return &unlisted;
}

bool xid_still_counts(const Gpu *gpu, Value code, Value time, double now)
{
    bool awaits_reset = xid_facts(value_int(code))->severity == SEVERITY_CRITICAL &&
                        value_int(gpu->recovery_action) != RECOVERY_NONE;
    return value_known(time) && (awaits_reset || now - time.number < XID_REMEMBERED);
}
