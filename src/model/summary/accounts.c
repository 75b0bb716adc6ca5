#include "model/summary/accounts.h"

#include "model/commands/command.h"
#include "model/summary/keep.h"

#define OTHERS "(others)"

typedef struct {
    const Process *first;
    Value sm_percent;
} Occupant;

static Value name_of(AccountKind kind, const Process *process)
{
    return kind == ACCOUNT_OF_JOB    ? process->job_id
           : kind == ACCOUNT_OF_USER ? process->user
                                     : process->account;
}

/* All processes that have no account of that kind have one key. */
static JobKey key_of(AccountKind kind, const Process *process)
{
    Value name = name_of(kind, process);
    return kind == ACCOUNT_OF_JOB && value_known(name) ? process_job_key(process)
                                                       : (JobKey){.user = key_value(name)};
}

static void add_figures(Account *into, const Account *from)
{
    into->gpu_seconds += from->gpu_seconds;
    into->share_is_unknown |= from->share_is_unknown;
    value_accumulate(&into->idle_seconds, from->idle_seconds);
    value_accumulate(&into->share_seconds, from->share_seconds);
    value_accumulate(&into->energy_joules, from->energy_joules);
    value_accumulate(&into->allocated_seconds, from->allocated_seconds);
    value_accumulate(&into->allocated_idle_seconds, from->allocated_idle_seconds);
}

/* Removes `from`. The caller renews the index. */
static void fold(Accounts *accounts, Account *from, Account *into)
{
    add_figures(into, from);
    *from = accounts->list.items[--accounts->list.count];
}

static double weight_of(const Account *account)
{
    return MAX(value_or_nan(account->allocated_seconds), account->gpu_seconds);
}

static int largest_first(const void *first, const void *second)
{
    const Account *a = first;
    const Account *b = second;
    int order = COMPARE(weight_of(b), weight_of(a));
    if (!order)
        order = strcmp(a->name, b->name);
    if (!order)
        order = strcmp(a->user, b->user);
    return order ? order : strcmp(a->host, b->host);
}

static size_t limit_of(const Accounts *accounts)
{
    return accounts->most ? accounts->most : ACCOUNTS_USUAL_MOST;
}

