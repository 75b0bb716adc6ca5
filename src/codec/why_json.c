#include "codec/why_json.h"

#include "codec/json.h"
#include "codec/kernel_json.h"

static void write_numbers(Buffer *out, const char *key, const int *numbers, size_t count)
{
    json_key(out, key);
    json_open(out, '[');
    for (size_t i = 0; i < count; i++)
        json_number(out, numbers[i], 0);
    json_close(out, ']');
}

static void write_frame(Buffer *out, Value function, Value file, Value line)
{
    json_open(out, '{');
    json_field(out, "function", UNIT_TEXT, function);
    json_field(out, "file", UNIT_TEXT, file);
    json_field(out, "line", UNIT_ID, line);
    json_close(out, '}');
}

static void write_frames(Buffer *out, const PlaceGroup *group)
{
    const Stack *place = &group->place;
    json_key(out, "own_frame");
    if (value_known(place->function))
        write_frame(out, place->function, place->file, place->line);
    else
        json_text(out, NULL);

    json_key(out, "frames");
    if (group->frame_count) {
        json_open(out, '[');
        for (const StackFrame *frame = group->frames; frame < group->frames + group->frame_count;
             frame++)
            write_frame(out, frame->function, frame->file, frame->line);
        json_close(out, ']');
    } else {
        json_text(out, NULL);
    }
    json_field(out, "unread_reason", UNIT_TEXT, place->unread_reason);

    const char *reason = value_unknown_reason(place->activity);
    json_key(out, "unknown");
    json_open(out, '{');
    if (!group->frame_count)
        json_pair(out, "frames", reason ? reason : "stale");
    json_close(out, '}');
}

/* Leaves its list of children open. */
static void open_group(Buffer *out, const Snapshot *snapshot, const PlaceGroup *group)
{
    json_open(out, '{');
    write_numbers(out, "ranks", group->ranks.items, group->ranks.count);
    write_numbers(out, "pids", group->pids.items, group->pids.count);
    json_key(out, "hosts");
    json_open(out, '[');
    ARRAY_EACH (host, group->hosts)
        json_text(out, value_text_or(snapshot_host_of(snapshot, *host), NULL));
    json_close(out, ']');
    json_pair(out, "state", place_group_state(group));
    json_field(out, "waits_for", UNIT_WAIT, group->place.waits_for);
    json_field(out, "activity", UNIT_ACTIVITY, group->place.activity);
    json_field(out, "share", UNIT_NUMBER, group->share);
    write_frames(out, group);
    json_key(out, "children");
    json_open(out, '[');
}

static void close_group(Buffer *out)
{
    json_close(out, ']');
    json_close(out, '}');
}

static void write_trace(Buffer *out, const LaunchTrace *trace, const Losses *losses)
{
    json_open(out, '{');
    json_key(out, "traced_seconds");
    json_number(out, trace->ranks.count ? trace->seconds : NAN, 3);
    kernel_json_write_time_percent(out, &trace->totals, 1);

    json_key(out, "losses");
    json_open(out, '[');
    for (LossKind kind = 0; kind < LOSS_KIND_COUNT; kind++)
        if (losses->has[kind])
            json_text(out, loss_name(kind));
    json_close(out, ']');
    write_numbers(out, "late_ranks", losses->late_ranks.items, losses->late_ranks.count);
    json_pair(out, "caveat", trace->caveat.length ? trace->caveat.data : NULL);
    json_close(out, '}');
}

static void write_job(Buffer *out, const Snapshot *snapshot, const Explanation *job)
{
    json_open(out, '{');
    json_pair(out, "id", job->id);
    json_pair(out, "verdict", explanation_verdict(job));
    json_pair(out, "message", buffer_text(&job->message));
    json_pair(out, "cure", job->cure.length ? job->cure.data : NULL);
    write_numbers(out, "suspects", job->suspects.items, job->suspects.count);
    json_key(out, "kernel_trace");
    if (launch_trace_exists(&job->trace))
        write_trace(out, &job->trace, &job->losses);
    else
        json_text(out, NULL);

    json_key(out, "groups");
    json_open(out, '[');
    ARRAY_EACH (group, job->groups) {
        open_group(out, snapshot, group);
        ARRAY_EACH (child, group->children) {
            open_group(out, snapshot, child);
            close_group(out);
        }
        close_group(out);
    }
    json_close(out, ']');

    json_key(out, "findings");
    json_open(out, '[');
    ARRAY_EACH (finding, job->findings) {
        Finding own = *finding;
        own.gpu = snapshot_own_gpu_index(snapshot, finding->gpu);
        json_open(out, '{');
        json_record(out, &finding_scope, &own, GROUP_CORE);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
}

void why_json_write(Buffer *out, const Inquiry *inquiry, const Explanations *explanations)
{
    const Snapshot *snapshot = &inquiry->judged;
    json_open(out, '{');
    json_field(out, "schema", UNIT_ID, value_number(SNAPSHOT_SCHEMA));
    json_field(out, "time", UNIT_TIME, value_number(snapshot->time));
    json_pair(out, "source", origin_name(snapshot->origin));
    json_field(out, "window_seconds", UNIT_SECONDS, value_number(inquiry->seconds));
    json_key(out, "jobs");
    json_open(out, '[');
    ARRAY_EACH (job, *explanations)
        write_job(out, snapshot, job);
    json_close(out, ']');
    json_close(out, '}');
    buffer_add_char(out, '\n');
}
