/* The rules about a launch's progress, and what they share. docs/why.md gives each. */
#pragma once

#include "model/findings/rules.h"
#include "model/progress/stall.h"

#define PROGRESS_SECONDS 20.0 /* for which their evidence must last */

/* One launch, as those rules see it. */
typedef struct {
    Detector *detector;
    Snapshot *snapshot;
    Launch launch;
    Stall stall;
    Key key; /* of the launch */
} LaunchCheck;

/* In this order, until one returns true: it explains the launch, or will if its evidence lasts. */
bool rules_check_missing_ranks(LaunchCheck *check);
bool rules_check_starvation(LaunchCheck *check);
bool rules_check_hang(LaunchCheck *check);
bool rules_check_input(LaunchCheck *check);

/* As detector_condition, for the whole launch. */
Condition *check_condition(LaunchCheck *check, FindingKind kind);

/* How long evidence that usually must last `seconds` must last now. */
double check_wait_seconds(const LaunchCheck *check, double seconds);

/* Counts the time for or against a kind of finding, and returns the seconds for which it has held;
 * 0 until that is long enough. */
double check_weigh(LaunchCheck *check, FindingKind kind, bool holds);

/* What a rule multiplies its least figures by, and divides its most by: under 1 while it reports
 * this kind, so that a job at a threshold does not flap. */
double check_leeway(LaunchCheck *check, FindingKind kind);

/* A rule's verdict on a rank, where 0 is none. While it reports this kind, the last other verdict
 * stands for a few seconds, so that a burst of work does not interrupt the finding. A short window
 * is judged as it ends. */
int check_hold_verdict(LaunchCheck *check, FindingKind kind, const RankSigns *rank, int verdict);

/* A report about its suspects, or about the whole launch if all or none of its ranks are. */
Report check_report(LaunchCheck *check, FindingKind kind, double seconds);

/* "rank 2", "ranks 2,5", "every rank" or "it". */
void check_word_suspects(const LaunchCheck *check, Buffer *out);

const RankSigns *check_first_suspect(const LaunchCheck *check);
