#include "model/summary/phases.h"

#include "model/summary/summary.h"

static PhaseSummary *find_phase(Phases *phases, const Summary *whole, const char *name)
{
    size_t position = index_find(&phases->index, KEY(key_text(name)));
    if (position != INDEX_NONE || phases->list.count >= PHASES_MOST)
        return position == INDEX_NONE ? NULL : &phases->list.items[position];

    PhaseSummary phase = {strdup(name), calloc(1, sizeof(Summary))};
    if (!phase.name || !phase.summary || !ARRAY_ADD(phases->list, phase)) {
        free(phase.name);
        free(phase.summary);
        return NULL;
    }
    *phase.summary = (Summary){whole->subject, whole->ignored, .is_phase = true};
    phase.summary->subject.exit_code = (Value){0};
    index_add(&phases->index, KEY(key_text(name)), phases->list.count - 1);
    return &phases->list.items[phases->list.count - 1];
}

static void note_time(PhaseSummary *phase, const PhaseMark *mark)
{
    uint64_t tracker = key_value(mark->tracker_id);
    if (!index_has(&phase->trackers, KEY(tracker)) && ARRAY_ADD(phase->times, (PhaseTime){tracker}))
        index_add(&phase->trackers, KEY(tracker), phase->times.count - 1);
    size_t position = index_find(&phase->trackers, KEY(tracker));
    if (position < phase->times.count && value_known(mark->seconds))
        phase->times.items[position].seconds = mark->seconds.number;
}

void phases_add(Phases *phases, const Summary *whole, const Snapshot *snapshot)
{
    ARRAY_EACH (mark, snapshot->phases) {
        PhaseSummary *phase =
            value_known(mark->name) ? find_phase(phases, whole, mark->name.text) : NULL;
        if (!phase)
            continue;
        note_time(phase, mark);
        bool has_levels = value_true(mark->has_levels);
        bool has_means = value_true(mark->has_means);
        if (phase->last_sample == whole->samples || !(has_levels || has_means))
            continue;
        phase->last_sample = whole->samples;
        summary_add_at(phase->summary, snapshot,
                       !has_means    ? SAMPLE_OPENING
                       : !has_levels ? SAMPLE_CLOSING
                                     : SAMPLE_WITHIN);
    }
}

/* Ranks go through a phase side by side, and a tracker's runs one after another. */
void phases_finish(Phases *phases, const Summary *whole)
{
    ARRAY_EACH (phase, phases->list) {
        double seconds = 0;
        ARRAY_EACH (time, phase->times)
            seconds =
                whole->has_several_files ? MAX(seconds, time->seconds) : seconds + time->seconds;
        phase->summary->subject.run_seconds = whole->is_cut ? (Value){0} : value_number(seconds);
        summary_finish(phase->summary);
    }
}

void phases_free(Phases *phases)
{
    ARRAY_EACH (phase, phases->list) {
        summary_free(phase->summary);
        free(phase->summary);
        free(phase->name);
        ARRAY_FREE(phase->times);
        index_free(&phase->trackers);
    }
    ARRAY_FREE(phases->list);
    index_free(&phases->index);
}
