#include "probe/gpu/drm/clients.h"

#include "os/clock.h"

/* What shows that a process is missing from the list. */
#define UNEXPLAINED_BYTES (4 * MIB)
#define MUCH_UNEXPLAINED_BYTES (256 * MIB)
#define UNEXPLAINED_PERCENT 20

#define AWAKE_PERCENT 1
#define BYSTANDER_SECONDS 4.5

static bool is_own_minor(ClientsGpu gpu, int minor)
{
    const DrmCard *card = &gpu.identity->card;
    return minor == card->minor || minor == card->render_minor ||
           partitions_find_minor(gpu.partitions, minor) >= 0;
}

/* Reading another GPU's fdinfo could wake that one, or hang with it. Where sysfs does not say whose
 * a device file is, fdinfo does. */
static bool may_be_own_minor(ClientsGpu gpu, int minor)
{
    if (is_own_minor(gpu, minor))
        return true;
    ARRAY_EACH (card, *gpu.identity->all_cards)
        if (minor == card->minor || minor == card->render_minor)
            return false;
    return gpu.identity->card.render_minor < 0;
}

static DrmClient *find_client(const DrmClientList *list, double client_id)
{
    ARRAY_EACH (client, *list)
        if (client->info.client_id == client_id)
            return client;
    return NULL;
}

/* A shared client is its user's and not its keeper's, and a parent's and not its children's. */
static bool has_better_claim(const DrmDescriptor *a, const DrmDescriptor *b)
{
    return a->only_keeps != b->only_keeps     ? b->only_keeps
           : a->start_ticks != b->start_ticks ? a->start_ticks < b->start_ticks
                                              : a->pid < b->pid;
}

static void read_descriptor(Clients *clients, ClientsGpu gpu, const DrmDescriptor *descriptor)
{
    char path[32];
    text_format(path, sizeof path, "fdinfo/%d", descriptor->fd);
    const char *text = procfs_read_of(&clients->procfs, descriptor->pid, path);
    if (!text)
        return;
    DrmClient client = {*descriptor, fdinfo_parse(text)};

    /* With no address, the kernel is an old one or the descriptor is by now something else. */
    bool is_ours = client.info.slot[0]
                       ? text_equal(client.info.slot, gpu.identity->card.slot)
                       : is_own_minor(gpu, descriptor_drm_minor(&clients->procfs, descriptor->pid,
                                                                descriptor->fd));
    if (!is_ours)
        return;
    DrmClient *same = find_client(&clients->latest, client.info.client_id);
    if (!same)
        ARRAY_ADD(clients->latest, client);
    else if (has_better_claim(descriptor, &same->owner))
        same->owner = *descriptor;
}

static DrmUser *user_for(Clients *clients, int pid, bool is_from_procfs)
{
    ARRAY_EACH (user, clients->users)
        if (user->pid == pid && user->is_from_procfs == is_from_procfs)
            return user;
    return ARRAY_ADD(clients->users, (DrmUser){pid, is_from_procfs})
               ? &clients->users.items[clients->users.count - 1]
               : NULL;
}

static Value memory_of(const Fdinfo *info, const DrmIdentity *identity)
{
    Value bytes = info->device_bytes;
    if (identity->is_integrated)
        value_accumulate(&bytes, info->system_bytes);
    return bytes;
}

