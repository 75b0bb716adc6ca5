/* What each key does. One table drives the keyboard, the key bar and the help screen. */
#pragma once

#include "view/tui/ui.h"

typedef enum {
    FOR_ANY_SOURCE,
    FOR_REPLAY,
    FOR_CLUSTER,
    FOR_OPEN_HOST, /* of a cluster */
    FOR_ONE_HOST   /* of a cluster or not */
} BindingSource;

/* The parts of the help. */
typedef enum {
    TOPIC_SCREENS,
    TOPIC_PROCESSES,
    TOPIC_TIME,
    TOPIC_LOOKS,
    TOPIC_KERNELS,
    TOPIC_COUNT
} Topic;

typedef struct {
    Topic topic;
    int key;
    const char *name;  /* as the help spells it */
    const char *label; /* for the key bar; NULL keeps it off */
    const char *help;  /* NULL where that of another tells of it */
    unsigned screens;  /* a bit for each Screen that it works on */
    void (*act)(Ui *ui);
    BindingSource source;
    bool (*is_useful)(const Ui *ui); /* enough for the key bar; NULL if it always is */
    unsigned closes;                 /* the screens that it opens, and so leaves again */
} Binding;

/* In the order of the key bar. */
extern const Binding bindings[];
extern const size_t binding_count;

/* Whether it is a key of this source at all, and whether it works on this screen. */
bool binding_exists(const Binding *binding, const Ui *ui);
bool binding_applies(const Binding *binding, const Ui *ui);
