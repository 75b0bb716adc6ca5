#include "source/demo_stacks.h"

enum {
    SAMPLES = 10,
    FFMPEG = 63388,
    RUNS = -1 /* in place of a Wait */
};

typedef struct {
    int first_pid, count, step; /* of the processes that are here */
    int owner_pid;              /* 0 for their own */
    const char *file;
    int line;
    const char *function, *call;
    Activity activity;
    int wait, samples;
} DemoPlace;

static const DemoPlace places[] = {
    {41822, 4, 1, 0, "train.py", 212, "train_step", "Tensor.backward", ACTIVITY_COLLECTIVE,
     WAIT_LOCK, 6},
    {41822, 4, 1, 0, "train.py", 207, "train_step", "Module._wrapped_call_impl", ACTIVITY_OTHER,
     RUNS, 4},
    {52310, 3, 7, 0, "sweep.py", 61, "train", "synchronize", ACTIVITY_GPU_WAIT, RUNS, SAMPLES},
    {52331, 1, 1, 0, "sweep.py", 34, "augment", NULL, ACTIVITY_OTHER, RUNS, SAMPLES},
    {30977, 1, 1, 0, NULL, 0, NULL, "IPKernelApp.start", ACTIVITY_AWAITING_WORK, WAIT_CONNECTION,
     SAMPLES},
    {61204, 1, 1, 0, NULL, 0, NULL, "EngineCore.step", ACTIVITY_OTHER, RUNS, SAMPLES},
    {70511, 1, 1, 0, "finetune.py", 96, "train_step", NULL, ACTIVITY_OTHER, RUNS, SAMPLES},
    {70512, 1, 1, 0, "finetune.py", 91, "train_step", "_BaseDataLoaderIter.__next__",
     ACTIVITY_LOADING, WAIT_POLL, SAMPLES},
    {70560, 1, 1, 70512, "data.py", 48, "Shards.__getitem__", NULL, ACTIVITY_LOADING, WAIT_SOCKET,
     SAMPLES},
};

static void add_frames(Snapshot *snapshot, const Stack *stack)
{
    Value unknown = value_unknown(VALUE_UNSUPPORTED);
    bool has_call = value_known(stack->call);
    if (has_call)
        ARRAY_ADD(snapshot->frames,
                  (StackFrame){stack->stack_id, value_number(0), stack->call, unknown, unknown});
    if (value_known(stack->file))
        ARRAY_ADD(snapshot->frames, (StackFrame){stack->stack_id, value_number(has_call),
                                                 stack->function, stack->file, stack->line});
}

static int by_pid_then_samples(const void *first, const void *second)
{
    const Stack *a = first;
    const Stack *b = second;
    int order = COMPARE(a->pid.number, b->pid.number);
    return order ? order : COMPARE(b->sample_count.number, a->sample_count.number);
}

void demo_stacks_describe(Snapshot *snapshot)
{
    const Value none = value_unknown(VALUE_NONE);
    TABLE_EACH (place, places) {
        Stack stack = {
            .name = value_text("python"),
            .function = value_text(place->function),
            .file = value_text(place->file),
            .line = place->file ? value_number(place->line) : none,
            .call = value_text(place->call),
            .activity = value_number(place->activity),
            .state = value_number(place->wait == RUNS ? STATE_RUNNING : STATE_SLEEPING),
            .waits_for = place->wait == RUNS ? none : value_number(place->wait),
            .sample_count = value_number(place->samples),
            .share_percent = value_number(100.0 * place->samples / SAMPLES),
            .stack_id = snapshot_printf(snapshot, "%d", (int)(place - places)),
        };
        add_frames(snapshot, &stack);
        for (int i = 0; i < place->count; i++) {
            stack.pid = value_number(place->first_pid + i * place->step);
            stack.owner_pid = place->owner_pid ? value_number(place->owner_pid) : stack.pid;
            ARRAY_ADD(snapshot->stacks, stack);
        }
    }
    ARRAY_ADD(snapshot->stacks,
              (Stack){value_number(FFMPEG), value_number(FFMPEG), value_text("ffmpeg"),
                      .activity = value_unknown(VALUE_UNSUPPORTED),
                      .state = value_number(STATE_RUNNING), .sample_count = value_number(SAMPLES),
                      .share_percent = value_number(100),
                      .unread_reason = value_text("it runs no Python")});
    ARRAY_SORT(snapshot->stacks, by_pid_then_samples);
}
