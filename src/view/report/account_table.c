#include "view/report/account_table.h"

#include "view/report/figures.h"

#define USE_LEGEND                                                                                 \
    "GPU-HOURS had a process on a GPU, and IDLE-HOURS of them no SM use. SHARE divides a shared "  \
    "GPU's time evenly."

const char *account_table_heading(AccountKind kind)
{
    return (const char *[]){"Per user", "Per job", "Per account"}[kind];
}

static bool has_allocations(const Summary *summary)
{
    ARRAY_EACH (job, summary->accounts[ACCOUNT_OF_JOB].list)
        if (value_known(job->allocated_seconds))
            return true;
    return false;
}

const char *account_table_legend(const Summary *summary)
{
    return has_allocations(summary) ? "A scheduler ALLOCATED these GPU-hours, and UNUSED of them "
                                      "had no SM use. " USE_LEGEND
                                    : USE_LEGEND;
}

static void add_hours(TextTable *table, Value seconds)
{
    text_table_add(table, seconds.status == VALUE_NONE ? "-" : report_hours(seconds).text);
}

static void add_name(TextTable *table, const Account *account)
{
    Worded name;
    text_format(name.text, sizeof name.text, "%s (%s%s%s)", account->name, account->user,
                account->host[0] ? " on " : "", account->host);
    text_table_add(table, account->shares_name ? name.text : account->name);
}

void account_table_fill(TextTable *table, const Summary *summary, AccountKind kind,
                        size_t most_rows)
{
    const Accounts *accounts = &summary->accounts[kind];
    bool is_of_jobs = kind == ACCOUNT_OF_JOB;
    bool shows_allocations = has_allocations(summary);
    text_table_add_columns(
        table, (const char *[]){(const char *[]){"<USER", "<JOB", "<ACCOUNT"}[kind], NULL});
    if (shows_allocations)
        text_table_add_columns(table, (const char *[]){">ALLOCATED", ">UNUSED", NULL});
    text_table_add_columns(
        table, (const char *[]){">GPU-HOURS", ">IDLE-HOURS", ">SHARE", ">ENERGY", NULL});
    if (is_of_jobs)
        text_table_add_columns(table, (const char *[]){"<USER", "<NAME", NULL});

    for (size_t i = 0; i < MIN(accounts->list.count, most_rows); i++) {
        const Account *account = &accounts->list.items[i];
        add_name(table, account);
        if (shows_allocations) {
            add_hours(table, account->allocated_seconds);
            add_hours(table, account->allocated_idle_seconds);
        }
        add_hours(table, value_number(account->gpu_seconds));
        add_hours(table, account->idle_seconds);
        add_hours(table, account->share_seconds);
        text_table_add(table, account->energy_joules.status == VALUE_NONE
                                  ? "-"
                                  : report_word(UNIT_JOULES, account->energy_joules).text);
        if (is_of_jobs) {
            text_table_add(table, account->user);
            text_table_add(table, account->title);
        }
    }
}
