#include "call.h"

#include "chaos.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    SLOTS_PER_GPU = 256,
    HANG_CHECK_MICROSECONDS = 20000
};

static pthread_mutex_t driver_lock = PTHREAD_MUTEX_INITIALIZER;
static char handles[256][SLOTS_PER_GPU];
static atomic_bool initialised, in_exclusive_call;

nvmlDevice_t device_handle(int index, int slot)
{
    return (nvmlDevice_t)&handles[index][slot + 1];
}

static void look_up(Call *call, nvmlDevice_t device)
{
    call->scene = scene_acquire();
    uintptr_t place = (uintptr_t)device - (uintptr_t)handles;
    if (!device)
        return;
    if (place >= sizeof handles) /* the real library crashes on a handle that it never gave out */
        abort();
    call->index = (int)(place / SLOTS_PER_GPU);
    call->slot = (int)(place % SLOTS_PER_GPU) - 1;
    call->gpu = scene_item(call->scene, "gpus", (size_t)call->index);
    call->node = call->slot < 0 ? call->gpu : scene_item(call->gpu, "mig", (size_t)call->slot);
}

static json_t *rule_for(const Call *call, const char *table, const char *function)
{
    json_t *rule = scene_rule(call->node, table, function);
    return rule ? rule : scene_rule(call->scene, table, function);
}

static void write_log(const Call *call, const char *function)
{
    const char *path = scene_text_or(call->scene, "log", NULL);
    if (!path || strcmp(scene_text_or(call->scene, "log_only", function), function) != 0)
        return;
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (fd >= 0) {
        dprintf(fd, "%.3f %s %d\n", sim_now(), function, call->gpu ? call->index : -1);
        close(fd);
    }
}

static void pause_call(Call *call, nvmlDevice_t device, double microseconds)
{
    scene_release();
    usleep((useconds_t)microseconds);
    look_up(call, device);
}

static bool is_word(const json_t *rule, const char *word)
{
    return json_is_string(rule) && strcmp(json_string_value(rule), word) == 0;
}

/* The real library crashes, or gives wrong values, when two of these are under way at once. */
static void forbid_overlap(Call *call, const char *function)
{
    call->is_exclusive = strcmp(function, "nvmlDeviceGetFieldValues") == 0 ||
                         strcmp(function, "nvmlGpmSampleGet") == 0 ||
                         strcmp(function, "nvmlGpmMigSampleGet") == 0;
    if (call->is_exclusive && atomic_exchange(&in_exclusive_call, true)) {
        write_log(call, "overlap");
        abort();
    }
}

Call call_begin(const char *function, nvmlDevice_t device)
{
    Call call = {.slot = -1};
    look_up(&call, device);
    write_log(&call, function);
    forbid_overlap(&call, function);
    if (json_is_true(json_object_get(call.scene, "lock"))) {
        scene_release();
        pthread_mutex_lock(&driver_lock);
        call.holds_driver_lock = true;
        look_up(&call, device);
    }

    double milliseconds = json_number_value(rule_for(&call, "latency_ms", function));
    if (milliseconds > 0)
        pause_call(&call, device, milliseconds * 1000);
    while (is_word(rule_for(&call, "faults", function), "hang"))
        pause_call(&call, device, HANG_CHECK_MICROSECONDS);
    if (is_word(rule_for(&call, "faults", function), "crash"))
        abort();

    Fate fate = chaos_decide(json_object_get(call.scene, "chaos"));
    while (fate.hangs && json_object_get(call.scene, "chaos"))
        pause_call(&call, device, HANG_CHECK_MICROSECONDS);

    call.result = fate.error
                      ? fate.error
                      : (nvmlReturn_t)json_integer_value(rule_for(&call, "faults", function));
    if (call.result != NVML_SUCCESS)
        return call;
    if (strncmp(function, "nvmlInit", strlen("nvmlInit")) == 0)
        initialised = true;
    if (!initialised)
        call.result = NVML_ERROR_UNINITIALIZED;
    else if (device && !call.node)
        call.result = call.gpu ? NVML_ERROR_INVALID_ARGUMENT : NVML_ERROR_GPU_IS_LOST;
    return call;
}

void call_end(Call *call)
{
    if (call->is_exclusive)
        in_exclusive_call = false;
    scene_release();
    if (call->holds_driver_lock)
        pthread_mutex_unlock(&driver_lock);
}

nvmlReturn_t give_ullong(unsigned long long *out, double number)
{
    if (isnan(number))
        return NVML_ERROR_NOT_SUPPORTED;
    *out = chaos_spoils_output() ? UINT64_MAX : (unsigned long long)(number + 0.5);
    return NVML_SUCCESS;
}

nvmlReturn_t give_uint(unsigned *out, double number)
{
    unsigned long long wide = *out;
    nvmlReturn_t result = give_ullong(&wide, number);
    *out = (unsigned)wide;
    return result;
}

nvmlReturn_t give_text(char *out, unsigned size, const char *text)
{
    if (!text)
        return NVML_ERROR_NOT_SUPPORTED;
    if (chaos_spoils_output()) {
        memset(out, UINT8_MAX, size);
        return NVML_SUCCESS;
    }
    return (unsigned)snprintf(out, size, "%s", text) < size ? NVML_SUCCESS
                                                            : NVML_ERROR_INSUFFICIENT_SIZE;
}
