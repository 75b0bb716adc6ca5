#include "notify/message.h"

#include "codec/event_json.h"
#include "codec/json.h"
#include "codec/summary_tree.h"

#define ZERO_WIDTH_SPACE "\u200B"
#define LEAD_SECONDS 600.0 /* that a report covers before the event */

enum {
    MOST_LINES = 10
};

/* Slack takes what is in angle brackets for a mention or a link. Mattermost takes @name for one,
 * and Markdown's [text](address). */
static void add_for_chat(Buffer *out, const char *text)
{
    for (; *text; text++) {
        const char *entity = *text == '&'   ? "&amp;"
                             : *text == '<' ? "&lt;"
                             : *text == '>' ? "&gt;"
                                            : NULL;
        buffer_add(out, entity ? entity : text, entity ? strlen(entity) : 1);
        if (*text == '@' || (*text == ']' && text[1] == '('))
            buffer_add_text(out, ZERO_WIDTH_SPACE);
    }
}

static void add_for_shell(Buffer *out, const char *word)
{
    const char *plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+:./";
    bool needs_quotes = word[strspn(word, plain)];
    buffer_add_text(out, needs_quotes ? " '" : " ");
    for (; *word; word++)
        buffer_add(out, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    buffer_add_text(out, needs_quotes ? "'" : "");
}

static void add_report_command(Buffer *out, const Event *event, const char *recordings)
{
    JobId job = episode_job_id(event->episode);
    buffer_add_text(out, "warptop report");
    add_for_shell(out, recordings);
    if (job.text[0]) {
        buffer_add_text(out, " --job");
        add_for_shell(out, job.text);
    }

    /* An end may have been noticed much later, as when its machine was down. */
    double time = event->time;
    if (event->kind != EVENT_FINDING_BEGAN && !episode_end_is_exact(event->episode))
        time = event->episode->last_seen;
    double until = time + (event->kind == EVENT_FINDING_BEGAN ? LEAD_SECONDS : 1);
    buffer_printf(out, " --since %.19sZ --until %.19sZ", format_timestamp(time - LEAD_SECONDS).text,
                  format_timestamp(until).text);
}

/* Both chat programs show an attachment below the text. */
static void write_attachment(Buffer *out, const char *cure, const char *command)
{
    Buffer text = {0};
    add_for_chat(&text, cure);
    buffer_add_text(&text, *cure && *command ? "\n" : "");
    add_for_chat(&text, command);
    if (text.length) {
        json_key(out, "attachments");
        json_open(out, '[');
        json_open(out, '{');
        json_pair(out, "text", text.data);
        buffer_add_text(out, "}]");
    }
    buffer_free(&text);
}

void message_write(Buffer *out, const Event *event, const char *recordings)
{
    Buffer sentence = {0};
    Buffer text = {0};
    Buffer command = {0};
    event_describe(&sentence, event);
    add_for_chat(&text, buffer_text(&sentence));
    json_open(out, '{');
    event_json_write(out, event, buffer_text(&text));
    if (recordings) {
        add_report_command(&command, event, recordings);
        json_pair(out, "report_command", buffer_text(&command));
    }
    write_attachment(out, event->kind == EVENT_FINDING_BEGAN ? event->episode->finding.cure : "",
                     buffer_text(&command));
    buffer_add_text(out, "}\n");
    buffer_free(&sentence);
    buffer_free(&text);
    buffer_free(&command);
}

/* A beginning is as urgent as its finding, and any end less so. */
static size_t rank_of(const json_t *message)
{
    const Unit *severities = unit_get(UNIT_SEVERITY);
    const char *severity = tree_text(json_object_get(message, "finding"), "severity");
    return text_equal(tree_text(message, "event"), event_name(EVENT_FINDING_BEGAN))
               ? unit_position_of(severities, span_of(severity))
               : severities->name_count;
}

json_t *messages_merge(json_t *messages)
{
    size_t count = json_array_size(messages);
    size_t position;
    json_t *message;
    json_t *gravest = json_array_get(messages, 0);
    json_array_foreach (messages, position, message)
        gravest = rank_of(message) < rank_of(gravest) ? message : gravest;

    /* They stay in order, so that an end follows its beginning, but the gravest is never cut off.
     */
    Buffer text = {0};
    size_t listed = 0;
    buffer_printf(&text, "%zu events:", count);
    json_array_foreach (messages, position, message) {
        if (position < MOST_LINES || message == gravest) {
            buffer_printf(&text, "\n%s", tree_text(message, "text"));
            listed++;
        }
    }
    if (listed < count)
        buffer_printf(&text, "\nand %zu more", count - listed);

    json_t *merged = json_copy(gravest);
    json_object_set_new(merged, "text", json_string(buffer_text(&text)));
    json_object_set(merged, "events", messages);
    buffer_free(&text);
    return merged;
}