static void add_client(Clients *clients, ClientsGpu gpu, DrmClient *client)
{
    DrmUser *user = user_for(clients, client->owner.pid, true);
    if (!user)
        return;
    Fdinfo *info = &client->info;
    Value bytes = memory_of(info, gpu.identity);
    value_accumulate(&user->fdinfo_bytes, bytes);
    user->has_kfd_open = client->owner.has_kfd;
    int node = partitions_find_minor(gpu.partitions, client->owner.minor);
    if (node >= 0 && value_or_nan(bytes) >= LEAST_USED_BYTES)
        user->nodes |= 1U << node;

    /* amdgpu leaves out the engines that a client has not used. */
    bool is_amdgpu = gpu.identity->card.driver == DRM_AMDGPU;
    user->counts_time |= info->has_engines || (is_amdgpu && info->is_standard);
    const DrmClient *before = find_client(&clients->before, info->client_id);
    for (Engine engine = 0; engine < ENGINE_COUNT; engine++) {
        EngineTime *time = &info->engines[engine];
        user->has_used[engine] |= time->busy > 0;
        if (before) {
            EngineTime earlier = before->info.engines[engine];
            user->percents[engine] += fdinfo_busy_percent(earlier, *time, clients->seconds);
            time->busy = MAX(time->busy, earlier.busy); /* counters may step back for a while */
        } else if (time->busy > 0 || clients->seconds == 0) {
            user->percents[engine] = NAN;
        }
    }
}

/* In a container, a host's pid is known to be one of ours only by the id of its address space. */
static DrmUser *user_of_kfd(Clients *clients, const KfdUse *use)
{
    if (clients->census.kfd_pids_resolve)
        return user_for(clients, use->pid, true);
    ARRAY_EACH (client, clients->latest)
        if (use->pasid > 0 && client->info.pasid == use->pasid)
            return user_for(clients, client->owner.pid, true);
    return user_for(clients, use->pid, false);
}

static void add_kfd_uses(Clients *clients, ClientsGpu gpu)
{
    bool has_stranger = false;
    ARRAY_EACH (use, clients->census.kfd_uses) {
        int node = partitions_find_id(gpu.partitions, use->gpu_id);
        DrmUser *user = node >= 0 ? user_of_kfd(clients, use) : NULL;
        if (!user)
            continue;
        user->nodes = (user->is_on_kfd ? user->nodes : 0) | 1U << node;
        user->is_on_kfd = true;
        value_accumulate(&user->kfd_bytes, use->memory_bytes);
        has_stranger |= !user->is_from_procfs;
    }
    ARRAY_EACH (user, clients->users)
        user->may_use_kfd = user->has_kfd_open && !user->is_on_kfd && has_stranger;
}

static bool is_in_kfd(const Clients *clients, int pid)
{
    ARRAY_EACH (use, clients->census.kfd_uses)
        if (use->pid == pid)
            return true;
    return false;
}

static void gather(Clients *clients, ClientsGpu gpu, bool reads_all)
{
    clients->latest.count = clients->users.count = 0;
    if (reads_all) {
        index_clear(&clients->bystanders);
        clients->all_read_at = clients->read_at;
    }
    ARRAY_EACH (descriptor, clients->census.descriptors)
        if (may_be_own_minor(gpu, descriptor->minor) &&
            !index_has(&clients->bystanders, KEY(descriptor->pid)))
            read_descriptor(clients, gpu, descriptor);
    ARRAY_EACH (client, clients->latest)
        add_client(clients, gpu, client);
    add_kfd_uses(clients, gpu);
    ARRAY_EACH (user, clients->users)
        if (!drm_user_uses_gpu(user) && clients->census.kfd_pids_resolve &&
            is_in_kfd(clients, user->pid))
            index_add(&clients->bystanders, KEY(user->pid), 0);
    ARRAY_KEEP(user, clients->users, drm_user_uses_gpu(user) || user->may_use_kfd);
}

/* NaN where the GPU's own figure is unknown. */
static double memory_beyond_users(const Clients *clients, const Gpu *record)
{
    double rest = value_or_nan(record->memory_used_bytes);
    ARRAY_EACH (user, clients->users) {
        Value bytes = drm_user_memory(user, record);
        rest -= value_known(bytes) ? bytes.number : 0;
    }
    return rest;
}

/* The most of the GPU's work that the listed processes may account for. */
static double explained_percent(const Clients *clients)
{
    double sum = 0;
    ARRAY_EACH (user, clients->users) {
        sum += user->is_on_kfd ? 100 : 0;
        TABLE_EACH (percent, user->percents)
            sum += *percent;
    }
    return sum;
}

