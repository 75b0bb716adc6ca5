#include "model/commands/roles.h"

#include <ctype.h>
#include <strings.h>

/* A program that really computes holds more than this, for its CUDA context and its data. */
#define LEAST_COMPUTING_BYTES (256 * MIB)

enum {
    KERNEL_NAME_LENGTH = 15 /* to which the kernel cuts a process's name */
};

/* `names` has blanks between them. */
static bool is_named(const Process *process, const char *names)
{
    Span own = span_of(value_text_or(process->name, ""));
    for (Span name; text_next_token(&names, " ", &name);)
        if (span_equal(own, (Span){name.start, MIN(name.length, KERNEL_NAME_LENGTH)}))
            return true;
    return false;
}

bool process_is_system_service(const Process *process)
{
    return is_named(process, "nvidia-persistenced nv-fabricmanager nv-hostengine nvidia-imex "
                             "nvidia-powerd nvidia-gridd nvidia-topologyd nvidia-vgpu-mgr "
                             "nvidia-cuda-mps-server nvidia-device-plugin dcgm-exporter "
                             "gpu-feature-discovery slurmd rdcd amd-metrics-exporter xpumd");
}

bool process_is_desktop(const Process *process)
{
    if (value_int(process->type) != PROCESS_COMPUTE_AND_GRAPHICS)
        return value_int(process->type) == PROCESS_GRAPHICS;
    return value_or_nan(process->gpu_memory_bytes) < LEAST_COMPUTING_BYTES ||
           is_named(process, "Xorg Xwayland gnome-shell gnome-remote-desktop-daemon kwin_wayland "
                             "kwin_x11 plasmashell cosmic-comp Hyprland sway gamescope chrome "
                             "chromium firefox firefox-bin msedge code steamwebhelper");
}

bool process_is_job(const Process *process)
{
    return process_computes(process) && !process_is_desktop(process) &&
           !process_is_system_service(process);
}

/* Where the first of `parts` that occurs does so, or NULL. They have blanks between them, and case
 * is ignored. */
static const char *find_any(Span text, const char *parts)
{
    for (Span part; text_next_token(&parts, " ", &part);)
        for (size_t at = 0; at + part.length <= text.length; at++)
            if (strncasecmp(text.start + at, part.start, part.length) == 0)
                return text.start + at;
    return NULL;
}

static bool names_a_server(Span argument)
{
    /* These count only at the start of a word, as "featureserver" has "reserve" in it. */
    const char *other = find_any(argument, "forkserver observe preserve reserve conserve");
    if (other && (other == argument.start || !isalpha((unsigned char)other[-1])))
        return false;

    /* "serve" also finds tritonserver, llama-server, torchserve and Ray's ServeReplica. */
    return find_any(argument, "serve vllm sglang ollama text-generation uvicorn gunicorn "
                              "triton_python_backend model_service_worker --port") != NULL;
}

bool process_is_server(const Process *process)
{
    /* Folders do not count: a training may well run from an environment named "vllm". */
    const char *command = value_text_or(process->command, value_text_or(process->name, ""));
    for (Span argument; text_next_token(&command, " ", &argument);)
        if (names_a_server(span_basename(argument)))
            return true;
    return false;
}

bool process_names_pipeline(const Process *process)
{
    const char *command = value_text_or(process->command, "");
    for (Span argument; text_next_token(&command, " =", &argument);) {
        if (!find_any(span_basename(argument),
                      "pipeline pipe_parallel pipe-parallel pp_size pp-size --pp"))
            continue;

        /* A pipeline of one stage is none. */
        const char *rest = command;
        Span value;
        if (!text_next_token(&rest, " =", &value) || *argument.start != '-' || !span_is(value, "1"))
            return true;
    }
    return false;
}
