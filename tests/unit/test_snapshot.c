/* The sampler's protocol and CUDA_VISIBLE_DEVICES, over the demo's scene. */
#include "codec/snapshot_json.h"
#include "model/select/cuda_visible.h"
#include "sampler/protocol.h"
#include "source/demo_scene.h"
#include "unit.h"

static Snapshot scene(void)
{
    Snapshot snapshot = {.time = 1.7e9, .groups = ~0U};
    demo_scene_describe(&snapshot, 0);
    return snapshot;
}

static void the_protocol_loses_nothing_and_refuses_a_cut_message(void **state)
{
    Snapshot sent = scene();
    sent.traces.count = sent.kernels.count = 0; /* the sampler does not read them */
    Snapshot received = {0};
    Buffer payload = {0};
    Buffer json[2] = {0};
    protocol_write_snapshot(&payload, &sent);
    assert_true(protocol_read_snapshot((Span){payload.data, payload.length}, &received));
    snapshot_json_write(&json[0], &sent);
    snapshot_json_write(&json[1], &received);
    assert_string_equal(json[0].data, json[1].data);

    for (size_t length = 0; length < payload.length; length += 7)
        assert_false(protocol_read_snapshot((Span){payload.data, length}, &received));
    TABLE_EACH (text, json)
        buffer_free(text);
    buffer_free(&payload);
    snapshot_free(&sent);
    snapshot_free(&received);
}

static void visible_devices(void **state)
{
    static const char *const cases[][2] = {
        {NULL, "01234567"},
        {"", ""},
        {"3, 1", "31"},
        {"0,2,-1,1", "02"},
        {"0,,1", "0"},
        {"1,1", ""},
        {"1x,2", "12"},
        {"8", ""},
        {"99999999999", ""},
        {"GPU-de300005,GPU-de300001", "51"},
        {"GPU-de30000", ""},
        {"0,GPU-de300005", "0"},
        {"MIG-aa", "7"},
        {"MIG-GPU-de300007/3/0", "7"},
        {"MIG-GPU-de300007/3", ""},
    };
    Snapshot snapshot = scene();
    ARRAY_ADD(snapshot.migs, (MigInstance){.gpu = value_number(7),
                                           .uuid = value_text("MIG-aabb"),
                                           .gpu_instance = value_number(3),
                                           .compute_instance = value_number(0)});
    Devices devices = {0};
    TABLE_EACH (pair, cases) {
        cuda_visible_resolve(&snapshot, (*pair)[0], &devices);
        char indices[16] = "";
        for (size_t i = 0; i < devices.count; i++)
            indices[i] = (char)('0' + value_int(devices.items[i].gpu->index));
        assert_string_equal(indices, (*pair)[1]);
    }
    ARRAY_FREE(devices);
    snapshot_free(&snapshot);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_protocol_loses_nothing_and_refuses_a_cut_message),
        cmocka_unit_test(visible_devices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
