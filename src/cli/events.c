#include "cli/command.h"
#include "cli/file_input.h"
#include "cli/notify.h"
#include "cli/session.h"
#include "codec/event_json.h"
#include "codec/json.h"
#include "model/commands/secrets.h"
#include "os/signals.h"
#include "view/text/cells.h"
#include "view/text/palette.h"

/* In seconds. */
#define LEAD 300.0          /* read before --since, to know what was there already */
#define FILES_PATIENCE 60.0 /* for receivers, where sending is all that the command is for */

typedef struct {
    const Options *options;
    Output output;
    EventFinder finder;
    Notifier notifier;
    double now; /* uptime */
    Buffer text;
    size_t count;
} Listing;

static Style style_of(const Event *event)
{
    if (event->kind != EVENT_FINDING_BEGAN)
        return event->kind == EVENT_FINDING_CLEARED ? STYLE_GOOD : STYLE_PLAIN;
    return finding_style(&(Finding){.severity = value_number(event->episode->finding.severity)});
}

static void add_line(Listing *listing, const Event *event, const char *sentence)
{
    Page page = {0};
    Line *line = page_add(&page);
    if (event->time > 0)
        line_add(line, STYLE_FAINT, time_format_local(TIME_WITH_DAY "  ", event->time).text);
    else
        line_printf(line, STYLE_FAINT, "+%s  ", format_elapsed(listing->now).text);
    page_add_wrapped(&page, line, style_of(event), sentence, line->width, listing->output.width);
    page_to_text(&listing->text, &page, listing->output.colors);
    page_free(&page);
}

static void list_event(void *context, const Event *event)
{
    Listing *listing = context;
    if (event->time < listing->options->range.since)
        return;
    Buffer sentence = {0};
    event_describe(&sentence, event);
    if (listing->options->given[OPTION_JSON]) {
        json_open(&listing->text, '{');
        event_json_write(&listing->text, event, buffer_text(&sentence));
        buffer_add_text(&listing->text, "}\n");
    } else {
        add_line(listing, event, buffer_text(&sentence));
    }
    buffer_free(&sentence);
    notifier_take(&listing->notifier, event, listing->now);
    listing->count++;
}

/* False when there is no point in going on. */
static bool add_snapshot(Listing *listing, const Snapshot *snapshot, Error *error)
{
    listing->now = snapshot->uptime;
    event_finder_add(&listing->finder, snapshot);
    notifier_advance(&listing->notifier, listing->now);
    return !listing->text.length || console_write(&listing->text, error);
}

static void list_recorded(Listing *listing, Error *error)
{
    const Options *options = listing->options;
    InputRequest request = file_input_request(options);
    request.reader.expects_open_ends = true;
    request.lead_seconds = request.range.since > LEAD ? LEAD : 0;
    request.range.since -= request.lead_seconds;
    if (options->operand_count == 1)
        notify_point_to(&listing->notifier, options->operands[0]);

    FileInput input;
    double last_time = 0;
    bool going = file_input_open(&input, options, request, error);
    while (going && file_input_next(&input, error)) {
        last_time = input.snapshot.time;
        going = add_snapshot(listing, &input.snapshot, error);
    }
    if (!error->kind && !listing->count && last_time > 0)
        console_complain("no job or finding came or went; the last sample that was read is of %s",
                         time_format_local(TIME_WITH_DAY, last_time).text);
    file_input_close(&input);
}

static void list_live(Listing *listing, Error *error)
{
    Watch watch;
    bool going =
        session_open(&watch, listing->options, (Demand){GROUPS_FOR_FINDINGS | GROUP_ALLOCATIONS},
                     SESSION_ENDLESS, error);
    Wakeup ending = {signals_catch_endings(), INFINITY};
    double end = INFINITY;
    while (going && !ending.has_input && !error->kind) {
        if (watch_wait(&watch, &ending, error) != SOURCE_SNAPSHOT)
            continue;
        if (listing->options->duration > 0 && isinf(end))
            end = watch.snapshot.uptime + listing->options->duration;
        secrets_mask_snapshot(&watch.snapshot);
        going = add_snapshot(listing, &watch.snapshot, error) && watch.snapshot.uptime < end;
    }
    watch_close(&watch);
}

static bool check_usage(const Options *options, Error *error)
{
    const bool *given = options->given;
    if (!options->operand_count && (given[OPTION_SINCE] || given[OPTION_UNTIL]))
        return error_set(
            error, ERROR_USAGE,
            "--since and --until need recordings, such as the folder of 'warptop serve "
            "--history'");
    if (options->operand_count &&
        (options_name_hosts(options) || given[OPTION_DEMO] || given[OPTION_DURATION] ||
         given[OPTION_VISIBLE] || given[OPTION_VENDOR]))
        return error_set(error, ERROR_USAGE,
                         "--hosts, --demo, --duration, --vendor and --visible are for live events, "
                         "not recordings");
    return true;
}

static ErrorKind run_events(const Options *options, Error *error)
{
    bool is_live = !options->operand_count;
    Listing listing = {options, options_output(options), {{list_event, &listing}}};
    if (check_usage(options, error) &&
        notify_open(&listing.notifier, options, is_live ? VARIABLE_OBEYED : VARIABLE_IGNORED,
                    error))
        (is_live ? list_live : list_recorded)(&listing, error);
    notifier_close(&listing.notifier, is_live ? NOTIFIER_USUAL_PATIENCE : FILES_PATIENCE);
    event_finder_free(&listing.finder);
    buffer_free(&listing.text);
    return error->kind;
}

const Command events_command = {
    .name = "events",
    .summary = "Jobs and findings that came and went: in recordings, or else live.",
    .options =
        OPTIONS(OPTION_IGNORE, OPTION_JSON, OPTION_SINCE, OPTION_UNTIL, OPTION_DURATION,
                OPTIONS_NOTIFY, OPTIONS_FILTERS, OPTIONS_HOSTS, OPTIONS_SOURCE, OPTIONS_LOOKS),
    .operands = OPERANDS_ANY_FILES,
    .examples = "warptop events /var/lib/warptop --since 18:00        what happened last night\n"
                "warptop events -u mira --notify-file ~/.webhook      from now on\n",
    .run = run_events,
};
