#include "codec/summary_json.h"

#include "codec/json.h"
#include "codec/kernel_json.h"
#include "codec/stack_summary_json.h"
#include "model/summary/summary_fields.h"

static void write_fields(Buffer *out, const Summary *summary, SummaryTable table, size_t row)
{
    Fields fields = summary_fields(summary, table, row);
    for (const Field *field = fields.items; field->key; field++)
        json_field(out, field->key, field->unit, field->value);
}

static void write_table(Buffer *out, const char *key, const Summary *summary, SummaryTable table)
{
    json_key(out, key);
    json_open(out, '[');
    for (size_t row = 0; row < summary_row_count(summary, table); row++) {
        json_open(out, '{');
        write_fields(out, summary, table, row);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void write_account(Buffer *out, const Account *account, AccountKind kind)
{
    Fields fields = account_fields(account, kind);
    json_open(out, '{');
    for (const Field *field = fields.items; field->key; field++)
        if (value_known(field->value) || !text_equal(field->key, "host"))
            json_field(out, field->key, field->unit, field->value);
    json_close(out, '}');
}

static void write_accounts(Buffer *out, const Summary *summary)
{
    static const char *const keys[ACCOUNT_KIND_COUNT] = {"users", "jobs", "accounts"};
    for (AccountKind kind = 0; kind < ACCOUNT_KIND_COUNT; kind++) {
        json_key(out, keys[kind]);
        json_open(out, '[');
        ARRAY_EACH (account, summary->accounts[kind].list)
            write_account(out, account, kind);
        json_close(out, ']');
    }
}

static void put_moment(Buffer *out, const char *time_key, const char *seconds_key, Moment moment)
{
    json_field(out, time_key, UNIT_TIME, value_number(moment.time));
    json_field(out, seconds_key, UNIT_SECONDS, value_number(moment.seconds));
}

static void write_departed(Buffer *out, const Stay *stay)
{
    json_open(out, '{');
    json_pair_if_any(out, "host", stay->host);
    json_field(out, "gpu", UNIT_ID, value_number(stay_gpu_index(stay)));
    json_field(out, "pid", UNIT_ID, value_number(stay->key.pid));
    json_field(out, "rank", UNIT_ID, stay->rank);
    json_pair_if_any(out, "command", stay->command);
    json_close(out, '}');
}

static void write_memory(Buffer *out, const DepartureGpu *gpu)
{
    json_open(out, '{');
    json_pair_if_any(out, "host", gpu->host);
    json_field(out, "index", UNIT_ID, value_number((double)gpu->memory.key.index));
    json_field(out, "memory_used_bytes", UNIT_BYTES, gpu->memory.used_bytes);
    json_field(out, "memory_total_bytes", UNIT_BYTES, gpu->memory.total_bytes);
    json_close(out, '}');
}

static void write_departure(Buffer *out, const Departure *departure)
{
    json_open(out, '{');
    json_pair_if_any(out, "message", departure->message);
    json_pair_if_any(out, "memory_message", departure->memory_message);
    put_moment(out, "time", "seconds", departure->gone);
    put_moment(out, "last_seen_time", "last_seen_seconds", departure->last_seen);
    json_field(out, "unseen_count", UNIT_COUNT, value_number((double)departure->unseen_count));
    json_key(out, "processes");
    json_open(out, '[');
    ARRAY_EACH (stay, departure->processes)
        write_departed(out, *stay);
    json_close(out, ']');
    json_key(out, "gpus");
    json_open(out, '[');
    ARRAY_EACH (gpu, departure->gpus)
        write_memory(out, gpu);
    json_close(out, ']');
    json_close(out, '}');
}

static void write_summary(Buffer *out, const Summary *summary, bool has_timeline)
{
    json_open(out, '{');
    write_fields(out, summary, SUMMARY_TOTALS, 0);
    write_table(out, "gpus", summary, SUMMARY_GPUS);
    write_table(out, "processes", summary, SUMMARY_PROCESSES);
    write_table(out, "findings", summary, SUMMARY_FINDINGS);
    write_accounts(out, summary);
    json_key(out, "first_to_leave");
    if (summary->departure.processes.count)
        write_departure(out, &summary->departure);
    else
        json_text(out, NULL);
    json_key(out, "stacks");
    if (summary->stacks.were_sampled)
        stack_summary_json_write(out, &summary->stacks);
    else
        json_text(out, NULL);
    KernelReport kernels = kernel_report_make(&summary->kernels, (KernelSelection){0});
    kernel_json_write(out, summary->kernels.samples ? &kernels : NULL);
    kernel_report_free(&kernels);
    if (summary->phases.list.count) {
        json_key(out, "phases");
        json_open(out, '{');
        ARRAY_EACH (phase, summary->phases.list) {
            json_key(out, phase->name);
            write_summary(out, phase->summary, false);
        }
        json_close(out, '}');
    }
    if (has_timeline)
        write_table(out, "timeline", summary, SUMMARY_STEPS);
    json_close(out, '}');
}

void summary_json_write(Buffer *out, const Summary *summary)
{
    write_summary(out, summary, false);
    buffer_add_char(out, '\n');
}

json_t *summary_json_tree(const Summary *summary)
{
    Buffer text = {0};
    write_summary(&text, summary, true);
    json_t *tree = text.failed ? NULL : json_loadb(text.data, text.length, 0, NULL);
    buffer_free(&text);
    return tree;
}

void summary_json_write_accounts(Buffer *out, const Summary *summary, AccountKind kind)
{
    ARRAY_EACH (account, summary->accounts[kind].list) {
        write_account(out, account, kind);
        buffer_add_char(out, '\n');
    }
}
