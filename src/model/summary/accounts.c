#include "model/summary/accounts.h"

#include "base/utf8.h"

#define OTHERS "(others)"

enum {
    MOST_OCCUPANTS = 256
};

typedef struct {
    const char *name, *user; /* the name is NULL for processes that have no account */
    Value sm_percent;
} Occupant;

static void fold_smallest(Accounts *accounts)
{
    Account *smallest = NULL;
    Account *others = NULL;
    ARRAY_EACH (account, accounts->list) {
        if (text_equal(account->name, OTHERS))
            others = account;
        else if (!smallest || account->gpu_seconds < smallest->gpu_seconds)
            smallest = account;
    }
    if (smallest && others) {
        others->gpu_seconds += smallest->gpu_seconds;
        value_accumulate(&others->idle_seconds, smallest->idle_seconds);
        value_accumulate(&others->energy_joules, smallest->energy_joules);
        *smallest = accounts->list.items[--accounts->list.count];
    } else if (smallest) {
        text_copy(smallest->name, sizeof smallest->name, OTHERS);
        smallest->user[0] = '\0';
    }
}

static Account *find_account(Accounts *accounts, const Occupant *occupant)
{
    for (size_t i = 0; i < accounts->list.count; i++) {
        size_t position = (accounts->latest + i) % accounts->list.count;
        Account *account = &accounts->list.items[position];
        if (strncmp(account->name, occupant->name, sizeof account->name - UTF8_MAX_BYTES) == 0) {
            accounts->latest = position;
            return account;
        }
    }
    if (accounts->list.count >= ACCOUNTS_MOST)
        fold_smallest(accounts);
    Account *account = ARRAY_PUSH(accounts->list);
    if (account) {
        utf8_clean(account->name, sizeof account->name, occupant->name, strlen(occupant->name));
        utf8_clean(account->user, sizeof account->user, occupant->user, strlen(occupant->user));
    }
    return account;
}

static size_t find_occupants(Occupant occupants[MOST_OCCUPANTS], const Metric *key,
                             const Snapshot *snapshot, const Gpu *gpu)
{
    size_t count = 0;
    ARRAY_EACH (process, snapshot->processes) {
        if (!value_same_number(process->gpu, gpu->index) || !process_computes(process))
            continue;
        const char *name = value_text_or(metric_get(key, process), NULL);
        Occupant *occupant = occupants;
        while (
            occupant < occupants + count &&
            !(name && occupant->name ? text_equal(name, occupant->name) : name == occupant->name))
            occupant++;
        if (occupant == occupants + MOST_OCCUPANTS)
            break;
        if (occupant == occupants + count)
            occupants[count++] = (Occupant){name, value_text_or(process->user, "")};
        value_accumulate(&occupant->sm_percent, process->sm_percent);
    }
    return count;
}

void accounts_charge(Accounts *accounts, const Metric *key, const Snapshot *snapshot,
                     const Gpu *gpu, double seconds, Value joules)
{
    Occupant occupants[MOST_OCCUPANTS];
    size_t count = find_occupants(occupants, key, snapshot, gpu);
    double all_sm = 0;
    for (size_t i = 0; i < count; i++)
        all_sm += value_or_nan(occupants[i].sm_percent);

    for (const Occupant *occupant = occupants; occupant < occupants + count; occupant++) {
        Account *account = occupant->name ? find_account(accounts, occupant) : NULL;
        if (!account)
            continue;
        Value sm = occupant->sm_percent;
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

void accounts_sort(Accounts *accounts)
{
    ARRAY_SORT(accounts->list, largest_first);
}
