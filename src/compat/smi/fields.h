/* nvidia-smi's names for what its --query flags can show. */
#pragma once

#include "compat/smi/cell.h"

/* How those fields are written that are more than a value between commas. */
typedef enum {
    FIELD_PLAIN,
    FIELD_BARE,         /* its N/A has no brackets */
    FIELD_SELDOM_KNOWN, /* the drivers that have it keep it from NVML */
    FIELD_TIMESTAMP,
    FIELD_PROCESS_NAME,
} SmiFieldKind;

typedef struct {
    /* The title and its aliases, with | between. A row of unread fields has several of those, with
     * spaces between. */
    const char *names;
    SmiSource source;
    SmiFieldKind kind;
    const char *help; /* NULL to take the metric's */
    const char *unit; /* NULL to take the style's */
} SmiField;

typedef struct {
    const char *flag;
    const SmiField *fields;
    size_t count;
    const Scope *scope; /* of its rows, whose keys may be asked for too */
} SmiSubject;

extern const SmiSubject smi_gpus, smi_compute_apps, smi_remapped_rows;
