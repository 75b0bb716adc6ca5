/* A /proc in which every file holds the input. Parsers of lines stop at its first NUL, and those of
 * arguments and environments go on. */
#include "fuzz.h"
#include "model/commands/secrets.h"
#include "model/findings/detector.h"
#include "os/io.h"
#include "probe/system/host.h"
#include "probe/system/pid_policy.h"
#include "probe/system/task_jobs.h"

#include "probe/gpu/backend.h"
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PID = 7
};

/* In the working folder. Gives the file that all its entries lead to. */
static int make_proc(void)
{
    static const char *const folders[] = {
        "proc",     "proc/7",    "proc/net",     "proc/driver",    "proc/driver/nvidia",
        "proc/sys", "proc/self", "proc/self/ns", "proc/sys/kernel"};
    static const char *const files[] = {"stat",
                                        "uptime",
                                        "meminfo",
                                        "loadavg",
                                        "diskstats",
                                        "net/dev",
                                        "driver/nvidia/version",
                                        "sys/kernel/osrelease",
                                        "7/stat",
                                        "7/status",
                                        "7/cmdline",
                                        "7/environ",
                                        "7/cgroup",
                                        "7/schedstat",
                                        "7/io",
                                        "7/wchan"};
    int file = memfd_create("input", 0);
    char target[64];
    text_format(target, sizeof target, "/proc/self/fd/%d", file);
    TABLE_EACH (folder, folders)
        mkdir(*folder, S_IRWXU);
    int root = open("proc", O_RDONLY);
    TABLE_EACH (name, files) {
        unlinkat(root, *name, 0);
        REQUIRE(symlinkat(target, root, *name) == 0);
    }
    unlinkat(root, "self/ns/pid", 0);
    REQUIRE(symlinkat("pid:[4026532999]", root, "self/ns/pid") == 0); /* a container's */
    close(root);
    return file;
}

static void describe_process(Procfs *procfs, const Demand *demand, Snapshot *snapshot)
{
    static Users users;
    Tasks tasks;
    tasks_init(&tasks, procfs, &users);
    tasks_begin_round(&tasks, demand);
    Task *task = tasks_get(&tasks, PID);
    Process *process = task ? ARRAY_PUSH(snapshot->processes) : NULL;
    if (process) {
        ProcessStrings strings = tasks_begin_strings(&tasks, task);
        process_strings_read(&strings);
        tasks_end_strings(&tasks, &strings);
        process_strings_free(&strings);
        task->uid = value_number(0); /* each new one would be looked up, and kept */
        tasks_describe(&tasks, task, snapshot->host.memory_total_bytes, process);
        task_jobs_describe(&tasks, task, process);
        task->activity = calloc(1, sizeof *task->activity);
        REQUIRE(task->activity);
        for (int second = 1; second <= 2; second++) /* as its own child */
            activity_read(task->activity, procfs, &(Family){PID, &task->stat, &(int){PID}, 1},
                          second);
        activity_describe(task->activity, &task->stat, process);
        process->type = value_number(PROCESS_COMPUTE);
        METRIC_EACH (metric, &process_scope) /* as the sampler's protocol cleans them */
            if (metric->unit == UNIT_TEXT && value_known(metric_get(metric, process)))
                metric_set(metric, process,
                           snapshot_text(snapshot, span_of(metric_get(metric, process).text)));
    }
    tasks_begin_round(&tasks, demand);
    tasks_end_round(&tasks);
    ARRAY_FREE(tasks.by_pid);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static int file;
    file = file ? file : make_proc();
    REQUIRE(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == (ssize_t)size);

    const Demand demand = {GROUPS_CHEAP | GROUP_ARGUMENTS, .eager = true};
    Procfs procfs;
    HostProbe host;
    REQUIRE(procfs_open(&procfs, "proc") == 0);
    pid_policy_detect(&procfs, nvml_backend.pids_in_container, "580.65");
    host_probe_init(&host, &procfs);
    host_probe_read(&host, &demand);
    Snapshot snapshot = {.groups = demand.groups, .host = host.record};
    describe_process(&procfs, &demand, &snapshot);
    procfs_close(&procfs);

    Detector detector = {0};
    detector_examine(&detector, &snapshot);
    secrets_mask_snapshot(&snapshot);
    fuzz_show(&snapshot);
    detector_free(&detector);
    snapshot_free(&snapshot);
    return 0;
}
