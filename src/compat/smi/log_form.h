/* The three kinds of line that nvidia-smi -q is made of, as text or as XML. */
#pragma once

#include "base/buffer.h"

typedef struct {
    Buffer *out;
    bool is_xml;
    int colon;   /* its column in the text */
    int nesting; /* of open elements */
} SmiForm;

/* Where a line goes: its indent and label in the text, and its element. Without the name that the
 * form needs, it is left out. */
typedef struct {
    int depth;
    const char *label, *tag;
} SmiPlace;

/* `id` may be NULL. It follows the label, or is an attribute. */
void smi_form_begin(SmiForm *form, SmiPlace place, const char *id);
void smi_form_end(SmiForm *form, SmiPlace place);
void smi_form_add(SmiForm *form, SmiPlace place, const char *value);
