#include "source/demo_kernels.h"

typedef struct {
    const char *name;
    double runs; /* in a step */
    double part; /* of its kind's time, in percent */
} DemoKernel;

#define ELEMENTWISE(functor, operands)                                                             \
    "void at::native::vectorized_elementwise_kernel<4, at::native::" functor                       \
    ", std::array<char*, " #operands "ul> >(int, at::native::" functor                             \
    ", std::array<char*, " #operands "ul>)"
#define GEMM(types, layout, tile)                                                                  \
    "sm90_xmma_gemm_" types "_f32_" layout "_n_tilesize" tile                                      \
    "_warpgroupsize2x1x1_execute_segment_k_off_kernel__5x_cublas"
#define CONVOLUTION(pass)                                                                          \
    "sm90_xmma_" pass "_implicit_gemm_f32f32_tf32f32_f32_nhwckrsc_nhwc_tilesize128x128x32_"        \
    "warpgroupsize1x1x1_g1_execute_segment_k_off_kernel__5x_cudnn"
#define FLASH(pass, parameters)                                                                    \
    "void pytorch_flash::flash_" pass "_kernel<Flash_" parameters                                  \
    "_kernel_traits<128, 128, 64, 4, cutlass::bfloat16_t>, false, true>(pytorch_flash::"           \
    "Flash_" parameters "_params)"
#define OPTIMISER(functor, depth)                                                                  \
    "void at::native::(anonymous namespace)::multi_tensor_apply_kernel<at::native::(anonymous "    \
    "namespace)::TensorListMetadata<" #depth ">, at::native::(anonymous namespace)::" functor      \
    "<float, " #depth "> >(at::native::(anonymous namespace)::TensorListMetadata<" #depth          \
    ">, at::native::(anonymous namespace)::" functor "<float, " #depth ">)"
#define NCCL(collective) "ncclDevKernel_" collective "_RING_LL(ncclDevKernelArgsStorage<4096ul>)"

/* Each list ends in a row without a name. */
static const DemoKernel transformer[] = {
    {GEMM("bf16bf16_bf16f32", "tn", "128x256x64"), 225, 24},
    {GEMM("bf16bf16_bf16f32", "nn", "256x128x64"), 225, 22},
    {GEMM("bf16bf16_bf16f32", "nt", "128x256x64"), 225, 21},
    {FLASH("bwd_dq_dk_dv_loop_seqk_parallel", "bwd"), 32, 11.5},
    {FLASH("fwd", "fwd"), 32, 5},
    {OPTIMISER("FusedAdamMathFunctor", 4), 46, 3.9},
    {ELEMENTWISE("CUDAFunctor_add<c10::BFloat16>", 3), 290, 2.9},
    {"triton_poi_fused_mul_silu_4", 64, 2.6},
    {"triton_red_fused_add_mean_mul_pow_rsqrt_1", 130, 2.2},
    {"void llama::rotary_embedding<__nv_bfloat16, 128>(__nv_bfloat16*, float const*, int)", 128,
     1.7},
    {ELEMENTWISE("CUDAFunctor_add<float>", 3), 97, 1.4},
    {"void llama::cross_entropy<1024>(float*, __nv_bfloat16 const*, long const*, int)", 2, 1.2},
    {ELEMENTWISE("FillFunctor<float>", 1), 135, 0.57},
    {ELEMENTWISE("FillFunctor<long>", 1), 12, 0.03},
    {0},
};

static const DemoKernel convolutional[] = {
    {CONVOLUTION("wgrad"), 53, 24},
    {CONVOLUTION("dgrad"), 52, 21},
    {CONVOLUTION("fprop"), 53, 19},
    {"void cudnn::bn_bw_1C11_kernel_new<float, float, float2, 512, true, 1>(float, float)", 53, 14},
    {"void cudnn::bn_fw_tr_1C11_kernel_NCHW<float, float, int, 512, true, 1>(float, float)", 53, 9},
    {ELEMENTWISE("CUDAFunctor_add<float>", 3), 32, 7.5},
    {OPTIMISER("FusedSgdMathFunctor", 3), 6, 4},
    {GEMM("f32f32_tf32f32", "tn", "128x128x32"), 3, 1.5},
    {0},
};

static const DemoKernel sharded[] = {
    {NCCL("AllGather"), 66, 56},
    {NCCL("ReduceScatter_Sum_bf16"), 33, 43.6},
    {NCCL("AllReduce_Sum_f32"), 2, 0.4},
    {0},
};

static const DemoKernel replicated[] = {{NCCL("AllReduce_Sum_f32"), 12, 100}, {0}};

