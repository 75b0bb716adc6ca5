/* An inquiry's answer about each job. */
#pragma once

#include "model/why/inquiry.h"
#include "model/why/losses.h"

typedef enum {
    OUTCOME_HEALTHY,
    OUTCOME_UNKNOWN,
    OUTCOME_FINDING, /* the first of its findings */
} Outcome;

/* It borrows from the inquiry, and so lasts until that is given another snapshot. */
typedef struct {
    char id[160];
    Outcome outcome;
    bool is_waiting;      /* its GPUs look busy, but may do no work */
    Buffer message, cure; /* which may be empty */
    FindingList findings; /* the one that explains most comes first */
    Numbers suspects;
    PlaceGroups groups;
    LaunchTrace trace;
    Losses losses;
} Explanation;

typedef ARRAY(Explanation) Explanations;

/* One for each launch or lone process, the unwell ones first. */
void inquiry_explain(const Inquiry *inquiry, Explanations *explanations);

/* "healthy", "unknown", or a kind of finding. */
const char *explanation_verdict(const Explanation *explanation);

void explanations_free(Explanations *explanations);

/* Appends "train.py:15" or, where there is no line, what else is known of the place. */
void place_word_line(Buffer *out, const Stack *place);
