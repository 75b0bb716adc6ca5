/* A line from another host, as two hosts of a cluster. */
#include "codec/snapshot_parse.h"
#include "codec/why_json.h"
#include "fuzz.h"
#include "model/commands/secrets.h"
#include "model/findings/across_hosts.h"
#include "model/past/past.h"
#include "view/table/why_table.h"

static void ask_why(Snapshot *snapshot)
{
    Inquiry inquiry = {.window = 2};
    for (int second = 0; second < 4; second++) {
        snapshot->uptime = second;
        inquiry_add(&inquiry, snapshot);
    }
    Explanations jobs = {0};
    Buffer json = {0};
    Page page = {0};
    inquiry_explain(&inquiry, &jobs);
    why_json_write(&json, &inquiry, &jobs);
    why_table_render(&page, &jobs, 100);
    page_free(&page);
    buffer_free(&json);
    explanations_free(&jobs);
    inquiry_free(&inquiry);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *line = fuzz_text(data, size);
    Snapshot hosts[2] = {0};
    if (snapshot_parse(line, &hosts[0]) == SNAPSHOT_PARSED) {
        snapshot_parse(line, &hosts[1]);
        hosts[0].host.name = value_text("a");
        hosts[1].host.name = value_text("b");
        ARRAY_EACH (process, hosts[1].processes)
            process->rank = process->local_rank;

        Snapshot whole = {0};
        Past past = past_new((PastPlan){PAST_USUAL_DETAIL, true, true});
        HostsDetector detector;
        REQUIRE(hosts_detector_init(&detector, COUNT_OF(hosts), 1, 0));
        hosts_detector_examine(&detector, hosts, &whole);
        hosts_detector_merge(&detector, hosts, &whole);
        past_add(&past, hosts, 1, 1, 1);
        past_add(&past, &whole, 2, 2, 1);
        ask_why(&whole);
        secrets_prepare_for_others(&whole, size % 2);
        fuzz_show(hosts);
        fuzz_show(&whole);
        ARRAY_EACH (moment, past.moments.list)
            moment_recall(moment, &whole);
        past_free(&past);
        hosts_detector_free(&detector);
        snapshot_free(&whole);
    }
    TABLE_EACH (host, hosts)
        snapshot_free(host);
    free(line);
    return 0;
}
