#include "view/tui/time_window.h"

#include "os/clock.h"

#define RECORDED_SECONDS 900.0 /* that graphs open with, where a history has them */
#define FAR_SEEK 1000.0   /* intervals; further than a replay goes back to lead up to a target */
#define CLOSEST_ZOOM 20.0 /* on an earlier moment: its age over the span */
#define LOAD_SLICE 0.03   /* seconds between two looks at the keyboard */

enum {
    HOSTS_IN_FULL_DETAIL = 8,
    LEAST_DETAIL = 30
};

static const double spans[] = {60, 120, 300, 900, 3600, 3 * 3600, 8 * 3600, PAST_SECONDS};

static bool add_pasts(TimeWindow *window)
{
    size_t hosts = watch_hosts(window->watch).count;
    int detail = PAST_USUAL_DETAIL * HOSTS_IN_FULL_DETAIL / (int)MAX(hosts, HOSTS_IN_FULL_DETAIL);
    for (size_t i = 0; i < hosts + watch_names_hosts(window->watch); i++) {
        PastPlan plan = {MAX(detail, LEAST_DETAIL), i < hosts, !window->watch->source->play};
        if (!ARRAY_ADD(window->pasts, past_new(plan)) || !ARRAY_PUSH(window->recalled))
            return false;
    }
    return true;
}

static bool remember(void *context, Watch *watch, Error *error)
{
    TimeWindow *window = context;
    if (!window->pasts.count && !add_pasts(window))
        return error_out_of_memory(error);
    const Source *source = watch->source;
    double interval = MAX(watch->snapshot.interval, source->demand.interval);
    double before = window->clock.now;
    past_clock_advance(&window->clock, &watch->snapshot);
    double now = window->clock.now;
    if (source->play && source->play->travelling && fabs(now - before) > FAR_SEEK * interval) {
        backfill_stop(&window->backfill);
        past_free(window->pasts.items);
    }

    Hosts hosts = watch_hosts(watch);
    for (size_t i = 0; i < window->pasts.count; i++)
        past_add(&window->pasts.items[i], i < hosts.count ? &hosts.items[i] : &watch->snapshot, now,
                 now, interval);
    return true;
}

Sink time_window_sink(TimeWindow *window)
{
    return (Sink){remember, window, .wants_backlog = true};
}

static size_t position_of(const TimeWindow *window, int host)
{
    return host < 0 ? window->pasts.count - 1 : (size_t)host;
}

const Past *time_window_past(const TimeWindow *window, int host)
{
    return &window->pasts.items[position_of(window, host)];
}

Hosts time_window_hosts(const TimeWindow *window)
{
    Hosts hosts = watch_hosts(window->watch);
    return window->is_back ? (Hosts){window->recalled.items, hosts.count} : hosts;
}

const Snapshot *time_window_snapshot(const TimeWindow *window, int host)
{
    if (window->is_back)
        return &window->recalled.items[position_of(window, host)];
    return host < 0 ? &window->watch->snapshot : &watch_hosts(window->watch).items[host];
}

double time_window_time(const TimeWindow *window)
{
    return window->is_back ? window->shown_at : window->clock.now;
}

static double span_covering(double seconds)
{
    TABLE_EACH (span, spans)
        if (*span >= seconds)
            return *span;
    return PAST_SECONDS;
}

static double widest_usual_span(const TimeWindow *window)
{
    const Source *source = window->watch->source;
    bool has_history = window->backfill.request.count && !source->play;
    return span_covering(
        MAX(window->usual_samples * source->demand.interval, has_history * RECORDED_SECONDS));
}

static double narrowest_span(const TimeWindow *window)
{
    return span_covering((window->clock.now - time_window_time(window)) / CLOSEST_ZOOM);
}

double time_window_span(const TimeWindow *window)
{
    double now = window->clock.now;
    if (window->chosen_span > 0)
        return MAX(window->chosen_span, narrowest_span(window));
    double usual = MIN(now - window->pasts.items->first_at, widest_usual_span(window));
    return span_covering(MAX(usual, now - time_window_time(window)));
}

double time_window_end(const TimeWindow *window)
{
    double span = time_window_span(window);
    double shown = time_window_time(window);
    return window->clock.now - shown <= span ? window->clock.now : shown + span / 2;
}

bool time_window_zoom(TimeWindow *window, int direction)
{
    double span = time_window_span(window);
    int position = 0;
    while (spans[position] < span)
        position++;
    double wanted = spans[CLAMP(position + direction, 0, (int)COUNT_OF(spans) - 1)];
    if (wanted < narrowest_span(window))
        return false;
    window->chosen_span = wanted;
    return true;
}

static const KeptMoment *nearest_moment(const Past *past, double at)
{
    const KeptMoment *moment = moments_until(&past->moments, at);
    return moment ? moment : moments_after(&past->moments, at);
}

void time_window_go_to(TimeWindow *window, int host, double at)
{
    const KeptMoment *shown = nearest_moment(time_window_past(window, host), at);
    window->wanted_at = at;
    window->is_back = shown && at < window->clock.now;
    window->shown_at = shown ? shown->at : 0;
    for (size_t i = 0; i < window->pasts.count; i++) {
        const KeptMoment *moment = nearest_moment(&window->pasts.items[i], window->shown_at);
        if (window->is_back && moment)
            moment_recall(moment, &window->recalled.items[i]);
        else
            snapshot_free(&window->recalled.items[i]);
    }
}

bool time_window_falls_short(const TimeWindow *window)
{
    return window->is_back && window->wanted_at < window->shown_at;
}

static double wanted_since(const TimeWindow *window)
{
    double earliest = window->clock.now - PAST_SECONDS;
    if (window->seeks_finding || time_window_falls_short(window))
        return earliest;
    double span =
        MAX(time_window_span(window), window->chosen_span > 0 ? 0 : widest_usual_span(window));
    return MAX(time_window_end(window) - span, earliest);
}

bool time_window_is_loading(const TimeWindow *window)
{
    const PlayState *play = window->watch->source->play;
    return window->pasts.count && !(play && play->travelling) &&
           backfill_is_due(&window->backfill, window->pasts.items, wanted_since(window));
}

bool time_window_load(TimeWindow *window)
{
    if (!time_window_is_loading(window) ||
        !backfill_read(&window->backfill, window->pasts.items, wanted_since(window),
                       clock_monotonic() + LOAD_SLICE))
        return false;
    if (time_window_falls_short(window))
        time_window_go_to(window, 0, window->wanted_at);
    return true;
}

void time_window_free(TimeWindow *window)
{
    backfill_stop(&window->backfill);
    ARRAY_EACH (past, window->pasts)
        past_free(past);
    ARRAY_EACH (snapshot, window->recalled)
        snapshot_free(snapshot);
    ARRAY_FREE(window->pasts);
    ARRAY_FREE(window->recalled);
}
