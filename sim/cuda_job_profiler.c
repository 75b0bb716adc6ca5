#include "cuda_job_profiler.h"

#include <cupti_activity.h>
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define CUPTI(name) ((typeof(name) *)dlsym(RTLD_DEFAULT, #name))

enum {
    BUFFER_BYTES = 1000 * 1000
};

static const CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                           CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET};
static atomic_long kernel_count;

static void requested(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = malloc(BUFFER_BYTES);
    *size = BUFFER_BYTES;
    *most_records = 0;
}

static void completed(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
    CUpti_Activity *record = NULL;
    while (CUPTI(cuptiActivityGetNextRecord)(buffer, used, &record) == CUPTI_SUCCESS)
        kernel_count += record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    free(buffer); /* even one that the last profiler lent */
}

void profiler_start(void)
{
    CUpti_SubscriberHandle subscriber;
    printf("the profiler's subscription gave %d\n", CUPTI(cuptiSubscribe)(&subscriber, NULL, NULL));
    CUPTI(cuptiActivityRegisterCallbacks)(requested, completed);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        CUPTI(cuptiActivityEnable)(kinds[i]);
}

void profiler_stop(void)
{
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        CUPTI(cuptiActivityDisable)(kinds[i]);
    CUPTI(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    printf("the profiler saw %ld kernels\n", kernel_count);
}
