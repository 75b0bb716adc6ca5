/* What keys and clicks do. One table drives the keyboard, the key bar and the help screen. */
#pragma once

#include "view/tui/ui.h"

typedef enum {
    FOR_ANY_SOURCE,
    FOR_REPLAY,
    FOR_CLUSTER
} BindingSource;

typedef struct {
    int key;
    const char *name;  /* as the help spells it */
    const char *label; /* for the key bar; NULL keeps it off */
    const char *help;
    unsigned screens; /* a bit for each Screen that it works on */
    void (*act)(Ui *ui);
    BindingSource source;
} Binding;

/* In the order of the key bar. */
extern const Binding bindings[];
extern const size_t binding_count;

/* Whether it is a key of this source at all, and whether it works on this screen. */
bool binding_exists(const Binding *binding, const Ui *ui);
bool binding_applies(const Binding *binding, const Ui *ui);

void keys_handle(Ui *ui, Input input);
