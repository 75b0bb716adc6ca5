/* What shows, for a sparing demand, that a reading is as it was and need not be taken again.
 * Values only ever come from their own calls. Each is still taken once a minute, so a proof that
 * some driver belies costs no more than that delay. */
#pragma once

#include "probe/gpu/nvml/reading.h"

#define PROOF_SECONDS 60.0

/* Reads the recovery action and, for a sparing demand, the fields that mirror other readings. */
Reader read_health_fields;

/* Those fields agree with what the reading's own call last gave. */
Proof fields_agree;

/* The GPU has been idle since it was read; and for the second, no SM was active then. */
Proof stayed_idle, stayed_inactive;

Proof is_unsupported;

/* Nothing shows the link, and an old reading can only delay a finding about it, not cause one. */
Proof link_is_of_no_concern;
