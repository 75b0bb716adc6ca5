#include "tracer/name_table.h"

#include <stdlib.h>
#include <string.h>

#define GOLDEN_RATIO UINT64_C(0x9E3779B97F4A7C15)

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Only the function's own name counts: another kernel may take one of NCCL's types. */
static bool is_nccl(const char *name)
{
    static const char *const prefixes[] = {"ncclKernel_", "ncclDevKernel_", "ncclSymDevKernel_",
                                           "ncclSymkDevKernel_"};
    if (starts_with(name, "_Z"))
        name += 2 + strspn(name + 2, "L0123456789");
    else if (starts_with(name, "void "))
        name += strlen("void ");
    TABLE_EACH (prefix, prefixes)
        if (starts_with(name, *prefix))
            return true;
    return false;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * GOLDEN_RATIO;
    return hash ^ hash >> 32;
}

/* A word at a time, as names run to thousands of bytes. */
static uint64_t hash_name(const char *name, size_t length)
{
    uint64_t hash = 0, word;
    for (; length >= sizeof word; name += sizeof word, length -= sizeof word) {
        memcpy(&word, name, sizeof word);
        hash = mix(hash, word);
    }
    word = 0;
    memcpy(&word, name, length);
    return mix(mix(hash, word), 0);
}

static bool has_name(const NameTable *table, const NameEntry *entry, const char *name)
{
    size_t length = entry->total.name_length;
    return strncmp(name, table->names + entry->total.name_offset, length) == 0 &&
           (length == TRACE_LONGEST_NAME || name[length] == '\0');
}

/* The slot of that name, or the empty one where it belongs. A NULL name finds an empty one. */
static uint16_t *find_slot(NameTable *table, uint64_t hash, const char *name)
{
    for (uint64_t probe = hash;; probe++) {
        uint16_t *slot = &table->by_hash[probe % COUNT_OF(table->by_hash)];
        if (!*slot)
            return slot;
        const NameEntry *entry = &table->entries[*slot - 1];
        if (name && entry->hash == hash && has_name(table, entry, name))
            return slot;
    }
}

/* `name` may lie further on among the table's own names. */
static NameEntry *append(NameTable *table, NameEntry entry, const char *name)
{
    entry.total.name_offset = table->name_bytes;
    memmove(table->names + table->name_bytes, name, entry.total.name_length);
    table->name_bytes += entry.total.name_length;
    table->entries[table->count++] = entry;
    *find_slot(table, entry.hash, NULL) = (uint16_t)table->count;
    return &table->entries[table->count - 1];
}

static int by_time(const void *a, const void *b)
{
    const NameEntry *first = a, *second = b;
    return COMPARE(second->total.time, first->total.time);
}

static int by_recent_time(const void *a, const void *b)
{
    const NameEntry *first = a, *second = b;
    return COMPARE(second->total.time - second->time_at_last_fold,
                   first->total.time - first->time_at_last_fold);
}

static int by_offset(const void *a, const void *b)
{
    const NameEntry *first = a, *second = b;
    return COMPARE(first->total.name_offset, second->total.name_offset);
}

/* Sorts the entries from `first` on, and returns the end of those that fit in a part of the table.
 */
static size_t choose(NameTable *table, size_t first, int (*order)(const void *, const void *),
                     size_t divisor)
{
    qsort(table->entries + first, table->count - first, sizeof(NameEntry), order);
    size_t end = first, bytes = 0;
    for (; end < table->count && end - first < TRACE_MOST_KERNELS / divisor; end++) {
        bytes += table->entries[end].total.name_length;
        if (bytes > TRACE_MOST_NAME_BYTES / divisor)
            break;
    }
    return end;
}

/* Frees a quarter of the table. Half of it stays with the names that have the most time, and a
 * quarter with those that gained the most since the last fold, so that a newcomer can catch up. */
static void fold(NameTable *table)
{
    size_t kept = choose(table, choose(table, 0, by_time, 2), by_recent_time, 4);
    for (size_t i = kept; i < table->count; i++) {
        table->nameless.total.count += table->entries[i].total.count;
        table->nameless.total.time += table->entries[i].total.time;
    }

    qsort(table->entries, kept, sizeof(NameEntry), by_offset);
    table->count = table->name_bytes = 0;
    memset(table->by_hash, 0, sizeof table->by_hash);
    memset(table->by_address, 0, sizeof table->by_address);
    for (size_t i = 0; i < kept; i++) {
        NameEntry entry = table->entries[i];
        entry.time_at_last_fold = entry.total.time;
        append(table, entry, table->names + entry.total.name_offset);
    }
}

static NameEntry *entry_by_text(NameTable *table, const char *name)
{
    uint32_t length = (uint32_t)strnlen(name, TRACE_LONGEST_NAME);
    uint64_t hash = hash_name(name, length);
    uint16_t found = *find_slot(table, hash, name);
    if (found)
        return &table->entries[found - 1];
    if (table->count == COUNT_OF(table->entries) ||
        table->name_bytes + length > sizeof table->names)
        fold(table);
    NameEntry entry = {.total.name_length = length, .hash = hash, .is_nccl = is_nccl(name)};
    return append(table, entry, name);
}

static NameEntry *entry_by_address(NameTable *table, const char *name)
{
    NameAddress *known = &table->by_address[(uintptr_t)name * GOLDEN_RATIO >> (64 - ADDRESS_BITS)];
    if (known->address == name && known->batch == table->batch)
        return known->entry;
    bool is_same = known->address == name && has_name(table, known->entry, name);
    NameEntry *entry = is_same ? known->entry : entry_by_text(table, name);
    *known = (NameAddress){name, table->batch, entry};
    return entry;
}

void name_table_start_batch(NameTable *table)
{
    table->batch++;
}

bool name_table_add(NameTable *table, const char *name, uint64_t time)
{
    NameEntry *entry = name && *name ? entry_by_address(table, name) : &table->nameless;
    entry->total.count++;
    entry->total.time += time;
    return entry->is_nccl;
}

char *name_table_write(const NameTable *table, TraceHeader *header, TraceKernel *out)
{
    uint32_t count = 0;
    for (; count < table->count; count++)
        out[count] = table->entries[count].total;
    if (table->nameless.total.count > 0)
        out[count++] = table->nameless.total;
    header->kernel_count = count;
    header->name_bytes = table->name_bytes;
    return mempcpy(out + count, table->names, table->name_bytes);
}
