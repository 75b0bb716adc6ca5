#include "base/index.h"

#include <stdlib.h>

/* Open addressing with linear probing, at most half full. The capacity is a power of two. */
typedef struct IndexSlot {
    Key key;
    size_t number; /* the position plus one, so that a zeroed slot is empty */
} Slot;

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 32;
}

uint64_t key_text(const char *text)
{
    if (!text)
        return 0;
    size_t left = strlen(text);
    uint64_t hash = mix(0, left);
    uint64_t word;
    for (; left >= sizeof word; left -= sizeof word, text += sizeof word) {
        memcpy(&word, text, sizeof word);
        hash = mix(hash, word);
    }
    for (word = 0; left; left--)
        word = word << 8 | (unsigned char)text[left - 1];
    return mix(hash, word) | UINT64_C(1) << 63;
}

/* The slot that has the key, or else the empty one where it belongs. */
static Slot *slot_for(const Index *index, Key key)
{
    uint64_t hash = 0;
    TABLE_EACH (word, key.words)
        hash = mix(hash, *word);
    for (;; hash++) {
        Slot *slot = &index->slots[hash & (index->capacity - 1)];
        if (!slot->number || key_equal(slot->key, key))
            return slot;
    }
}

size_t index_find(const Index *index, Key key)
{
    return index->count ? slot_for(index, key)->number - 1 : INDEX_NONE;
}

static bool grow(Index *index)
{
    Index grown = {.count = index->count, .capacity = MAX(2 * index->capacity, 16)};
    if (!(grown.slots = calloc(grown.capacity, sizeof(Slot))))
        return false;
    for (size_t i = 0; i < index->capacity; i++)
        if (index->slots[i].number)
            *slot_for(&grown, index->slots[i].key) = index->slots[i];
    free(index->slots);
    *index = grown;
    return true;
}

bool index_add(Index *index, Key key, size_t position)
{
    if (2 * index->count >= index->capacity && !grow(index))
        return !index_has(index, key);
    Slot *slot = slot_for(index, key);
    if (slot->number)
        return false;
    *slot = (Slot){key, position + 1};
    index->count++;
    return true;
}

void index_remove(Index *index, Key key)
{
    Slot *slot = index->count ? slot_for(index, key) : NULL;
    if (!slot || !slot->number)
        return;
    slot->number = 0;
    index->count--;

    /* The keys that follow may have been pushed past this slot, so they are placed again. */
    while ((slot = slot + 1 < index->slots + index->capacity ? slot + 1 : index->slots)->number) {
        Slot moved = *slot;
        slot->number = 0;
        *slot_for(index, moved.key) = moved;
    }
}

void index_clear(Index *index)
{
    if (index->count)
        memset(index->slots, 0, index->capacity * sizeof(Slot));
    index->count = 0;
}

void index_free(Index *index)
{
    free(index->slots);
    *index = (Index){0};
}