typedef struct {
    int pid;
    const DemoKernel *computing, *communicating;
    double steps_per_second;
    double compute, communication, copies; /* in percent of its time */
    double step_mib;                       /* copied to the GPU */
    bool is_pageable;
    double silent_seconds; /* since its last kernel ended, when the demo starts; 0 if it goes on */
} DemoTrace;

/* Rank 2 of the first job is on the hot GPU, so the others wait for it in their collectives. */
static const DemoTrace traces[] = {
    {41822, transformer, sharded, 0.8, 53, 41, 1, 64},
    {41823, transformer, sharded, 0.8, 52, 41, 1, 64},
    {41824, transformer, sharded, 0.8, 90, 8, 1, 64},
    {41825, transformer, sharded, 0.8, 54, 40, 1, 64},
    {52310, convolutional, NULL, 9.6, 44, 0, 7, 74, true},
    {52317, convolutional, NULL, 6.2, 29, 0, 5, 74, true},
    {52324, convolutional, NULL, 10, 45, 0, 8, 74, true},
    {52331, convolutional, NULL, 2.8, 13, 0, 2, 74, true},
    {70511, transformer, replicated, 2.5, 81, 12, 1, 8, .silent_seconds = 840},
    {70512, transformer, replicated, 2.5, 80, 13, 1, 8, .silent_seconds = 840},
};

static Value counter(double number)
{
    return value_number((double)(int64_t)number);
}

/* Time that runs up to 1% fast or slow, and never backwards. */
static double uneven(double seconds, int salt)
{
    double period = 17 + salt % 13;
    double phase = seconds / period - (double)(int64_t)(seconds / period);
    return seconds + 0.01 * period * MIN(phase, 1 - phase);
}

/* Adds the launches to the row, and returns the nanoseconds. */
static double run_kernels(Snapshot *snapshot, Trace *row, const DemoKernel *kernels,
                          double steps_per_second, double percent)
{
    double seconds = row->traced_ns.number / 1e9;
    double total = 0;
    for (const DemoKernel *kernel = kernels; kernel && kernel->name; kernel++) {
        double own = uneven(seconds, value_int(row->pid) + 5 * (int)(kernel - kernels));
        Kernel runs = {row->trace_id, value_text(kernel->name),
                       counter(own * steps_per_second * kernel->runs),
                       counter(own * 1e9 * percent / 100 * kernel->part / 100)};
        value_accumulate(&row->launch_count, runs.launch_count);
        total += runs.time_ns.number;
        if (snapshot->groups & GROUP_KERNELS)
            ARRAY_ADD(snapshot->kernels, runs);
    }
    return total;
}

static void add_trace(Snapshot *snapshot, const DemoTrace *trace, const Process *process,
                      double seconds)
{
    double silence = trace->silent_seconds > 0 ? MAX(trace->silent_seconds + seconds, 0) : 0;
    double traced = MAX(process->run_seconds.number - silence, 0);
    double to_device = traced * trace->steps_per_second * trace->step_mib * MIB;
    Trace row = {
        .trace_id = snapshot_printf(snapshot, "demo-%d", trace->pid),
        .pid = process->pid,
        .name = process->name,
        .rank = process->rank,
        .job_id = process->job_id,
        .ended = value_number(false),
        .age_seconds = value_number(silence + 0.4),
        .held_seconds = value_number(silence),
        .start_us = counter((snapshot->time - process->run_seconds.number) * 1e6),
        .dropped_count = value_number(0),
        .late_count = value_number(0),
        .device = value_number(0),
        .gpu = process->gpu,
        .traced_ns = counter(traced * 1e9),
        .to_device_bytes = counter(to_device),
        .to_host_bytes = counter(to_device / 4096),
        .pageable_to_device_bytes = counter(to_device * trace->is_pageable),
        .pageable_to_host_bytes = counter(to_device / 4096),
        .on_device_bytes = counter(to_device * 3),
        .lineage = snapshot_printf(snapshot, "%d,%d", trace->pid, value_int(process->ppid)),
    };
    row.compute_ns = counter(
        run_kernels(snapshot, &row, trace->computing, trace->steps_per_second, trace->compute));
    row.communication_ns = counter(run_kernels(snapshot, &row, trace->communicating,
                                               trace->steps_per_second, trace->communication));
    row.kernel_ns = counter(row.compute_ns.number + row.communication_ns.number);
    row.busy_ns = counter(row.kernel_ns.number + traced * 1e9 * trace->copies / 100);
    row.short_gap_ns = counter(row.launch_count.number * 100);
    ARRAY_ADD(snapshot->traces, row);
}

void demo_kernels_describe(Snapshot *snapshot, double seconds)
{
    TABLE_EACH (trace, traces) {
        const Process *process = snapshot_process(snapshot, value_number(trace->pid));
        if (process)
            add_trace(snapshot, trace, process, seconds);
    }
}
