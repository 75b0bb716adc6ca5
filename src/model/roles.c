#include "model/roles.h"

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
                             "gpu-feature-discovery slurmd");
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

bool process_is_server(const Process *process)
{
    /* "serve" also finds tritonserver, llama-server, torchserve and Ray's ServeReplica. */
    static const char *const marks[] = {
        "serve",           "vllm",    "sglang",   "ollama",
        "text-generation", "uvicorn", "gunicorn", "triton_python_backend",
        " --port"};
    TABLE_EACH (mark, marks)
        if (strcasestr(value_text_or(process->command, value_text_or(process->name, "")), *mark))
            return true;
    return false;
}