static void fold_smallest(Accounts *accounts)
{
    Account others = {.name = OTHERS};
    size_t kept = 0;
    ARRAY_SORT(accounts->list, largest_first);
    ARRAY_EACH (account, accounts->list) {
        if (kept + 1 < limit_of(accounts) && !text_equal(account->name, OTHERS))
            accounts->list.items[kept++] = *account;
        else
            add_figures(&others, account);
    }
    accounts->list.items[kept] = others;
    accounts->list.count = kept + 1;
    index_clear(&accounts->joined); /* jobs that still span hosts add theirs again */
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

static void describe_job(Account *account, const Process *process)
{
    KEEP_TEXT(account->project, process->account);
    KEEP_TEXT(account->title, process->job_name);
    if (account->title[0])
        return;
    Span title = process_job_title(process);
    utf8_clean(account->title, sizeof account->title, title.start, title.length);
}

static Account *add_account(Accounts *accounts, JobKey key, Value name, const Process *process)
{
    /* Folding many at once keeps the cost of each new one low. */
    if (accounts->list.count >= 2 * limit_of(accounts) + accounts->at_once)
        fold_smallest(accounts);
    Account *account = ARRAY_PUSH(accounts->list);
    if (!account)
        return NULL;
    account->key = key;
    KEEP_TEXT(account->name, name);
    KEEP_TEXT(account->user, process->user);
    KEEP_TEXT(account->host, key.host ? process->host : (Value){0});
    index_add(&accounts->index, KEY(key), accounts->list.count - 1);
    return account;
}

/* NULL for a process that has no account of that kind. */
static Account *find_account(Accounts *accounts, AccountKind kind, const Process *process)
{
    Value name = name_of(kind, process);
    if (!value_known(name))
        return NULL;
    JobKey key = unite(accounts, key_of(kind, process), process->host);
    Account *account = account_with(accounts, key);
    account = account ? account : add_account(accounts, key, name, process);
    if (account && kind == ACCOUNT_OF_JOB)
        describe_job(account, process);
    return account;
}

void accounts_charge(Accounts *accounts, AccountKind kind, GpuInterval interval)
{
    ARRAY(Occupant) occupants = {0};
    Index *positions = &accounts->occupants;
    index_clear(positions);
    ARRAY_EACH (user, interval.users) {
        if (!process_computes(user->process))
            continue;
        Key key = KEY(key_of(kind, user->process));
        if (!index_has(positions, key) && ARRAY_ADD(occupants, (Occupant){user->process}))
            index_add(positions, key, occupants.count - 1);
        size_t position = index_find(positions, key);
        if (position < occupants.count)
            value_accumulate(&occupants.items[position].sm_percent, user->process->sm_percent);
    }
    double all_sm = 0;
    ARRAY_EACH (occupant, occupants)
        all_sm += value_or_nan(occupant->sm_percent);

    double seconds = interval.seconds;
    double sharers = (double)occupants.count;
    if (interval.sharers) {
        sharers = (double)MAX(interval.sharers->accounts[kind], occupants.count);
        all_sm = interval.sharers->sm_percent;
    }
    ARRAY_EACH (occupant, occupants) {
        Account *account = find_account(accounts, kind, occupant->first);
        if (!account)
            continue;
        Value sm = occupant->sm_percent;
        Value joules = interval.joules;
        joules.number *= all_sm > 0 ? sm.number / all_sm : 1 / sharers;
        add_figures(
            account,
            &(Account){
                .gpu_seconds = seconds,
                .idle_seconds = value_known(sm) ? value_number(sm.number > 0 ? 0 : seconds) : sm,
                .share_seconds = value_number(seconds / sharers),
                .share_is_unknown = interval.has_others && !interval.sharers,
                .energy_joules = joules,
            });
    }
    ARRAY_FREE(occupants);
}

void accounts_charge_allocation(Accounts *accounts, AccountKind kind, const Allocation *allocation,
                                double seconds, Value is_idle)
{
    Process job = allocation_as_process(allocation);
    Account *account = find_account(accounts, kind, &job);
    if (!account)
        return;
    value_accumulate(&account->allocated_seconds, value_number(seconds));
    value_accumulate(&account->allocated_idle_seconds,
                     value_known(is_idle) ? value_number(is_idle.number * seconds) : is_idle);
}

const Sharers *sharing_of(const Sharing *sharing, Value gpu_index)
{
    size_t position = index_find(&sharing->index, (Key){{value_int(gpu_index)}});
    return position < sharing->gpus.count ? &sharing->gpus.items[position] : NULL;
}

void sharing_count(Sharing *sharing, const Snapshot *snapshot)
{
    Index seen[ACCOUNT_KIND_COUNT] = {0};
    index_clear(&sharing->index);
    sharing->gpus.count = 0;
    ARRAY_EACH (process, snapshot->processes) {
        if (!process_computes(process))
            continue;
        int gpu = value_int(process->gpu);
        if (!sharing_of(sharing, process->gpu) && ARRAY_PUSH(sharing->gpus))
            index_add(&sharing->index, (Key){{gpu}}, sharing->gpus.count - 1);
        Sharers *sharers = (Sharers *)sharing_of(sharing, process->gpu);
        if (!sharers)
            continue;
        sharers->sm_percent += value_or_nan(process->sm_percent);
        for (AccountKind kind = 0; kind < ACCOUNT_KIND_COUNT; kind++) {
            JobKey own = key_of(kind, process);
            sharers->accounts[kind] +=
                index_add(&seen[kind], (Key){{own.id, own.user, own.host, gpu}}, 0);
        }
    }
    TABLE_EACH (index, seen)
        index_free(index);
}

void sharing_free(Sharing *sharing)
{
    ARRAY_FREE(sharing->gpus);
    index_free(&sharing->index);
}

void accounts_finish(Accounts *accounts)
{
    if (accounts->list.count > limit_of(accounts))
        fold_smallest(accounts);
    ARRAY_SORT(accounts->list, largest_first);
    INDEX_ARRAY(&accounts->index, account, accounts->list, KEY(key_text(account->name)));
    ARRAY_EACH (account, accounts->list) {
        size_t first = index_find(&accounts->index, KEY(key_text(account->name)));
        if (first < (size_t)(account - accounts->list.items))
            account->shares_name = accounts->list.items[first].shares_name = true;
        if (account->gpu_seconds == 0) /* it only had GPUs allocated */
            account->idle_seconds = account->share_seconds = value_number(0);
        if (account->share_is_unknown)
            account->share_seconds = account->energy_joules = value_unknown(VALUE_DENIED);
    }
    index_free(&accounts->index);
}

void accounts_free(Accounts *accounts)
{
    ARRAY_FREE(accounts->list);
    index_free(&accounts->joined);
    index_free(&accounts->occupants);
    index_free(&accounts->index);
}
