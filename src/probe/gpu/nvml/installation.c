#include "probe/gpu/nvml/installation.h"

#include "probe/gpu/backend.h"
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define VERSION_CHARACTERS "0123456789."

static bool is_version(Span word)
{
    return strspn(word.start, VERSION_CHARACTERS) >= word.length &&
           memchr(word.start, '.', word.length);
}

static void inspect_module(Installation *installation, Procfs *procfs)
{
    const char *text = procfs_read(procfs, "driver/nvidia/version");
    installation->module_is_open = text && strstr(text, "Open Kernel Module");
    for (Span word;
         text && !installation->module_version[0] && text_next_token(&text, " \n", &word);)
        if (is_version(word))
            text_copy_span(installation->module_version, sizeof installation->module_version, word);

    DIR *gpus = procfs_list(procfs, "driver/nvidia/gpus");
    if (!gpus)
        return;
    for (const struct dirent *entry; (entry = readdir(gpus));)
        installation->machine_gpu_count += entry->d_name[0] != '.';
    closedir(gpus);
}

static void inspect_device(Installation *installation, const char *name)
{
    int minor;
    bool is_gpu =
        text_starts_with(name, "nvidia") && parse_index(span_of(name + strlen("nvidia")), &minor);
    bool is_control = text_equal(name, "nvidiactl") || text_equal(name, "dxg");
    bool is_uvm = text_equal(name, "nvidia-uvm");
    installation->has_control |= is_control;
    installation->has_uvm |= is_uvm;

    /* Opening one would wake its GPU, and could hang. */
    char path[PATH_MAX];
    text_format(path, sizeof path, "/dev/%s", name);
    size_t used = strlen(installation->forbidden);
    if ((is_gpu || is_control || is_uvm) && access(path, R_OK | W_OK) != 0)
        text_format(installation->forbidden + used, sizeof installation->forbidden - used, "%s%s",
                    used ? ", " : "", path);
}

void installation_inspect(Installation *installation, const char *driver_version)
{
    Procfs procfs;
    procfs_open(&procfs, procfs_path());
    *installation = (Installation){
        .is_wsl = kernel_is_wsl(&procfs),
        .in_pid_namespace = pid_namespace_is_nested(&procfs),
        .pids = pid_policy_detect(&procfs, nvml_backend.pids_in_container, driver_version),
    };
    inspect_module(installation, &procfs);
    procfs_close(&procfs);

    DIR *devices = opendir("/dev");
    if (!devices)
        return;
    for (const struct dirent *entry; (entry = readdir(devices));)
        inspect_device(installation, entry->d_name);
    closedir(devices);
}

void installation_library_version(const char *path, char *version, size_t size)
{
    char real[PATH_MAX];
    const char *ending = realpath(path, real) ? text_after(real, "libnvidia-ml.so.") : NULL;
    text_copy(version, size, ending && is_version(span_of(ending)) ? ending : "");
}

bool installation_has_process(int pid)
{
    Procfs procfs;
    procfs_open(&procfs, procfs_path());
    bool exists = procfs_read_of(&procfs, pid, "stat");
    procfs_close(&procfs);
    return exists;
}

/* Orders driver versions: 535.113.01 gives 535113. */
static int release_number(const char *version)
{
    int major = 0;
    int minor = 0;
    Span part;
    if (text_next_token(&version, ".", &part) && parse_index(part, &major) &&
        text_next_token(&version, ".", &part))
        parse_index(part, &minor);
    return MIN(major, 9999) * 1000 + MIN(minor, 999);
}

bool installation_pids_in_container(Procfs *procfs, const char *driver_version, PidPolicy *policy)
{
    int release = release_number(driver_version);
    const char *module = release >= 535113 ? procfs_read(procfs, "driver/nvidia/version") : NULL;
    if (!module || !strcasestr(module, "Open Kernel Module"))
        return false;
    *policy = (PidPolicy){
        .lists_resolve = true,
        .samples_resolve = release >= 570086,
        .zero_memory_is_junk = release < 565000,
        .needs_own_procfs = procfs_shows_whole_machine(procfs),
        PID_NOTICE("This container is shown only its own GPU processes",
                   "To see the others, share the host's PID namespace (--pid=host, hostPID: true)"),
    };
    return true;
}

bool installation_has_module(void)
{
    Procfs procfs;
    procfs_open(&procfs, procfs_path());
    bool has_module = procfs_read(&procfs, "driver/nvidia/version");
    procfs_close(&procfs);
    return has_module;
}

int installation_device_of_path(const char *path)
{
    if (!text_starts_with(path, "/dev/nvidia"))
        return DEVICE_NONE;
    const char *rest = path + strlen("/dev/nvidia");
    int minor = DEVICE_CONTROL;
    parse_index((Span){rest, strcspn(rest, " \n")}, &minor);
    return minor;
}
