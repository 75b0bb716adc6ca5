/* Prometheus's text format. */
#pragma once

#include "base/buffer.h"
#include "base/text.h"
#include "model/schema/unit.h"

/* The samples of one name, which must be written together. It is announced with its first. */
typedef struct {
    Buffer *out;
    const char *name, *help;
    bool is_counter;
    bool announced;
} Family;

/* Appends `key="value"`, escaped, after a comma unless `labels` is empty or ends in a NUL. An
 * unknown value adds nothing. */
void label_add(Buffer *labels, const char *key, UnitId unit, Value value);

/* An unknown value adds nothing. */
void family_add(Family *family, const char *labels, Value value, double scale);
