#include "view/tui/mutes.h"

Mute mute_for(const Finding *finding)
{
    return (Mute){finding_key(finding), finding_subject_key(finding),
                  (Severity)MAX(value_int(finding->severity), 0)};
}

static bool covers(const Mutes *mutes, const Mute *mute, Mute other)
{
    return other.severity >= mute->severity &&
           (key_equal(KEY(mute->key), KEY(other.key)) ||
            (mutes->spans_hosts && key_equal(mute->subject, other.subject)));
}

static bool any_covers(const Mutes *mutes, Mute other)
{
    ARRAY_EACH (mute, mutes->list)
        if (covers(mutes, mute, other))
            return true;
    return false;
}

void mutes_toggle(Mutes *mutes, Mute mute)
{
    if (any_covers(mutes, mute))
        ARRAY_KEEP(kept, mutes->list, !covers(mutes, kept, mute));
    else
        ARRAY_ADD(mutes->list, mute);
}

bool mutes_hide(const Mutes *mutes, const Finding *finding)
{
    return mutes->list.count && any_covers(mutes, mute_for(finding));
}

bool mutes_hide_onset(const Mutes *mutes, const Onset *onset)
{
    return any_covers(mutes, (Mute){onset->key, .severity = onset->severity});
}

const Snapshot *mutes_apply(Mutes *mutes, const Snapshot *snapshot)
{
    if (!mutes->list.count)
        return snapshot;
    FindingList findings = mutes->rest.findings;
    findings.count = 0;
    ARRAY_EACH (finding, snapshot->findings)
        if (!mutes_hide(mutes, finding))
            ARRAY_ADD(findings, *finding);
    mutes->rest = *snapshot;
    mutes->rest.findings = findings;
    return &mutes->rest;
}

void mutes_free(Mutes *mutes)
{
    ARRAY_FREE(mutes->list);
    ARRAY_FREE(mutes->rest.findings);
}
