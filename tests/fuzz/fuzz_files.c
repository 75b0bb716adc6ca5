/* Recordings, packed or not, and nvidia-smi's logs: from the file to the report and the export. */
#include "codec/export/export.h"
#include "codec/summary_json.h"
#include "fuzz.h"
#include "os/io.h"
#include "source/files/playback.h"
#include "view/report/html.h"
#include "view/report/text.h"

#include <sys/mman.h>
#include <unistd.h>

static void report(Playback *playback)
{
    Summary summary = {.subject = *playback_subject(playback)};
    Exporter exporters[] = {{EXPORT_CSV, EXPORT_PROCESSES}, {EXPORT_TRACE}};
    Snapshot snapshot = {0};
    Buffer text = {0};
    Error error = {0};
    while (playback_next(playback, &snapshot, &error)) {
        if (!summary.samples)
            fuzz_show(&snapshot);
        summary_add(&summary, &snapshot);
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
    playback_seek(playback, summary.seconds / 2);
    playback_next(playback, &snapshot, &(Error){0});
    page_free(&page);
    buffer_free(&text);
    snapshot_free(&snapshot);
    summary_free(&summary);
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
    return 0;
}
