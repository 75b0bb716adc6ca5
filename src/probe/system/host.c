#include "probe/system/host.h"

#include "os/clock.h"

#include "os/names.h"
#include <ctype.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define TRAFFIC_PERIOD 1.9 /* seconds; these files grow with every disk and container */
#define SECTOR_BYTES 512.0

static Value measured(double number)
{
    return value_unless_nan(number, VALUE_UNSUPPORTED);
}

static const char *next_line(const char *line)
{
    const char *end = strchr(line, '\n');
    return end && end[1] ? end + 1 : NULL;
}

static bool starts_with_any(Span name, const char *const *prefixes)
{
    while (*prefixes && !span_starts_with(name, *prefixes))
        prefixes++;
    return *prefixes;
}

static void read_memory(HostProbe *probe)
{
    const char *text = procfs_reread(probe->procfs, "meminfo", &probe->meminfo_fd);
    double total = procfs_labelled_number(text, "MemTotal:") * KIB;
    double swap = procfs_labelled_number(text, "SwapTotal:") * KIB;
    Host *host = &probe->record;
    host->memory_total_bytes = measured(total);
    host->memory_used_bytes = measured(total - procfs_labelled_number(text, "MemAvailable:") * KIB);
    host->swap_total_bytes = measured(swap);
    host->swap_used_bytes = measured(swap - procfs_labelled_number(text, "SwapFree:") * KIB);
}

static void read_cpu(HostProbe *probe, double now)
{
    enum {
        USER,
        NICE,
        SYSTEM,
        IDLE,
        IOWAIT,
        IRQ,
        SOFTIRQ,
        STEAL,
        FIELDS
    }; /* guests are in USER */
    Host *host = &probe->record;
    const char *text = procfs_reread(probe->procfs, "stat", &probe->stat_fd);
    double ticks[FIELDS] = {0};
    if (!text || !text_starts_with(text, "cpu ") ||
        procfs_scan_numbers(text + strlen("cpu "), ticks, FIELDS) <= IDLE) {
        host->cpu_percent = host->cpu_count = value_unknown(VALUE_UNSUPPORTED);
        return;
    }

    double busy = ticks[USER] + ticks[NICE] + ticks[SYSTEM] + ticks[IRQ] + ticks[SOFTIRQ];
    double all = busy + ticks[IDLE] + ticks[IOWAIT] + ticks[STEAL];
    Value busy_rate = rate_update(&probe->busy_ticks, value_number(busy), now);
    Value all_rate = rate_update(&probe->all_ticks, value_number(all), now);
    double percent = 100 * value_or_nan(busy_rate) / value_or_nan(all_rate);
    host->cpu_percent =
        isnan(percent) ? value_unknown(VALUE_STALE) : value_number(MIN(percent, 100));

    int count = 0;
    for (const char *line = next_line(text); line && text_starts_with(line, "cpu");
         line = next_line(line))
        count++;
    host->cpu_count = count ? value_number(count) : value_unknown(VALUE_UNSUPPORTED);
}

static void read_load(HostProbe *probe)
{
    const char *text = procfs_reread(probe->procfs, "loadavg", &probe->loadavg_fd);
    Host *host = &probe->record;
    Value *loads[] = {&host->load_1m, &host->load_5m, &host->load_15m};
    TABLE_EACH (load, loads) {
        char *end = NULL;
        double number = text ? strtod(text, &end) : NAN;
        **load = measured(end == text || !isfinite(number) ? NAN : number);
        text = end;
    }
}

/* "sda1" after "sda" and "nvme0n1p2" after "nvme0n1", but not "sdaa" or "nvme0n10". */
static bool is_partition_of(Span name, Span disk)
{
    if (!disk.length || name.length <= disk.length ||
        memcmp(name.start, disk.start, disk.length) != 0)
        return false;
    char next = name.start[disk.length];
    return isdigit((unsigned char)disk.start[disk.length - 1]) ? next == 'p'
                                                               : isdigit((unsigned char)next);
}

