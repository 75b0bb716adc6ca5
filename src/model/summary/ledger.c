#include "model/summary/ledger.h"

#include "base/utf8.h"

#define OTHERS "(others)"

enum {
    MOST_TENANTS = 256
};

typedef struct {
    const char *name, *user; /* the name is NULL for processes that have no account */
    Value sm_percent;
} Tenant;

static void fold_smallest(Ledger *ledger)
{
    Account *smallest = NULL;
    Account *others = NULL;
    ARRAY_EACH (account, ledger->accounts) {
        if (text_equal(account->name, OTHERS))
            others = account;
        else if (!smallest || account->gpu_seconds < smallest->gpu_seconds)
            smallest = account;
    }
    if (smallest && others) {
        others->gpu_seconds += smallest->gpu_seconds;
        value_accumulate(&others->idle_seconds, smallest->idle_seconds);
        value_accumulate(&others->energy_joules, smallest->energy_joules);
        *smallest = ledger->accounts.items[--ledger->accounts.count];
    } else if (smallest) {
        text_copy(smallest->name, sizeof smallest->name, OTHERS);
        smallest->user[0] = '\0';
    }
}

static Account *find_account(Ledger *ledger, const Tenant *tenant)
{
    for (size_t i = 0; i < ledger->accounts.count; i++) {
        size_t position = (ledger->latest + i) % ledger->accounts.count;
        Account *account = &ledger->accounts.items[position];
        if (strncmp(account->name, tenant->name, sizeof account->name - UTF8_MAX_BYTES) == 0) {
            ledger->latest = position;
            return account;
        }
    }
    if (ledger->accounts.count >= LEDGER_MOST_ACCOUNTS)
        fold_smallest(ledger);
    Account *account = ARRAY_PUSH(ledger->accounts);
    if (account) {
        utf8_clean(account->name, sizeof account->name, tenant->name, strlen(tenant->name));
        utf8_clean(account->user, sizeof account->user, tenant->user, strlen(tenant->user));
    }
    return account;
}

static size_t find_tenants(Tenant tenants[MOST_TENANTS], const Metric *key,
                           const Snapshot *snapshot, const Gpu *gpu)
{
    size_t count = 0;
    ARRAY_EACH (process, snapshot->processes) {
        if (!value_same_number(process->gpu, gpu->index) || !process_computes(process))
            continue;
        const char *name = value_text_or(metric_get(key, process), NULL);
        Tenant *tenant = tenants;
        while (tenant < tenants + count &&
               !(name && tenant->name ? text_equal(name, tenant->name) : name == tenant->name))
            tenant++;
        if (tenant == tenants + MOST_TENANTS)
            break;
        if (tenant == tenants + count)
            tenants[count++] = (Tenant){name, value_text_or(process->user, "")};
        value_accumulate(&tenant->sm_percent, process->sm_percent);
    }
    return count;
}

void ledger_book(Ledger *ledger, const Metric *key, const Snapshot *snapshot, const Gpu *gpu,
                 double seconds, Value joules)
{
    Tenant tenants[MOST_TENANTS];
    size_t count = find_tenants(tenants, key, snapshot, gpu);
    double all_sm = 0;
    for (size_t i = 0; i < count; i++)
        all_sm += value_or_nan(tenants[i].sm_percent);

    for (const Tenant *tenant = tenants; tenant < tenants + count; tenant++) {
        Account *account = tenant->name ? find_account(ledger, tenant) : NULL;
        if (!account)
            continue;
        Value sm = tenant->sm_percent;
        double share = all_sm > 0 ? sm.number / all_sm : 1 / (double)count;
        account->gpu_seconds += seconds;
        value_accumulate(&account->idle_seconds,
                         value_known(sm) ? value_number(sm.number > 0 ? 0 : seconds) : sm);
        value_accumulate(&account->energy_joules,
                         value_known(joules) ? value_number(joules.number * share) : joules);
    }
}

static int largest_first(const void *first, const void *second)
{
    const Account *a = first;
    const Account *b = second;
    int order = COMPARE(b->gpu_seconds, a->gpu_seconds);
    return order ? order : strcmp(a->name, b->name);
}

void ledger_sort(Ledger *ledger)
{
    ARRAY_SORT(ledger->accounts, largest_first);
}
