#include "model/summary/accounts.h"

#include "base/utf8.h"

#define OTHERS "(others)"

enum {
    MOST_OCCUPANTS = 256
};

typedef struct {
    JobKey key;
    const char *name; /* NULL for processes that have no account */
    const Process *first;
    Value sm_percent;
} Occupant;

/* Removes `from`. The caller renews the index. */
static void fold(Accounts *accounts, Account *from, Account *into)
{
    into->gpu_seconds += from->gpu_seconds;
    value_accumulate(&into->idle_seconds, from->idle_seconds);
    value_accumulate(&into->energy_joules, from->energy_joules);
    *from = accounts->list.items[--accounts->list.count];
}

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
        fold(accounts, smallest, others);
    } else if (smallest) {
        text_copy(smallest->name, sizeof smallest->name, OTHERS);
        smallest->user[0] = smallest->host[0] = '\0';
        smallest->key = (JobKey){0};
    }
    index_clear(
        &accounts->joined); /* which bounds it; jobs that still span hosts add theirs again */
    INDEX_ARRAY(&accounts->index, account, accounts->list, KEY(account->key));
}

static Account *account_with(const Accounts *accounts, JobKey key)
{
    size_t position = index_find(&accounts->index, KEY(key));
    return position == INDEX_NONE ? NULL : &accounts->list.items[position];
}

/* A launch seems confined to one host until a second has started, and again after the others have
 * ended. Once it has been seen to span hosts, all of that goes to one account. */
static JobKey unite(Accounts *accounts, JobKey key, Value host)
{
    JobKey confined = {key.id, key.user, key_value(host)};
    JobKey shared = {key.id, key.user, 0};
    if (!key.id || !confined.host)
        return key;
    if (key.host)
        return index_has(&accounts->joined, KEY(confined)) ? shared : key;

    Account *early =
        index_add(&accounts->joined, KEY(confined), 0) ? account_with(accounts, confined) : NULL;
    if (early) {
        Account *whole = account_with(accounts, shared);
        early->key = shared;
        early->host[0] = '\0';
        if (whole)
            fold(accounts, early, whole);
        INDEX_ARRAY(&accounts->index, account, accounts->list, KEY(account->key));
    }
    return shared;
}

static Account *find_account(Accounts *accounts, const Occupant *occupant)
{
    JobKey key = unite(accounts, occupant->key, occupant->first->host);
    Account *known = account_with(accounts, key);
    if (known)
        return known;

    if (accounts->list.count >= ACCOUNTS_MOST)
        fold_smallest(accounts);
    Account *account = ARRAY_PUSH(accounts->list);
    if (!account)
        return NULL;
    const char *user = value_text_or(occupant->first->user, "");
    const char *host = key.host ? occupant->first->host.text : "";
    account->key = key;
    utf8_clean(account->name, sizeof account->name, occupant->name, strlen(occupant->name));
    utf8_clean(account->user, sizeof account->user, user, strlen(user));
    utf8_clean(account->host, sizeof account->host, host, strlen(host));
    index_add(&accounts->index, KEY(key), accounts->list.count - 1);
    return account;
}

static size_t find_occupants(Occupant occupants[MOST_OCCUPANTS], AccountKind kind, GpuUsers users)
{
    size_t count = 0;
    ARRAY_EACH (user, users) {
        const Process *process = user->process;
        if (!process_computes(process))
            continue;
        const char *name =
            value_text_or(kind == ACCOUNT_OF_JOB ? process->job_id : process->user, NULL);
        JobKey key = name && kind == ACCOUNT_OF_JOB ? process_job_key(process)
                                                    : (JobKey){.user = key_text(name)};
        Occupant *occupant = occupants;
        while (occupant < occupants + count && !key_equal(KEY(occupant->key), KEY(key)))
            occupant++;
        if (occupant == occupants + MOST_OCCUPANTS)
            break;
        if (occupant == occupants + count)
            occupants[count++] = (Occupant){key, name, process};
        value_accumulate(&occupant->sm_percent, process->sm_percent);
    }
    return count;
}

void accounts_charge(Accounts *accounts, AccountKind kind, GpuUsers users, double seconds,
                     Value joules)
{
    Occupant occupants[MOST_OCCUPANTS];
    size_t count = find_occupants(occupants, kind, users);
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
    if (!order)
        order = strcmp(a->name, b->name);
    if (!order)
        order = strcmp(a->user, b->user);
    return order ? order : strcmp(a->host, b->host);
}

void accounts_sort(Accounts *accounts)
{
    ARRAY_SORT(accounts->list, largest_first);
    INDEX_ARRAY(&accounts->index, account, accounts->list, KEY(key_text(account->name)));
    ARRAY_EACH (account, accounts->list) {
        size_t first = index_find(&accounts->index, KEY(key_text(account->name)));
        if (first < (size_t)(account - accounts->list.items))
            account->shares_name = accounts->list.items[first].shares_name = true;
    }
    index_free(&accounts->index);
}

void accounts_free(Accounts *accounts)
{
    ARRAY_FREE(accounts->list);
    index_free(&accounts->joined);
    index_free(&accounts->index);
}