static void read_disks(HostProbe *probe, double now)
{
    static const char *const stacked[] = {"loop", "ram", "zram", "dm-", "md", "bcache", NULL};
    enum {
        SECTORS_READ = 2,
        SECTORS_WRITTEN = 6,
        FIELDS
    };
    const char *text = procfs_reread(probe->procfs, "diskstats", &probe->diskstats_fd);
    double read = text ? 0 : NAN;
    double written = read;
    Span disk = {0};
    for (const char *line = text; line; line = next_line(line)) {
        const char *cursor = line + strspn(line, " 0123456789");
        Span name;
        double fields[FIELDS];
        if (!text_next_token(&cursor, " \n", &name) || starts_with_any(name, stacked) ||
            is_partition_of(name, disk) || procfs_scan_numbers(cursor, fields, FIELDS) < FIELDS)
            continue;
        disk = name;
        read += fields[SECTORS_READ] * SECTOR_BYTES;
        written += fields[SECTORS_WRITTEN] * SECTOR_BYTES;
    }
    probe->record.disk_read_bytes_per_second = rate_update(&probe->disk_read, measured(read), now);
    probe->record.disk_write_bytes_per_second =
        rate_update(&probe->disk_write, measured(written), now);
}

/* Traffic on these also crosses a physical interface, or never leaves the machine. */
static bool repeats_other_traffic(Span name)
{
    static const char *const virtual[] = {"lo",  "veth",    "docker", "br",   "virbr",
                                          "cni", "flannel", "cali",   "bond", "team",
                                          "tun", "tap",     "wg",     NULL};
    return starts_with_any(name, virtual) || memchr(name.start, '.', name.length);
}

static void read_network(HostProbe *probe, double now)
{
    enum {
        RECEIVED = 0,
        SENT = 8,
        FIELDS
    };
    const char *text = procfs_reread(probe->procfs, "net/dev", &probe->network_fd);
    double received = text ? 0 : NAN;
    double sent = received;
    for (const char *line = text; line; line = next_line(line)) {
        const char *cursor = line;
        Span name;
        double fields[FIELDS];
        if (!text_next_token(&cursor, " :\n", &name) || *cursor != ':' ||
            repeats_other_traffic(name) || procfs_scan_numbers(cursor + 1, fields, FIELDS) < FIELDS)
            continue;
        received += fields[RECEIVED];
        sent += fields[SENT];
    }
    Host *host = &probe->record;
    host->network_rx_bytes_per_second = rate_update(&probe->network_rx, measured(received), now);
    host->network_tx_bytes_per_second = rate_update(&probe->network_tx, measured(sent), now);
}

/* Only the root: asking about a network file system can hang. */
static void read_space(Host *host)
{
    struct statvfs space = {0};
    double block = statvfs("/", &space) == 0 ? (double)space.f_frsize : NAN;
    host->disk_total_bytes = measured(block * (double)space.f_blocks);
    host->disk_used_bytes = measured(block * (double)(space.f_blocks - space.f_bfree));
    host->disk_free_bytes = measured(block * (double)space.f_bavail);
}

void host_probe_init(HostProbe *probe, Procfs *procfs)
{
    *probe = (HostProbe){
        .procfs = procfs,
        .stat_fd = -1,
        .meminfo_fd = -1,
        .loadavg_fd = -1,
        .diskstats_fd = -1,
        .network_fd = -1,
    };
    text_copy(probe->name, sizeof probe->name, names_own_host().text);
    probe->record.name = value_text(probe->name);
}

void host_probe_read(HostProbe *probe, const Demand *demand)
{
    read_memory(probe);
    if (!(demand->groups & GROUP_HOST))
        return;

    double now = clock_monotonic();
    read_cpu(probe, now);
    bool awaiting_rate = probe->record.network_rx_bytes_per_second.status == VALUE_STALE;
    double age = now - probe->traffic_read_at;
    if (awaiting_rate || demand_is_due(demand, age) ||
        (!demand->sparing && age >= TRAFFIC_PERIOD)) {
        probe->traffic_read_at = now;
        read_load(probe);
        read_disks(probe, now);
        read_network(probe, now);
        read_space(&probe->record);
    }
}
