#include "serve/past/worker.h"

#include "codec/summary_json.h"
#include "model/commands/secrets.h"
#include "os/child.h"
#include "os/io.h"
#include "serve/gzip.h"
#include "serve/past/overview.h"
#include "source/files/sum_up.h"
#include "view/report/html.h"

#include <event2/http.h>
#include <sys/socket.h>

void past_withhold(const PastSettings *settings, Snapshot *snapshot)
{
    filter_apply(&settings->filter, snapshot);
    secrets_prepare_for_others(snapshot, settings->shows_commands);
    snapshot->traces.count = snapshot->kernels.count = snapshot->phases.count = 0;
}

static bool write_report(Buffer *out, const PastSettings *settings, const PastQuery *query,
                         Error *error)
{
    char *paths[] = {(char *)settings->folder};
    Playback *playback = playback_open((InputRequest){paths, 1, .range = query->range}, error);
    if (!playback)
        return false;
    Filter filter = {.jobs = query->job[0] ? query->job : NULL,
                     .users = query->user[0] ? query->user : NULL};
    Summary summary = {.ignored = settings->filter.ignored};
    Snapshot snapshot = {0};
    files_begin_summary(&summary, playback, &filter);
    while (playback_next(playback, &snapshot, error)) {
        past_withhold(settings, &snapshot);
        files_filter_for_summary(&summary, &snapshot, &filter);
        summary_add(&summary, &snapshot);
    }
    playback_finish_summary(playback, &summary);
    summary.subject.command[0] = '\0'; /* of someone's run that was put into the folder */
    if (!error->kind)
        (query->kind == PAST_REPORT_JSON ? summary_json_write : report_html_write)(out, &summary);
    summary_free(&summary);
    snapshot_free(&snapshot);
    playback_close(playback);
    return !error->kind;
}

static bool answer(int socket, Overview *overview, const PastQuery *query)
{
    Buffer body = {0};
    Error error = {0};
    PastReply reply = {HTTP_OK};
    if (query->kind == PAST_OVERVIEW) {
        overview_write(&body, overview, query);
    } else if (!write_report(&body, overview->settings, query, &error)) {
        reply.status = HTTP_NOTFOUND;
        buffer_printf(&body, "%s\n", error_text(&error).text);
    }
    if (reply.status == HTTP_OK && query->wants_gzip && !body.failed) {
        Buffer packed = {0};
        gzip_pack(&packed, &body);
        SWAP(packed, body);
        buffer_free(&packed);
    }
    reply.length = body.length;
    bool ok = !body.failed && io_send_all(socket, &reply, sizeof reply) == 0 &&
              io_send_all(socket, body.data, body.length) == 0;
    buffer_free(&body);
    return ok;
}

void past_worker_run(int socket, const void *settings)
{
    child_set_name("warptop-past");
    child_work_in_background();
    Overview overview = {settings};
    PastQuery query;
    while (recv(socket, &query, sizeof query, MSG_WAITALL) == sizeof query &&
           answer(socket, &overview, &query))
        continue;
}
