#include "notify/notifier.h"

#include "base/utf8.h"
#include "notify/message.h"
#include "notify/sender.h"
#include "os/clock.h"
#include "os/console.h"
#include "os/program.h"

#include <errno.h>
#include <sys/socket.h>

#define LOOK_PERIOD 0.01 /* seconds */

enum {
    MOST_UNSENT_BYTES = 4 << 20
};

static void warn(const Channel *channel, Span trouble)
{
    console_complain("warning: the notification's %s %.*s",
                     channel->is_command ? "command" : "webhook", (int)trouble.length,
                     trouble.start);
}

/* Never blocks. Returns whether the sender is still there. */
static bool exchange(Channel *channel)
{
    int socket = channel->sender.socket;
    if (socket < 0)
        return false;
    Buffer *unsent = &channel->unsent;
    ssize_t sent = unsent->length ? send(socket, unsent->data, unsent->length, MSG_NOSIGNAL) : 0;
    if (sent > 0)
        buffer_drop_start(unsent, (size_t)sent);
    channel->is_behind &= unsent->length > 0;

    int failure;
    while (!(failure = io_read_more(socket, &channel->unread)))
        continue;
    for (const char *end; (end = strchr(buffer_text(&channel->unread), '\n'));) {
        Span line = {channel->unread.data, (size_t)(end - channel->unread.data)};
        warn(channel, line);
        buffer_drop_start(&channel->unread, line.length + 1);
    }
    return failure == EAGAIN || failure == EINTR;
}

static void queue(void *context, const Event *event)
{
    Notifier *notifier = context;
    if (notifier->is_recalling) {
        if (event->kind == EVENT_FINDING_BEGAN)
            index_add(&notifier->unconfirmed, event->episode->key, 0);
        return;
    }
    index_remove(&notifier->unconfirmed, event->episode->key);
    char place[PATH_MAX];
    Buffer line = {0};
    utf8_clean(place, sizeof place, notifier->recordings, strlen(notifier->recordings));
    message_write(&line, event, *place ? place : NULL);
    ARRAY_EACH (channel, notifier->channels) {
        bool is_full = channel->unsent.length > MOST_UNSENT_BYTES;
        if (is_full && !channel->is_behind)
            warn(channel, span_of("is too far behind, so new events are not sent"));
        channel->is_behind |= is_full;
        if (!is_full && !line.failed)
            buffer_add(&channel->unsent, line.data, line.length);
    }
    buffer_free(&line);
}

static void take_own_event(void *context, const Event *event)
{
    Notifier *notifier = context;
    notifier_take(notifier, event, notifier->now);
}

bool notifier_add_receiver(Notifier *notifier, Receiver receiver, Error *error)
{
    if (!receiver.is_command && !program_is_on_path("curl"))
        return error_set(error, ERROR_FAILURE,
                         "a webhook needs the curl program, which is not on PATH");
    notifier->damper.handler = (EventHandler){queue, notifier};
    notifier->finder.handler = (EventHandler){take_own_event, notifier};
    Channel *channel = ARRAY_PUSH(notifier->channels);
    if (!channel)
        return error_out_of_memory(error);
    *channel = (Channel){{.socket = -1}, receiver.is_command};
    int failure = child_start(&channel->sender, sender_run, &receiver);
    return !failure ||
           error_set(error, ERROR_FAILURE, "cannot start to notify: %s", strerror(failure));
}

void notifier_take(Notifier *notifier, const Event *event, double now)
{
    const Episode *episode = event->episode;
    if (notifier->channels.count &&
        (episode->is_job || !kinds_include(notifier->ignored, (int)episode->finding.kind)))
        damper_take(&notifier->damper, event, now);
}

void notifier_advance(Notifier *notifier, double now)
{
    damper_advance(&notifier->damper, now);
    ARRAY_EACH (channel, notifier->channels) {
        if (channel->sender.socket >= 0 && !exchange(channel)) {
            warn(channel, span_of("gets no more events, as the process that sent them was killed"));
            child_stop(&channel->sender);
        }
    }
}

void notifier_recall(Notifier *notifier, const Snapshot *snapshot)
{
    notifier->is_recalling = true;
    event_finder_add(&notifier->finder, snapshot);
    notifier->is_recalling = false;
}

/* The earlier warptop may have had no receivers, or other ones. */
static void repeat_what_still_holds(Notifier *notifier, double time)
{
    ARRAY_EACH (episode, notifier->finder.current)
        if (episode->seen_in == notifier->finder.samples &&
            index_has(&notifier->unconfirmed, episode->key))
            queue(notifier, &(Event){EVENT_FINDING_BEGAN, time, episode});
}

static bool take_snapshot(void *context, Watch *watch, Error *error)
{
    (void)error;
    Notifier *notifier = context;
    if (notifier->channels.count) {
        notifier->now = watch->snapshot.uptime;
        event_finder_add(&notifier->finder, &watch->snapshot);
        if (notifier->unconfirmed.count)
            repeat_what_still_holds(notifier, watch->snapshot.time);
        notifier_advance(notifier, notifier->now);
    }
    return true;
}

Sink sink_to_notifier(Notifier *notifier)
{
    return (Sink){take_snapshot, notifier};
}

/* Returns whether any sender is still at work. */
static bool wind_down(Notifier *notifier)
{
    bool any_works = false;
    ARRAY_EACH (channel, notifier->channels) {
        bool works = exchange(channel);
        if (works && !channel->unsent.length)
            shutdown(channel->sender.socket, SHUT_WR);
        if (!works)
            child_stop(&channel->sender);
        any_works |= works;
    }
    return any_works;
}

void notifier_close(Notifier *notifier, double patience)
{
    damper_advance(&notifier->damper, INFINITY);
    for (double deadline = clock_monotonic() + patience;
         wind_down(notifier) && clock_monotonic() < deadline;)
        io_wait(-1, clock_monotonic() + LOOK_PERIOD);
    ARRAY_EACH (channel, notifier->channels) {
        if (channel->sender.socket >= 0)
            warn(channel, span_of("had not answered by the end, so it may lack the last events"));
        child_stop(&channel->sender);
        child_reap_soon(&channel->sender);
        buffer_free(&channel->unsent);
        buffer_free(&channel->unread);
    }
    ARRAY_FREE(notifier->channels);
    index_free(&notifier->unconfirmed);
    damper_free(&notifier->damper);
    event_finder_free(&notifier->finder);
}
