/* What the simulated libcuda shares with the simulated CUPTI and with cuda_job. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char name[96];
    int index; /* among the scene's GPUs */
    bool is_visible, is_mig;
    unsigned char gpu_uuid[16], uuid[16]; /* the latter is the instance's under MIG */
} SimDevice;

typedef enum {
    SIM_KERNEL,
    SIM_COPY,
    SIM_MEMSET,
    SIM_HANG,   /* a kernel that lasts until SIM_FINISH */
    SIM_FINISH, /* at `end` */
    SIM_LOSS,   /* of as many records as `bytes` says */
} SimWorkKind;

typedef struct {
    SimWorkKind kind;
    const char *name;
    uint64_t start, end; /* nanoseconds on CLOCK_REALTIME */
    uint64_t bytes;
    uint32_t device, graph;
    uint8_t direction, source, destination; /* as CUPTI numbers them */
} SimWork;

typedef struct {
    void (*found)(const SimDevice *device, int ordinal);
    void (*worked)(const SimWork *work);
} SimObserver;

void sim_cuda_observe(const SimObserver *observer);

/* Tells the observer, on the calling thread. */
void sim_cuda_report(const SimWork *work);

uint64_t sim_cuda_now(void);
void sim_cuda_sleep_until(uint64_t time);
