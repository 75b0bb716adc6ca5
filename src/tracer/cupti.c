#include "tracer/cupti.h"

#include "tracer/cupti_search.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

/* Without any of them, its time would pass for idleness. */
static const uint32_t work_kinds[] = {ACTIVITY_COPY, ACTIVITY_PEER_COPY, ACTIVITY_MEMSET,
                                      ACTIVITY_KERNEL};

static bool fail(Fault *fault, TraceFault kind, int code, const char *detail)
{
    *fault = (Fault){kind, code};
    snprintf(fault->detail, sizeof fault->detail, "%s", detail);
    return false;
}

static bool succeeded(int result, const char *function, Fault *fault)
{
    if (result == ACTIVITY_HAS_SUBSCRIBER)
        return fail(fault, TRACE_OTHER_PROFILER, 0, "");
    return result == ACTIVITY_OK || fail(fault, TRACE_CUPTI_FAILED, result, function);
}

static bool bind_function(void *library, const char *symbol, void *function, Fault *fault)
{
    void *address = dlsym(library, symbol);
    memcpy(function, &address, sizeof address);
    const char *complaint = dlerror();
    return address || fail(fault, TRACE_NO_CUPTI, 0, complaint ? complaint : symbol);
}

static bool is_known(uint32_t version)
{
    return (version >= ACTIVITY_VERSION_11_8 && version <= ACTIVITY_VERSION_LAST_COUNTED) ||
           (version >= ACTIVITY_VERSION_13 && version < ACTIVITY_VERSION_14);
}

bool cupti_load(Cupti *cupti, Fault *fault)
{
    char complaint[sizeof fault->detail] = "";
    void *library = cupti_search(complaint, sizeof complaint);
    if (!library)
        return fail(fault, TRACE_NO_CUPTI, 0, complaint);
    struct link_map *object;
    if (dlinfo(library, RTLD_DI_LINKMAP, &object) == 0)
        snprintf(cupti->path, sizeof cupti->path, "%s", object->l_name);

    /* The version comes first, as it may be why another function is missing. */
    if (!bind_function(library, "cuptiGetVersion", &cupti->get_version, fault) ||
        !succeeded(cupti->get_version(&cupti->version), "cuptiGetVersion", fault))
        return false;
    if (!is_known(cupti->version))
        return fail(fault, TRACE_UNKNOWN_VERSION, (int)cupti->version, cupti->path);
#define BIND(name, symbol, parameters) bind_function(library, #symbol, &cupti->name, fault) &&
    return ACTIVITY_FUNCTIONS(BIND) true;
#undef BIND
}

static void ignore_call(void *data, uint32_t domain, uint32_t id, const void *details)
{
    (void)data, (void)domain, (void)id, (void)details;
}

bool cupti_start(const Cupti *cupti, ActivityBufferRequested *requested,
                 ActivityBufferCompleted *completed, Fault *fault)
{
    /* Subscribing only claims CUPTI. None of the callbacks of CUDA's calls is enabled. */
    void *subscriber;
    if (!succeeded(cupti->subscribe(&subscriber, ignore_call, NULL), "cuptiSubscribe", fault))
        return false;
    bool is_on = succeeded(cupti->register_callbacks(requested, completed),
                           "cuptiActivityRegisterCallbacks", fault);
    size_t enabled = 0;
    while (is_on && enabled < COUNT_OF(work_kinds)) {
        is_on = succeeded(cupti->enable(work_kinds[enabled]), "cuptiActivityEnable", fault);
        enabled += is_on;
    }
    if (is_on) {
        cupti->enable(ACTIVITY_DEVICE); /* which only names the GPUs */
        return true;
    }
    while (enabled > 0)
        cupti->disable(work_kinds[--enabled]);
    cupti->unsubscribe(subscriber);
    return false;
}

void cupti_stop(const Cupti *cupti)
{
    /* Before Update 1, CUDA 13.0 can deadlock in disabling kernels. Their records go on, unused. */
    TABLE_EACH (kind, work_kinds)
        if (*kind != ACTIVITY_KERNEL || cupti->version != ACTIVITY_VERSION_13)
            cupti->disable(*kind);
}
