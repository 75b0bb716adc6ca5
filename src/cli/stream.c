#include "cli/command.h"
#include "cli/session.h"
#include "codec/snapshot_json.h"

static ErrorKind run_stream(const Options *options, Error *error)
{
    MetricGroups groups = GROUPS_CHEAP | (options->given[OPTION_PCIE] ? GROUP_PCIE : 0);
    Watch watch;
    Buffer line = {0};
    bool going = session_open(&watch, options, (Demand){groups, options_rows(options)},
                              SESSION_ENDLESS, error);
    for (int64_t sent = 0; going && (!options->count || sent < options->count); sent++) {
        going = watch_next(&watch, error);
        watch.snapshot.interval = options->interval;
        if (going)
            snapshot_json_write(&line, &watch.snapshot);
        going = going && console_write(&line, error);
    }
    buffer_free(&line);
    return session_close(&watch, error);
}

const Command stream_command = {
    .name = "stream",
    .summary = "One JSON snapshot a line, at every interval.",
    .options = OPTIONS(OPTION_IGNORE, OPTION_COUNT, OPTION_PCIE, OPTION_TREE, OPTION_ALL,
                       OPTIONS_FILTERS, OPTIONS_SOURCE),
    .examples = "warptop stream --count 60 > minute.jsonl\n"
                "warptop stream -d 5 | jq -c '[.gpus[].util_percent]'\n",
    .run = run_stream,
};
