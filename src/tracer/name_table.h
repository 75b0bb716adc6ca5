/* The launches and time of each kernel name, in bounded memory. */
#pragma once

#include "base/common.h"
#include "tracer/trace_file.h"

enum {
    ADDRESS_BITS = 12,
};

typedef struct {
    TraceKernel total;
    uint64_t hash;
    uint64_t time_at_last_fold;
    bool is_nccl;
} NameEntry;

/* Which entry the text at an address was, when it was last read. */
typedef struct {
    const char *address;
    uint64_t batch;
    NameEntry *entry;
} NameAddress;

/* Starts zeroed. */
typedef struct {
    NameEntry nameless;
    uint32_t count, name_bytes;
    uint64_t batch;
    NameEntry entries[TRACE_MOST_KERNELS - 1]; /* in the order of their names in `names` */
    uint16_t by_hash[2 * TRACE_MOST_KERNELS];  /* an entry's position plus 1 */
    NameAddress by_address[1 << ADDRESS_BITS];
    char names[TRACE_MOST_NAME_BYTES];
} NameTable;

/* Within a batch, one address is one name. Between two, a module may have been unloaded. */
void name_table_start_batch(NameTable *table);

/* Counts a launch, and returns whether the kernel is NCCL's. `name` may be NULL. */
bool name_table_add(NameTable *table, const char *name, uint64_t time);

/* Writes the kernels and then their names, counts them in the header, and returns their end. */
char *name_table_write(const NameTable *table, TraceHeader *header, TraceKernel *out);
