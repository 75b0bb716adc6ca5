/* Checks of the library, the kernel module, the device files and the container. */
#include "doctor/diagnosis.h"
#include "probe/gpu/nvml/installation.h"

static void check_failure(Diagnosis *diagnosis, const Error *failure)
{
    /* The detail follows the cure, where there is one. */
    Error rest = *failure;
    if (failure->cure[0]) {
        text_copy(rest.problem, sizeof rest.problem, failure->cure);
        rest.cure[0] = '\0';
        diagnosis_add(diagnosis, "library", VERDICT_PROBLEM, error_text(&rest).text, "%s",
                      failure->problem);
    } else {
        diagnosis_add(diagnosis, "library", VERDICT_PROBLEM, "Reinstall the NVIDIA driver", "%s",
                      error_text(failure).text);
    }
}

static void check_library(Diagnosis *diagnosis, const Host *host)
{
    if (value_int(host->state) != HOST_OK)
        diagnosis_add(diagnosis, "library", VERDICT_PROBLEM,
                      "Look for Xid errors in 'dmesg'. A hung driver usually needs a reboot", "%s",
                      value_text_or(host->error, "the driver is not answering"));
    else if (value_known(host->driver_library))
        diagnosis_add(diagnosis, "library", VERDICT_OK, NULL,
                      "%s works, with driver %s for CUDA up to %s", host->driver_library.text,
                      value_text_or(host->driver_version, "?"),
                      value_text_or(host->cuda_version, "?"));
}

/* Where the driver works, a file that cannot be seen is only hidden, as sandboxes do. */
static void check_module(Diagnosis *diagnosis, const Installation *installation,
                         const Snapshot *snapshot)
{
    const char *loaded = installation->module_version;
    char library[48] = "";
    if (snapshot && value_known(snapshot->host.driver_library))
        installation_library_version(snapshot->host.driver_library.text, library, sizeof library);
    const char *expected =
        library[0] || !snapshot ? library : value_text_or(snapshot->host.driver_version, "");

    if (installation->is_wsl)
        diagnosis_add(diagnosis, "driver", VERDICT_OK, NULL,
                      "this is WSL, where the driver is Windows's own");
    else if (!*loaded && !snapshot)
        diagnosis_add(diagnosis, "driver", VERDICT_PROBLEM,
                      "Install the driver, then 'sudo modprobe nvidia'. Secure Boot refuses an "
                      "unsigned module",
                      "no nvidia kernel module is loaded");
    else if (!*loaded)
        diagnosis_add(
            diagnosis, "driver", VERDICT_OK, NULL,
            "the kernel module's version is not to be seen from here, but it accepts the library");
    else if (*expected && !text_equal(loaded, expected))
        diagnosis_add(diagnosis, "driver", VERDICT_WARNING,
                      "Reboot after an upgrade. In a container, use the host's library, not one "
                      "from the image",
                      "version mismatch: the kernel module is %s and the library is %s", loaded,
                      expected);
    else
        diagnosis_add(diagnosis, "driver", VERDICT_OK, NULL, "the %s kernel module %s is loaded%s",
                      installation->module_is_open ? "open" : "proprietary", loaded,
                      *expected ? ", and matches the library" : "");
}

static void check_devices(Diagnosis *diagnosis, const Installation *installation, bool driver_works)
{
    if (installation->forbidden[0])
        diagnosis_add(
            diagnosis, "devices", VERDICT_PROBLEM,
            "Join the group that 'ls -l /dev/nvidia*' shows, often 'video', and log in again",
            "you may not read and write %s", installation->forbidden);
    else if (!installation->has_control)
        diagnosis_add(diagnosis, "devices", driver_works ? VERDICT_WARNING : VERDICT_PROBLEM,
                      "Start a container with '--gpus all'. On a host, 'nvidia-modprobe -c0 -u' "
                      "creates the files",
                      "there is no /dev/nvidiactl");
    else if (!installation->has_uvm && !installation->is_wsl)
        diagnosis_add(
            diagnosis, "devices", VERDICT_WARNING,
            "Run 'nvidia-modprobe -c0 -u' on the host. A container needs the 'compute' capability",
            "there is no /dev/nvidia-uvm, which CUDA needs");
    else
        diagnosis_add(diagnosis, "devices", VERDICT_OK, NULL,
                      "you may read and write the device files");
}

static void check_container(Diagnosis *diagnosis, const Installation *installation,
                            const Snapshot *snapshot)
{
    int hidden = installation->machine_gpu_count;
    ARRAY_EACH (gpu, snapshot->gpus)
        hidden -= gpu_vendor(gpu) == VENDOR_NVIDIA;
    if (hidden > 0 && snapshot->gpus.count)
        diagnosis_add(
            diagnosis, "container", VERDICT_NOTE,
            "Ask your scheduler or container runtime for more, if you need them",
            "a container or cgroup hides %d of this machine's %d GPUs, and renumbers the rest",
            hidden, installation->machine_gpu_count);

    if (value_known(snapshot->host.pid_notice) && installation->pids.notice)
        diagnosis_add(diagnosis, "container", VERDICT_WARNING, installation->pids.cure, "%s",
                      installation->pids.hidden);
    else if (hidden <= 0)
        diagnosis_add(
            diagnosis, "container", VERDICT_OK, NULL, "%s",
            installation->is_wsl ? "WSL lists no Windows processes, and no memory per process"
            : installation->in_pid_namespace ? "in a container, with the host's processes in view"
                                             : "no container hides GPUs or processes");
}

void diagnose_machine(Diagnosis *diagnosis, const Snapshot *snapshot, const Error *failure)
{
    Installation installation;
    installation_inspect(&installation,
                         snapshot ? value_text_or(snapshot->host.driver_version, "") : "");
    if (snapshot)
        check_library(diagnosis, &snapshot->host);
    else
        check_failure(diagnosis, failure);
    check_module(diagnosis, &installation, snapshot);
    check_devices(diagnosis, &installation, snapshot);
    if (snapshot && snapshot->gpus.count)
        check_container(diagnosis, &installation, snapshot);
}
