/* amdgpu's binary gpu_metrics file, for what no other file has: energy and throttling. */
#pragma once

#include "base/text.h"
#include "model/schema/value.h"

/* What held the clocks down, each counted in the firmware's ticks. */
typedef enum {
    RESIDENCY_PROCHOT,
    RESIDENCY_POWER,
    RESIDENCY_CHIP_HEAT,
    RESIDENCY_REGULATOR_HEAT,
    RESIDENCY_MEMORY_HEAT,
    RESIDENCY_COUNT
} Residency;

/* What a version lacks is unsupported, as is everything in a version or size that is not known. */
typedef struct {
    Value energy_joules;
    Value throttle_status; /* the low 48 bits of indep_throttle_status */
    Value ticks, residencies[RESIDENCY_COUNT];
    bool is_instincts; /* no Radeon has this version */
} AmdMetrics;

AmdMetrics amd_metrics_parse(Span bytes);

/* ThrottleReason bits. `is_hot` is whether a sensor is anywhere near its limit. */
unsigned amd_throttle_reasons(uint64_t throttle_status, bool is_hot);
