/* The findings that the user has muted. Each shows again if it becomes graver. */
#pragma once

#include "model/past/onsets.h"

typedef struct {
    FindingKey key;
    Key subject;
    Severity severity;
} Mute;

/* Starts zeroed but for `spans_hosts`. */
typedef struct {
    bool spans_hosts; /* so a finding may have another id on its own host */
    ARRAY(Mute) list;
    Snapshot rest; /* borrows all but its list of findings */
} Mutes;

Mute mute_for(const Finding *finding);
void mutes_toggle(Mutes *mutes, Mute mute);

bool mutes_hide(const Mutes *mutes, const Finding *finding);
bool mutes_hide_onset(const Mutes *mutes, const Onset *onset);

/* The snapshot without them. It lasts as long as that does, and until the next call. */
const Snapshot *mutes_apply(Mutes *mutes, const Snapshot *snapshot);

void mutes_free(Mutes *mutes);