static void take_census(Clients *clients)
{
    if (!clients->census.number)
        procfs_open(&clients->procfs, procfs_path());
    census_take(&clients->census);
}

void clients_read(Clients *clients, ClientsGpu gpu)
{
    take_census(clients);
    double now = clock_monotonic();
    bool is_first = clients->read_at == 0;
    clients->seconds = is_first ? 0 : now - clients->read_at;
    clients->read_at = now;
    SWAP(clients->latest, clients->before);
    gather(clients, gpu, is_first || now - clients->all_read_at > BYSTANDER_SECONDS);

    double beyond = memory_beyond_users(clients, gpu.record);
    bool works_unexplained =
        value_or_nan(gpu.record->util_percent) - explained_percent(clients) >= UNEXPLAINED_PERCENT;
    bool lacks_one = works_unexplained || beyond - clients->explained_from >= UNEXPLAINED_BYTES;
    bool has_seen_all = false;
    if (is_first || lacks_one) {
        has_seen_all = census_retake(&clients->census);
        if (!is_first || clients->census.number > 1)
            gather(clients, gpu, true);
        beyond = memory_beyond_users(clients, gpu.record);
    }

    /* The GPU and its processes are not read at one instant, so a fall counts once it has lasted.
     */
    double lasting = MAX(clients->beyond_before, beyond);
    clients->beyond_before = beyond;
    if (is_first || has_seen_all || isnan(clients->explained_from))
        clients->explained_from = MAX(0, beyond);
    else if (lasting < clients->explained_from)
        clients->explained_from = MAX(0, lasting);
    clients->may_lack_one = beyond - clients->explained_from >= MUCH_UNEXPLAINED_BYTES;
}

void clients_drop_ended(Clients *clients)
{
    ARRAY_KEEP(user, clients->users, procfs_read_of(&clients->procfs, user->pid, "stat"));
}

bool clients_are_none(Clients *clients, ClientsGpu gpu)
{
    take_census(clients);
    census_retake(&clients->census);
    ARRAY_EACH (descriptor, clients->census.descriptors)
        if (may_be_own_minor(gpu, descriptor->minor))
            return false;
    return clients_are_all_seen(clients);
}

void clients_forget(Clients *clients)
{
    clients->latest.count = clients->users.count = 0;
    clients->read_at = 0;
}

bool clients_are_all_seen(const Clients *clients)
{
    return !clients->census.misses_some && !clients->census.kfd_has_failed;
}

double clients_percent(const Clients *clients, Engine first, Engine last)
{
    return clients->seconds > 0 && clients_are_all_seen(clients)
               ? drm_users_percent(clients->users.items, clients->users.count, first, last)
               : NAN;
}

bool clients_keep_awake(const Clients *clients)
{
    ARRAY_EACH (user, clients->users) {
        if (user->is_on_kfd)
            return true;
        TABLE_EACH (percent, user->percents)
            if (*percent >= AWAKE_PERCENT)
                return true;
    }
    return false;
}

void clients_describe(const Clients *clients, ClientsGpu gpu, GpuReading *reading)
{
    const Partitions *partitions = gpu.partitions;
    ARRAY_EACH (user, clients->users)
        drm_user_describe(user, partitions_uuid(partitions, user->nodes),
                          drm_card_is_of(&gpu.identity->card, VENDOR_AMD), reading);

    /* A GPU whose node a cgroup hides may have any of KFD's processes. */
    bool is_whole =
        clients_are_all_seen(clients) &&
        !(partitions->topology.hides_some && (!partitions->count || partitions->is_split));
    reading->gpu.processes_state = value_number(is_whole ? LIST_OK : LIST_PARTIAL);
    reading->clients_complete = is_whole && !clients->may_lack_one;
    reading->clients_failed = clients->may_lack_one;
    reading->usage_status = VALUE_KNOWN;
    reading->usage_source = SM_FROM_FDINFO;
}
