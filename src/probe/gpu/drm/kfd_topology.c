#include "probe/gpu/drm/kfd_topology.h"

#include "probe/system/attribute.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>

int kfd_open(Procfs *kfd)
{
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/class/kfd/kfd", sysfs_path());
    return procfs_open(kfd, path);
}

bool kfd_node_parse(const char *properties, KfdNode *node)
{
    double domain = procfs_labelled_number(properties, "domain ");
    node->domain = isnan(domain) ? 0 : domain;
    node->location = procfs_labelled_number(properties, "location_id ");
    node->render_minor = procfs_labelled_number(properties, "drm_render_minor ");
    return procfs_labelled_number(properties, "simd_count ") > 0 && node->location >= 0;
}

static const char *read_of(Procfs *kfd, int node, const char *file)
{
    char path[80];
    text_format(path, sizeof path, "topology/nodes/%d/%s", node, file);
    return procfs_read(kfd, path);
}

static int by_number(const void *a, const void *b)
{
    return COMPARE(((const KfdNode *)a)->number, ((const KfdNode *)b)->number);
}

/* Returns how many a device cgroup denies. */
static size_t read_nodes(Procfs *kfd, KfdNodes *nodes)
{
    nodes->count = 0;
    size_t denied = 0;
    DIR *listing = procfs_list(kfd, "topology/nodes");
    for (KfdNode node = {0}; listing && procfs_next_number(listing, &node.number);) {
        const char *properties = read_of(kfd, node.number, "properties");
        denied += !properties && (errno == EPERM || errno == EACCES);
        if (!kfd_node_parse(properties, &node))
            continue;
        node.gpu_id = procfs_labelled_number(read_of(kfd, node.number, "gpu_id"), "");
        node.memory_bytes = procfs_labelled_number(
            read_of(kfd, node.number, "mem_banks/0/properties"), "size_in_bytes ");
        ARRAY_ADD(*nodes, node);
    }
    if (listing)
        closedir(listing);
    ARRAY_SORT(*nodes, by_number);
    ARRAY_EACH (node, *nodes)
        node->rocm_index = (int)(node - nodes->items);
    return denied;
}

bool kfd_topology_update(KfdTopology *topology)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static KfdTopology latest;
    static Procfs kfd;
    static double generation;

    pthread_mutex_lock(&lock);
    if (!latest.revision)
        kfd_open(&kfd);
    double current = procfs_labelled_number(procfs_read(&kfd, "topology/generation_id"), "");
    if (!latest.revision || (!isnan(current) && current != generation)) {
        generation = current;
        latest.hides_some = read_nodes(&kfd, &latest.nodes) > 0;
        latest.revision++;
    }
    bool has_changed = topology->revision != latest.revision;
    if (has_changed) {
        *topology = (KfdTopology){topology->nodes, latest.hides_some, latest.revision};
        topology->nodes.count = 0;
        ARRAY_EACH (node, latest.nodes)
            ARRAY_ADD(topology->nodes, *node);
    }
    pthread_mutex_unlock(&lock);
    return has_changed;
}

/* How far a node's location is past a card's: 0 for its own, and 1 to 7 for a later partition's. */
static double distance(const KfdNode *node, const DrmCard *card)
{
    const PciAddress *at = &card->address;
    return card->driver == DRM_AMDGPU && card->slot[0] && node->domain == at->domain
               ? node->location - (at->bus << 8 | at->device << 3 | at->function)
               : NAN;
}

bool kfd_node_is_on(const KfdNode *node, const DrmCard *card, const DrmCards *cards)
{
    double past = distance(node, card);
    if (past == 0 || !(past > 0 && past < 8) || card->address.function)
        return past == 0;
    ARRAY_EACH (other, *cards) /* such as a virtual function */
        if (distance(node, other) == 0)
            return false;
    return true;
}
