/* Runtime power management. A GPU falls asleep some seconds after its last use, and reading its
 * sensors counts as use. Nothing here does. */
#pragma once

#include "probe/gpu/drm/cards.h"

/* Or is about to be. */
bool drm_is_asleep(Procfs *device);

/* How long an idle GPU's sensors must be left alone for it to fall asleep; 0 if it never would, as
 * when it is told not to, or drives a display. */
double drm_seconds_to_sleep(const DrmCard *card, Procfs *folder, Procfs *device);
