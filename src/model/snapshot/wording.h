/* The sentences of findings that begin with a job's or a program's name.
 *
 * That name can change after the rule has run: a job gets its id among several hosts, or a script's
 * name is withheld. So such a finding keeps its `predicate`, and its message is rendered from that
 * and from its subject's fields. In each function, `process` is the one that it names, or NULL. */
#pragma once

#include "model/snapshot/snapshot.h"

/* Whether its kind is one of those. */
bool finding_names_subject(const Finding *finding);

/* Sets its message, if it has a predicate. */
void finding_word(Snapshot *snapshot, Finding *finding, const Process *process);

/* Files and other hosts give only the message. This recovers the predicate, before the subject
 * changes. It stays unknown if the message does not begin as ours would. */
void finding_recover_predicate(Finding *finding, const Process *process);
