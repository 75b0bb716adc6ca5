#include "probe/places/activity.h"

#include "base/text.h"

#include <fnmatch.h>

typedef enum {
    BELOW_USER, /* a library function that the user's line is in */
    ANYWHERE,   /* also one of the user's own, or a caller of those */
    USERS_OWN,  /* only the innermost of the user's own */
} Reach;

typedef struct {
    Activity activity;
    Reach reach;
    const char *file;  /* a part of its path, or NULL for any */
    const char *names; /* patterns as for the shell, in any case, with blanks between them */
} Sign;

/* The first that matches wins. So a barrier within a checkpoint is a collective, and a loader
 * within validation is validation. */
static const Sign signs[] = {
    {ACTIVITY_DEBUGGER, BELOW_USER, "/pdb.py", "*"},
    {ACTIVITY_DEBUGGER, BELOW_USER, "pydevd", "do_wait_suspend"},
    {ACTIVITY_STARTING, BELOW_USER, NULL, "init_process_group MPI_Init* ncclCommInit*"},
    {ACTIVITY_MESSAGE, BELOW_USER, "/torch/distributed/",
     "send* recv* isend irecv batch_isend_irecv _wait_batch_p2p"},
    {ACTIVITY_MESSAGE, BELOW_USER, NULL,
     "MPI_*send* MPI_*recv* MPI_*probe* MPI_Wait* MPI_Test* ncclSend ncclRecv"},
    {ACTIVITY_COLLECTIVE, BELOW_USER, "/torch/distributed/",
     "all_* *barrier broadcast* reduce* gather* scatter* _broadcast_coalesced"},
    {ACTIVITY_COLLECTIVE, BELOW_USER, "/torch/nn/parallel/distributed.py",
     "_pre_forward _sync_* _distributed_broadcast_coalesced"},
    {ACTIVITY_COLLECTIVE, BELOW_USER, "/torch/", "backward"},
    {ACTIVITY_COLLECTIVE, BELOW_USER, NULL,
     "MPI_All* MPI_Barrier* MPI_Bcast* MPI_Reduce* MPI_Gather* MPI_Scatter* MPI_Finalize*"
     " ncclAll* ncclGroupEnd sync_global_devices"},
    {ACTIVITY_COLLECTIVE, USERS_OWN, NULL, "*all*reduce* *all*gather* barrier *_barrier"},
    {ACTIVITY_MESSAGE, USERS_OWN, NULL,
     "send recv send_*ward* recv_*ward* send_activation* recv_activation*"},
    {ACTIVITY_CHECKPOINT, BELOW_USER, "/torch/serialization.py", "*"},
    {ACTIVITY_CHECKPOINT, BELOW_USER, "/torch/distributed/checkpoint/", "*"},
    {ACTIVITY_CHECKPOINT, ANYWHERE, NULL,
     "checkpoint ckpt save save_* _save* *write*checkpoint* *save*checkpoint* *write*restart*"
     " MPI_File_* H5Dwrite"},
    {ACTIVITY_COMPILING, ANYWHERE, NULL,
     "compile compile_* _compile _compile_* backend_compile* _jit_compile _run_ninja_build"
     " autotune* warmup* warm_up* nvrtcCompileProgram"},
    {ACTIVITY_STARTING, BELOW_USER, "<frozen importlib", "*"},
    {ACTIVITY_STARTING, ANYWHERE, NULL, "from_pretrained load_checkpoint load_model *download*"},
    {ACTIVITY_VALIDATION, ANYWHERE, NULL,
     "*validat* *evaluat* run_eval* eval_* val_* test_epoch estimate_loss"},
    {ACTIVITY_LOADING, BELOW_USER, "/torch/utils/data/", "__next__ __iter__ _next_data fetch"},
    {ACTIVITY_LOADING, BELOW_USER, "/tensorflow/python/data/", "__next__"},
    {ACTIVITY_LOADING, BELOW_USER, "/nvidia/dali/", "__next__"},
    {ACTIVITY_LOADING, ANYWHERE, NULL,
     "__getitem__ __getitems__ next_batch get_batch load_batch read_batch *collate*"},
    {ACTIVITY_GPU_WAIT, BELOW_USER, NULL,
     "*synchronize block_until_ready cudaMemcpy cuMemcpy* hipMemcpy"},
    {ACTIVITY_AWAITING_WORK, BELOW_USER, NULL,
     "accept accept4 serve_forever wait_for_termination raw_input prompt"},
    {ACTIVITY_AWAITING_WORK, BELOW_USER, "/ipykernel/kernelapp.py", "start"},
    {ACTIVITY_AWAITING_WORK, BELOW_USER, "/uvicorn/", "run"},
    {ACTIVITY_AWAITING_WORK, BELOW_USER, "/ray/_private/worker.py", "main_loop"},
    {ACTIVITY_AWAITING_WORK, BELOW_USER, "/multiprocessing/resource_tracker.py", "main"},
    {ACTIVITY_AWAITING_WORK, BELOW_USER, "/multiprocessing/forkserver.py", "main"},
    {ACTIVITY_QUEUE, BELOW_USER, "/queue.py", "get"},
    {ACTIVITY_QUEUE, BELOW_USER, "/multiprocessing/", "get next recv map"},
    {ACTIVITY_PREPARING, USERS_OWN, NULL,
     "<module> *set*up* *start*up* init* __init__ prep* build* load* *compil* *tokeni[sz]* *warm*"},
};

const char *frame_bare_name(const ThreadFrame *frame)
{
    const char *name = frame->function + strlen(frame->function);
    while (name > frame->function && name[-1] != '.' && name[-1] != ':')
        name--;
    return name;
}

static bool shows_sign(const ThreadFrame *frame, const Sign *sign)
{
    if (sign->file && !strstr(frame->file, sign->file))
        return false;

    /* PyTorch's activation checkpointing is part of every step, and writes nothing. */
    if (sign->activity == ACTIVITY_CHECKPOINT && strstr(frame->file, "/torch/utils/checkpoint.py"))
        return false;
    const char *name = frame_bare_name(frame);
    const char *names = sign->names;
    for (Span next; text_next_token(&names, " ", &next);) {
        char pattern[48];
        text_copy_span(pattern, sizeof pattern, next);
        if (fnmatch(pattern, name, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

ActivityMatch activity_recognise(const ThreadFrame *frames, size_t count, size_t library_count)
{
    TABLE_EACH (sign, signs) {
        size_t first = sign->reach == USERS_OWN ? library_count : 0;
        size_t end = sign->reach == BELOW_USER  ? library_count
                     : sign->reach == USERS_OWN ? MIN(first + 1, count)
                                                : count;
        for (size_t depth = end; depth-- > first;)
            if (shows_sign(&frames[depth], sign))
                return (ActivityMatch){sign->activity,
                                       depth < library_count ? &frames[depth] : NULL};
    }
    return (ActivityMatch){ACTIVITY_OTHER};
}
