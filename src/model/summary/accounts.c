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
        smallest->user[0] = smallest->host[0] = '\0';
        smallest->key = (JobKey){0};
    }
    INDEX_ARRAY(&accounts->index, account, accounts->list, KEY(account->key));
}

/* Whether a job's id holds on one host or on all is known only while several hosts have samples. So
 * a job may come with either key, and still has one account. */
static Account *find_account(Accounts *accounts, const Occupant *occupant)
{
    JobKey key = occupant->key;
    const char *host = value_text_or(occupant->first->host, "");
    JobKey keys[] = {{key.id, key.user, *host && key.id ? key_text(host) : 0},
                     {key.id, key.user, 0}};
    TABLE_EACH (candidate, keys) {
        size_t position = index_find(&accounts->index, KEY(*candidate));
        Account *found = position == INDEX_NONE ? NULL : &accounts->list.items[position];
        if (found && (!key.host || candidate->host || text_equal(found->host, host)))
            return found;
    }

    if (accounts->list.count >= ACCOUNTS_MOST)
        fold_smallest(accounts);
    Account *account = ARRAY_PUSH(accounts->list);
    if (!account)
        return NULL;
    const char *user = value_text_or(occupant->first->user, "");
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
    index_free(&accounts->index);
}
