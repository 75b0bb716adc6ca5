/* A line of the user's code and the library call in it, kept beyond its snapshot. */
#pragma once

#include "base/buffer.h"
#include "model/snapshot/keys.h"

enum {
    PLACE_LEAST_SAMPLES = 2 /* a read of a running process can give a stack that never was */
};

/* Texts are empty where they are unknown. */
typedef struct {
    uint64_t key; /* as from stack_place */
    char file[256], function[128], call[128];
    Value line;
} KeptPlace;

KeptPlace kept_place_of(const Stack *stack);

static inline bool kept_place_is_known(const KeptPlace *place)
{
    return place->function[0] || place->call[0];
}

/* Appends "train.py:15 train_step > Tensor.backward", or as much of that as is known. */
void kept_place_describe(Buffer *out, const KeptPlace *place);
