/* GPU time and energy per user or per job. */
#pragma once

#include "model/snapshot/snapshot.h"

enum {
    ACCOUNTS_MOST = 2000
};

typedef struct {
    char name[96], user[64];
    double gpu_seconds;  /* for which it had a process on a GPU, added over the GPUs */
    Value idle_seconds;  /* the part of that without SM use */
    Value energy_joules; /* an estimate where it shared a GPU: split by SM use, else evenly */
} Account;

/* A zeroed one is ready to use. Past its limit, the smallest account joins one called "(others)".
 */
typedef struct {
    ARRAY(Account) list;
    size_t latest; /* where the next search starts */
} Accounts;

/* Books one GPU's interval to the accounts that a text metric of its processes names. */
void accounts_charge(Accounts *accounts, const Metric *key, const Snapshot *snapshot,
                     const Gpu *gpu, double seconds, Value joules);

/* The largest first. */
void accounts_sort(Accounts *accounts);
