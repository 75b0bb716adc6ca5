#include "probe/gpu/drm/partitions.h"

#include "probe/system/attribute.h"

static void name_partitions(Partitions *partitions, const DrmIdentity *identity, Procfs *device)
{
    char compute[8];
    char memory[8];
    bool has_mode = attribute_text(device, "current_compute_partition", compute, sizeof compute);
    bool has_memory_mode =
        attribute_text(device, "current_memory_partition", memory, sizeof memory);
    text_format(partitions->profile, sizeof partitions->profile, "%s%s%s", compute,
                has_mode && has_memory_mode ? "." : "", memory);

    /* A cgroup may show just one of several. */
    partitions->is_split =
        partitions->count > 1 ||
        (partitions->count && has_mode && text_position("DPX TPX QPX CPX", " ", compute) >= 0);
    for (size_t i = 0; i < partitions->count; i++)
        text_format(partitions->uuids[i], sizeof partitions->uuids[i], "XCP%d-%s",
                    (int)partitions->nodes[i].location % MOST_PARTITIONS,
                    identity->uuid + strlen("GPU-"));
}

void partitions_update(Partitions *partitions, const DrmIdentity *identity, Procfs *device)
{
    if (identity->card.driver != DRM_AMDGPU || !kfd_topology_update(&partitions->topology))
        return;
    partitions->count = 0;
    ARRAY_EACH (node, partitions->topology.nodes)
        if (partitions->count < MOST_PARTITIONS &&
            kfd_node_is_on(node, &identity->card, identity->all_cards))
            partitions->nodes[partitions->count++] = *node;
    name_partitions(partitions, identity, device);
}

int partitions_find_id(const Partitions *partitions, double gpu_id)
{
    for (size_t i = 0; i < partitions->count; i++)
        if (partitions->nodes[i].gpu_id == gpu_id)
            return (int)i;
    return -1;
}

int partitions_find_minor(const Partitions *partitions, int minor)
{
    for (size_t i = 0; i < partitions->count; i++)
        if (partitions->nodes[i].render_minor == minor)
            return (int)i;
    return -1;
}

Value partitions_uuid(const Partitions *partitions, unsigned nodes)
{
    return value_text(partitions->is_split && __builtin_popcount(nodes) == 1
                          ? partitions->uuids[__builtin_ctz(nodes)]
                          : NULL);
}

void partitions_describe_gpu(const Partitions *partitions, Gpu *record)
{
    record->mig_enabled = value_number(partitions->is_split);
    record->rocm_index =
        partitions->count
            ? value_number(partitions->nodes[0].rocm_index)
            : value_unknown(partitions->topology.hides_some ? VALUE_DENIED : VALUE_UNSUPPORTED);
}

/* The driver keeps no total for a partition, so this is what its processes have allocated. */
static Value memory_in_use(const KfdNode *node, const KfdUses *uses)
{
    if (isnan(node->gpu_id))
        return value_unknown(VALUE_UNSUPPORTED);
    double bytes = 0;
    ARRAY_EACH (use, *uses)
        bytes += use->gpu_id == node->gpu_id ? value_or_nan(use->memory_bytes) : 0;
    return value_unless_nan(bytes, VALUE_STALE);
}

void partitions_describe(const Partitions *partitions, const KfdUses *uses, GpuReading *reading)
{
    for (size_t i = 0; partitions->is_split && i < partitions->count; i++) {
        const KfdNode *node = &partitions->nodes[i];
        Value number = value_number((int)node->location % MOST_PARTITIONS);
        MigInstance record = {
            .index = number,
            .uuid = value_text(partitions->uuids[i]),
            .profile = value_text_if_any(partitions->profile, VALUE_UNSUPPORTED),
            .gpu_instance = number,
            .processes_state = reading->gpu.processes_state,
            .memory_used_bytes = memory_in_use(node, uses),
            .rocm_index = value_number(node->rocm_index),
        };
        if (node->memory_bytes > 0)
            record.memory_total_bytes = value_number(node->memory_bytes);
        if (node->memory_bytes > 0 && value_known(record.memory_used_bytes))
            record.memory_free_bytes =
                value_number(MAX(node->memory_bytes - record.memory_used_bytes.number, 0));
        record_fill(&mig_scope, &record, VALUE_UNSUPPORTED);
        ARRAY_ADD(reading->partitions, record);
    }
}
