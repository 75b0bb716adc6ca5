/* Recordings, packed or not, and nvidia-smi's logs: from the file to the report, the export and
 * the events. And summaries, through to their comparison. */
#include "codec/export/export.h"
#include "codec/summary_json.h"
#include "fuzz.h"
#include "model/events/event_finder.h"
#include "notify/message.h"
#include "os/io.h"
#include "source/files/playback.h"
#include "view/compare/compare.h"
#include "view/report/html.h"
#include "view/report/text.h"

#include <sys/mman.h>
#include <unistd.h>

static void write_message(void *text, const Event *event)
{
    message_write(text, event, "history");
}

/* Takes over the summary, and sets it beside itself. */
static void compare(json_t *summary)
{
    if (!summary)
        return;
    Comparison comparison = {{"before", "after"}, {summary, json_incref(summary)}};
    Page page = {0};
    Buffer text = {0};
    comparison_pair_up(&comparison);
    comparison_text_render(&page, &comparison, 80);
    comparison_html_write(&text, &comparison);
    comparison_json_write(&text, &comparison);
    page_free(&page);
    buffer_free(&text);
    comparison_free(&comparison);
}

static void report(Playback *playback)
{
    Summary summary = {.subject = *playback_subject(playback)};
    Exporter exporters[] = {{EXPORT_CSV, EXPORT_PROCESSES}, {EXPORT_TRACE}};
    Snapshot snapshot = {0};
    Buffer text = {0};
    EventFinder finder = {{write_message, &text}};
    Error error = {0};
    while (playback_next(playback, &snapshot, &error)) {
        if (!summary.samples)
            fuzz_show(&snapshot);
        summary_add(&summary, &snapshot);
        event_finder_add(&finder, &snapshot);
        TABLE_EACH (exporter, exporters)
            exporter_add(exporter, &text, &snapshot);
    }
    TABLE_EACH (exporter, exporters)
        exporter_finish(exporter, &text);
    playback_finish_summary(playback, &summary);

    Page page = {0};
    report_text_render(&page, &summary, 80, false);
    report_html_write(&text, &summary);
    summary_json_write(&text, &summary);
    compare(summary_json_tree(&summary));
    playback_seek(playback, summary.seconds / 2);
    playback_next(playback, &snapshot, &(Error){0});
    page_free(&page);
    buffer_free(&text);
    snapshot_free(&snapshot);
    summary_free(&summary);
    event_finder_free(&finder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int file = memfd_create("input", 0);
    REQUIRE(io_write_all(file, data, size) == 0);
    char path[64];
    text_format(path, sizeof path, "/proc/self/fd/%d", file);
    Playback *playback = playback_open((InputRequest){(char *[]){path}, 1}, &(Error){0});
    if (playback) {
        report(playback);
        playback_close(playback);
    }
    close(file);
    compare(summary_tree_parse((Span){(const char *)data, size}, path, &(Error){0}));
    return 0;
}
