#include "notify/sender.h"

#include "notify/message.h"
#include "os/child.h"
#include "os/clock.h"
#include "os/io.h"

#include <stdio.h>

/* In seconds. */
#define GATHERING 1.0    /* for the rest of a burst */
#define TURN_PERIOD 10.0 /* after the first few posts, there is one in this time */
#define FIRST_RETRY 1.0
#define RETRY_GROWTH 3

enum {
    MOST_TURNS = 6,
    MOST_UNMERGED = 3,
    MOST_WAITING = 1000,
    MOST_ATTEMPTS = 6,
    MOST_ATTEMPTS_AT_END = 2,
};

typedef struct {
    int socket;
    Receiver receiver;
    bool has_input_ended;
    Buffer unread;
    json_t *waiting;
    size_t dropped;
    double turns, turns_counted_at; /* posts that may be made now */
} Sender;

static void take_lines(Sender *sender)
{
    Buffer *unread = &sender->unread;
    char *start = unread->data;
    for (char *end; (end = strchr(start, '\n')); start = end + 1) {
        json_array_append_new(sender->waiting, json_loadb(start, (size_t)(end - start), 0, NULL));
        if (json_array_size(sender->waiting) > MOST_WAITING) {
            json_array_remove(sender->waiting, 0);
            sender->dropped++;
        }
    }
    buffer_drop_start(unread, (size_t)(start - unread->data));
}

/* Returns whether there was input, or its end, before the deadline. */
static bool read_once(Sender *sender, double deadline)
{
    if (sender->has_input_ended || !io_wait(sender->socket, deadline))
        return false;
    sender->has_input_ended = io_read_more(sender->socket, &sender->unread) != 0;
    if (!sender->has_input_ended)
        take_lines(sender);
    return true;
}

/* The end of the input cuts the wait short. */
static void read_until(Sender *sender, double deadline)
{
    while (read_once(sender, deadline) && clock_monotonic() < deadline + GATHERING)
        continue;
}

static void deliver(Sender *sender, const json_t *message, size_t event_count)
{
    Buffer line = {0};
    char *json = json_dumps(message, JSON_COMPACT | JSON_REAL_PRECISION(15));
    buffer_printf(&line, "%s\n", json ? json : "");
    free(json);

    double pause = FIRST_RETRY;
    for (int attempt = 1;; attempt++) {
        Delivery delivery = receiver_deliver(sender->receiver, span_of(buffer_text(&line)));
        if (delivery.succeeded) {
            if (attempt > 1)
                dprintf(sender->socket, "took it at attempt %d\n", attempt);
            break;
        }
        if (!delivery.may_succeed_later ||
            attempt >= (sender->has_input_ended ? MOST_ATTEMPTS_AT_END : MOST_ATTEMPTS)) {
            dprintf(sender->socket, "failed, so %zu event%s not sent: %s\n", event_count,
                    event_count == 1 ? " was" : "s were", delivery.reason);
            break;
        }
        if (attempt == 1)
            dprintf(sender->socket, "failed, and will be tried again: %s\n", delivery.reason);
        if (sender->has_input_ended)
            io_wait(-1, clock_monotonic() + FIRST_RETRY);
        read_until(sender, clock_monotonic() + pause);
        pause *= RETRY_GROWTH;
    }
    buffer_free(&line);
}

static void count_turns(Sender *sender)
{
    double now = clock_monotonic();
    sender->turns = MIN(sender->turns + (now - sender->turns_counted_at) / TURN_PERIOD, MOST_TURNS);
    sender->turns_counted_at = now;
}

static void send_next(Sender *sender)
{
    count_turns(sender);
    read_until(sender, clock_monotonic() + MAX(1 - sender->turns, 0) * TURN_PERIOD);
    count_turns(sender);
    if (sender->dropped)
        dprintf(sender->socket, "fell behind, so the oldest %zu events were not sent\n",
                sender->dropped);
    sender->dropped = 0;

    size_t count = json_array_size(sender->waiting);
    bool merges = count > MOST_UNMERGED || (count > 1 && (double)count > sender->turns);
    json_t *messages = sender->waiting;
    json_t *message = merges ? messages_merge(messages) : json_incref(json_array_get(messages, 0));
    if (merges) {
        sender->waiting = json_array();
        json_decref(messages);
    } else {
        json_array_remove(messages, 0);
    }
    sender->turns--;
    deliver(sender, message, merges ? count : 1);
    json_decref(message);
}

void sender_run(int socket, const void *receiver)
{
    child_set_name("warptop-notify");
    signal(SIGCHLD, SIG_DFL);
    signal(SIGTERM, SIG_IGN); /* a service manager sends it to all, and the last events follow it */
    Sender sender = {socket, *(const Receiver *)receiver, .waiting = json_array(),
                     .turns = MOST_TURNS, .turns_counted_at = clock_monotonic()};
    while (!sender.has_input_ended) {
        read_once(&sender, INFINITY);
        read_until(&sender, clock_monotonic() + GATHERING);
        while (json_array_size(sender.waiting))
            send_next(&sender);
    }
}
