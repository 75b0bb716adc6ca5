#include "probe/gpu/nvml/board.h"

static NvResult store_text(NvGpu *gpu, const Reading *reading, NvResult result, const char *text)
{
    metric_set(reading_metric(reading), &gpu->record,
               result == NV_OK ? value_text_if_any(text, VALUE_UNSUPPORTED) : nv_failure(result));
    return result;
}

/* Another thread may be showing a known text, so it is never written again. */
static bool is_in_use(const NvGpu *gpu, const Reading *reading)
{
    return value_known(metric_get(reading_metric(reading), &gpu->record));
}

static NvResult fixed_text(NvGpu *gpu, const Reading *reading, char text[NV_TEXT_SIZE])
{
    if (is_in_use(gpu, reading))
        return NV_OK;
    NvResult result =
        NV_CALL(FUNCTION_OF(NvGetText, gpu, reading), gpu->handle, text, NV_TEXT_SIZE - 1);
    return store_text(gpu, reading, nv_checked_word(result, text), text);
}

NvResult read_serial(NvGpu *gpu, const Reading *reading)
{
    return fixed_text(gpu, reading, gpu->serial);
}

NvResult read_vbios_version(NvGpu *gpu, const Reading *reading)
{
    return fixed_text(gpu, reading, gpu->vbios_version);
}

NvResult read_part_number(NvGpu *gpu, const Reading *reading)
{
    return fixed_text(gpu, reading, gpu->part_number);
}

NvResult read_gsp_version(NvGpu *gpu, const Reading *reading)
{
    if (is_in_use(gpu, reading))
        return NV_OK;
    NvResult result = NV_CALL(gpu->api->gsp_version, gpu->handle, gpu->gsp_version);
    return store_text(gpu, reading, nv_checked_word(result, gpu->gsp_version), gpu->gsp_version);
}

/* A number that is newer than the table has no word. */
#define WORD_FOR(number, words) ((number) < COUNT_OF(words) ? (words)[number] : NULL)

NvResult read_brand(NvGpu *gpu, const Reading *reading)
{
    static const char *const brands[] = {
        [1] = "Quadro",
        [2] = "Tesla",
        [3] = "NVS",
        [4] = "Grid",
        [5] = "GeForce",
        [6] = "Titan",
        [7] = "NVIDIA Virtual Applications",
        [8] = "NVIDIA Virtual PC",
        [9] = "NVIDIA Virtual Compute Server",
        [10] = "NVIDIA RTX Virtual Workstation",
        [11] = "NVIDIA Cloud Gaming",
        [12] = "Quadro RTX",
        [13] = "NVIDIA RTX",
        [14] = "NVIDIA",
        [15] = "GeForce RTX",
        [16] = "Titan RTX",
    };
    unsigned got = 0;
    NvResult result = NV_CALL(gpu->api->brand, gpu->handle, &got);
    return store_text(gpu, reading, result, WORD_FOR(got, brands));
}

NvResult read_architecture(NvGpu *gpu, const Reading *reading)
{
    static const char *const architectures[] = {
        [2] = "Kepler", [3] = "Maxwell",      [4] = "Pascal", [5] = "Volta",      [6] = "Turing",
        [7] = "Ampere", [8] = "Ada Lovelace", [9] = "Hopper", [10] = "Blackwell", [13] = "Rubin",
    };
    unsigned got = 0;
    NvResult result = NV_CALL(gpu->api->architecture, gpu->handle, &got);
    return store_text(gpu, reading, result, WORD_FOR(got, architectures));
}

NvResult read_virtualization(NvGpu *gpu, const Reading *reading)
{
    static const char *const modes[] = {"None", "Pass-Through", "VGPU", "Host VGPU", "Host VSGA"};
    unsigned got = 0;
    NvResult result = NV_CALL(gpu->api->virtualization, gpu->handle, &got);
    return store_text(gpu, reading, result, WORD_FOR(got, modes));
}

NvResult read_fabric(NvGpu *gpu, const Reading *reading)
{
    static const char *const states[] = {NULL, "Not Started", "In Progress", "Completed"};
    NvFabric got = {0};
    NvResult result = NV_CALL(gpu->api->fabric, gpu->handle, &got);
    const char *status = got.state != NV_FABRIC_COMPLETED ? NULL
                         : got.status == NV_OK            ? "Success"
                         : gpu->api->error_text           ? gpu->api->error_text(got.status)
                                                          : NULL;
    gpu->record.fabric_status =
        result == NV_OK ? value_text_if_any(status, VALUE_UNSUPPORTED) : nv_failure(result);
    return store_text(gpu, reading, result, WORD_FOR(got.state, states));
}
