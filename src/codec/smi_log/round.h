/* Tells when rows stop being about one moment: when one says again what another has said. */
#pragma once

#include "base/index.h"
#include "codec/smi_log/row.h"

/* A zeroed one is empty. Clear and free it as the Index that it is. */
typedef Index Round;

bool round_repeats(const Round *round, const Row *row);
void round_add(Round *round, const Row *row);
