/* How the driver is installed, as far as files show it without calling the driver. */
#pragma once

#include "base/common.h"
#include "probe/system/pid_policy.h"

typedef struct {
    bool is_wsl;
    bool in_pid_namespace;
    PidPolicy pids;
    char module_version[48]; /* of the loaded kernel module; empty if there is none to be seen */
    bool module_is_open;
    int machine_gpu_count; /* that the module drives, whether or not they are ours to use */

    bool has_control;    /* /dev/nvidiactl, or WSL's /dev/dxg */
    bool has_uvm;        /* /dev/nvidia-uvm, which CUDA needs and NVML does not */
    char forbidden[256]; /* the device files that we may not read and write */
} Installation;

/* `driver_version` is empty where the driver did not start. */
void installation_inspect(Installation *installation, const char *driver_version);

/* The version in the name of the file that a library's path leads to; empty if it has none. */
void installation_library_version(const char *path, char *version, size_t size);

bool installation_has_module(void);

/* Whether a process of that pid is to be seen. */
bool installation_has_process(int pid);

/* As in a GpuBackend. */
int installation_device_of_path(const char *path);
ContainerPids installation_pids_in_container;
