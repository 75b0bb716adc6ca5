/* libcupti's activity functions. The scene gives their faults and the version. */
#include "cupti_sim.h"
#include "scene.h"

#include <cupti_version.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_bool enabled[CUPTI_ACTIVITY_KIND_COUNT];
static atomic_bool has_subscriber;
static _Atomic pid_t attached_in;

void sim_forbid(const char *what)
{
    fprintf(stderr, "The simulated CUPTI forbids %s\n", what);
    abort();
}

bool sim_is_enabled(CUpti_ActivityKind kind)
{
    return enabled[kind];
}

static CUptiResult fault_of(const char *function)
{
    if (attached_in && attached_in != getpid())
        sim_forbid("calls from a forked child");
    for (;; usleep(10000)) {
        const json_t *fault = scene_rule(scene_acquire(), "faults", function);
        CUptiResult result = (CUptiResult)json_integer_value(fault);
        const char *word = json_is_string(fault) ? json_string_value(fault) : "";
        bool hangs = strcmp(word, "hang") == 0;
        if (strcmp(word, "crash") == 0)
            raise(SIGKILL);
        scene_release();
        if (!hangs)
            return result;
    }
}

/* As fault_of, for a function that needs the driver. */
static CUptiResult attach(const char *function)
{
    CUptiResult fault = fault_of(function);
    if (fault || attached_in)
        return fault;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    __auto_type observe =
        driver ? (typeof(sim_cuda_observe) *)dlsym(driver, "sim_cuda_observe") : NULL;
    if (!observe)
        return CUPTI_ERROR_NOT_INITIALIZED;
    observe(&records_observer);
    attached_in = getpid();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetVersion(uint32_t *version)
{
    CUptiResult fault = fault_of(__func__);
    *version = (uint32_t)scene_number_or(scene_acquire(), "cupti_version", CUPTI_API_VERSION);
    scene_release();
    return fault;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *userdata)
{
    CUptiResult fault = attach(__func__);
    if (fault)
        return fault;
    if (atomic_exchange(&has_subscriber, true))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    *subscriber = (CUpti_SubscriberHandle)&has_subscriber;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber)
{
    CUptiResult fault = attach(__func__);
    if (fault)
        return fault;
    if (subscriber != (CUpti_SubscriberHandle)&has_subscriber)
        return CUPTI_ERROR_INVALID_PARAMETER;
    has_subscriber = false;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
    if (!funcBufferRequested || !funcBufferCompleted)
        return CUPTI_ERROR_INVALID_PARAMETER;
    CUptiResult fault = attach(__func__);
    bool has_worker = scene_number_or(scene_acquire(), "cupti_worker", 1) != 0;
    scene_release();
    if (!fault)
        buffers_register(funcBufferRequested, funcBufferCompleted, has_worker);
    return fault;
}

static CUptiResult set_kind(const char *function, CUpti_ActivityKind kind, bool is_enabled)
{
    if (kind >= CUPTI_ACTIVITY_KIND_COUNT)
        return CUPTI_ERROR_INVALID_KIND;
    CUptiResult fault = attach(function);
    if (!fault)
        enabled[kind] = is_enabled;
    return fault;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    if (kind == CUPTI_ACTIVITY_KIND_KERNEL)
        sim_forbid("kind 3, which runs kernels one at a time");
    return set_kind(__func__, kind, true);
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    return set_kind(__func__, kind, false);
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    bool is_forced = flag & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED;
    CUptiResult fault = attach(is_forced ? "cuptiActivityFlushAllForced" : __func__);
    if (fault)
        return fault;
    if (!buffers_are_registered())
        return CUPTI_ERROR_INVALID_OPERATION;
    buffers_flush(is_forced);
    return CUPTI_SUCCESS;
}

/* The scene is asked once for each buffer, which keeps the walk fast. */
CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record)
{
    CUptiResult fault = *record ? CUPTI_SUCCESS : fault_of(__func__);
    if (fault)
        return fault;
    uint8_t *next = *record ? (uint8_t *)*record + records_size((*record)->kind) : buffer;
    if (next >= buffer + validBufferSizeBytes)
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = (CUpti_Activity *)next;
    return records_size((*record)->kind) ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_KIND;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId, size_t *dropped)
{
    CUptiResult fault = fault_of(__func__);
    if (!fault)
        *dropped = buffers_take_dropped();
    return fault;
}

CUptiResult cuptiFinalize(void)
{
    sim_forbid("cuptiFinalize, which crashes programs that use graphs");
}
