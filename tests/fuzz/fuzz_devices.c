/* CUDA_VISIBLE_DEVICES and its like, the lists of the filters, and the values of other options. */
#include "base/times.h"
#include "fuzz.h"
#include "model/select/filter.h"
#include "model/select/visible.h"
#include "model/summary/limit.h"
#include "source/demo_scene.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);
    Snapshot snapshot = {.groups = GROUPS_CHEAP, .rows = ROWS_ANCESTORS};
    demo_scene_describe(&snapshot, 0);
    ARRAY_ADD(snapshot.migs,
              (MigInstance){value_number(0), value_number(0), value_text("MIG-77a0"),
                            .gpu_instance = value_number(1), .compute_instance = value_number(0)});
    Devices devices = {0};
    for (size_t i = 4; i < snapshot.gpus.count; i++) {
        Gpu *gpu = &snapshot.gpus.items[i];
        gpu->vendor = value_number(i < 6 ? VENDOR_AMD : VENDOR_INTEL);
        *(i < 6 ? &gpu->rocm_index : &gpu->tile_count) = value_number((double)(i % 4));
    }
    visible_resolve(&snapshot, &(Visibility){text, text, NULL, text}, &devices);
    REQUIRE(devices.count <= snapshot.gpus.count + snapshot.migs.count);
    ARRAY_FREE(devices);

    const Filter filters[] = {{.gpus = text},
                              {.visible = {.cuda = text}},
                              {.users = text},
                              {.pids = &(PidList){(int[]){(int)size}, 1}},
                              {.jobs = text}};
    const Filter *filter = &filters[size % COUNT_OF(filters)];
    if (filter_check(filter, &snapshot, &(Error){0}))
        filter_apply(filter, &snapshot);
    vendors_parse(text, "--vendor", &(Vendors){0}, &(Error){0});
    double number;
    REQUIRE(!parse_seconds(text, &number) || number >= 0);
    REQUIRE(!parse_bytes(text, &number) || number >= 0);
    REQUIRE(!time_parse(text, 1.8e9, &number) || number > 0);
    Limit limit;
    REQUIRE(!limit_parse(&limit, text, true, &(Error){0}) || !isnan(limit.bound));
    snapshot_free(&snapshot);
    free(text);
    return 0;
}
