/* A hash table from small keys to positions in an array that its user keeps. */
#pragma once

#include "base/common.h"

#include <string.h>

/* Any value of up to 32 bytes, filled up with zeros. A struct must have no padding. */
typedef struct {
    uint64_t words[4];
} Key;

static inline Key key_from(const void *bytes, size_t size)
{
    Key key = {0};
    memcpy(&key, bytes, size);
    return key;
}

#define KEY(...) key_from((__typeof__(__VA_ARGS__)[]){__VA_ARGS__}, sizeof(__VA_ARGS__))

static inline bool key_equal(Key a, Key b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

/* Stands for a text in a key. NULL gives 0, which no text does. It is not for storing. */
uint64_t key_text(const char *text);

#define INDEX_NONE SIZE_MAX

/* A zeroed one is empty and ready to use. When memory runs out, it forgets new keys. */
typedef struct {
    struct IndexSlot *slots;
    size_t count, capacity;
} Index;

/* The key's position, or INDEX_NONE. */
size_t index_find(const Index *index, Key key);

static inline bool index_has(const Index *index, Key key)
{
    return index_find(index, key) != INDEX_NONE;
}

/* Returns false, and changes nothing, if the key is there already. */
bool index_add(Index *index, Key key, size_t position);

void index_remove(Index *index, Key key);
void index_clear(Index *index);
void index_free(Index *index);

/* Makes it the index of an array, given the key of each `item`. */
#define INDEX_ARRAY(index, item, array, key)                                                       \
    do {                                                                                           \
        index_clear(index);                                                                        \
        ARRAY_EACH (item, array)                                                                   \
            index_add(index, key, (size_t)(item - (array).items));                                 \
    } while (0)
