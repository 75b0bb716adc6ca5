/* What launchers and other tools put before each line of a program's output. */
#pragma once

#include "codec/smi_log/times.h"

enum {
    PREFIX_MOST_TIME_WORDS = 7 /* as date has */
};

typedef struct {
    bool has_labels; /* such as srun's "3: ", pdsh's "node01: " and mpirun's "[1,0]<stdout>:" */
    bool has_word;   /* a name with only a blank after it */
    int time_words;  /* as from ts, or kubectl --timestamps */
} PrefixForm;

typedef struct {
    char label[96];   /* empty where there is none */
    bool may_be_task; /* as opposed to a host */
    LogTime time;
} Prefix;

/* What follows the prefix; NULL if the line has none of this form. */
const char *prefix_skip(const char *line, PrefixForm form, Prefix *prefix);

/* The forms that there are, from the plainest, which is no prefix. False after the last. */
bool prefix_next_form(PrefixForm *form);

static inline bool prefix_forms_equal(PrefixForm a, PrefixForm b)
{
    return a.has_labels == b.has_labels && a.has_word == b.has_word && a.time_words == b.time_words;
}
