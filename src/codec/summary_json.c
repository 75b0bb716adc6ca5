#include "codec/summary_json.h"

#include "codec/json.h"
#include "model/summary/summary_fields.h"

static void put_text(Buffer *out, const char *key, const char *text)
{
    json_pair(out, key, *text ? text : NULL);
}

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

static void write_accounts(Buffer *out, const char *key, const Accounts *accounts, bool of_jobs)
{
    json_key(out, key);
    json_open(out, '[');
    ARRAY_EACH (account, accounts->list) {
        json_open(out, '{');
        if (of_jobs)
            put_text(out, "id", account->name);
        put_text(out, "user", of_jobs ? account->user : account->name);
        if (account->shares_name && account->host[0])
            put_text(out, "host", account->host);
        json_key(out, "gpu_hours");
        json_number(out, account->gpu_seconds / 3600, 6);
        json_key(out, "idle_hours");
        json_number(out, value_or_nan(account->idle_seconds) / 3600, 6);
        json_field(out, "energy_joules", UNIT_JOULES, account->energy_joules);
        json_close(out, '}');
    }
    json_close(out, ']');
}

void summary_json_write(Buffer *out, const Summary *summary)
{
    json_open(out, '{');
    write_fields(out, summary, SUMMARY_TOTALS, 0);
    write_table(out, "gpus", summary, SUMMARY_GPUS);
    write_table(out, "processes", summary, SUMMARY_PROCESSES);
    write_table(out, "findings", summary, SUMMARY_FINDINGS);
    write_accounts(out, "users", &summary->users, false);
    write_accounts(out, "jobs", &summary->jobs, true);
    json_close(out, '}');
    buffer_add_char(out, '\n');
}
