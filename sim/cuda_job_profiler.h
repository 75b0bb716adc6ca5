/* Another user of CUPTI in cuda_job. It behaves as torch.profiler does: it carries on without the
 * subscription, registers its own callbacks, and disables its kinds when it stops. */
#pragma once

/* These print what they got. The simulated CUPTI must be loaded. */
void profiler_start(void);
void profiler_stop(void);
