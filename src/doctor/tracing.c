/* Whether `run --kernels` can work. It is optional, so a failure is only a note. */
#include "doctor/diagnosis.h"
#include "os/child.h"
#include "os/io.h"
#include "probe/kernels/folder.h"
#include "probe/kernels/traced_process.h"

#include <dlfcn.h>
#include <errno.h>

#define NAME "kernels"
#define CANNOT "'run --kernels' cannot trace here: "

/* In a child, since some versions of CUPTI crash where the driver is not in order. */
static void try_tracer(int socket, const void *argument)
{
    const TraceFolder *folder = argument;
    trace_folder_inject(folder);
    void *cuda = dlopen("libcuda.so.1", RTLD_LAZY);
    int (*start_cuda)(unsigned) = cuda ? dlsym(cuda, "cuInit") : NULL;
    if (start_cuda)
        start_cuda(0);

    /* CUDA has done this, unless it could not start. The trace then still tells of CUPTI. */
    void *tracer = dlopen(folder->library, RTLD_NOW);
    int (*start_tracer)(void) = tracer ? dlsym(tracer, "InitializeInjection") : NULL;
    const char *complaint = start_tracer ? "" : dlerror();
    if (start_tracer)
        start_tracer();
    io_send_all(socket, complaint, strlen(complaint) + 1);
}

static void explain_trace(Diagnosis *diagnosis, const TraceFolder *folder)
{
    TraceNames names = {0};
    TracedFile file = {0};
    const TraceHeader *header = &file.contents.header;
    trace_names_list(&names, folder->listing, 1);
    if (names.count)
        traced_process_read(&file, folder->listing, names.items->text, NULL);

    if (!names.count)
        diagnosis_add(diagnosis, NAME, VERDICT_NOTE, NULL, CANNOT "the tracer wrote nothing");
    else if (!file.fault.kind || file.was_cut_short)
        diagnosis_add(diagnosis, NAME, VERDICT_OK, NULL,
                      "'run --kernels' can trace, with the program's own CUPTI or else %s",
                      header->cupti_path);
    else if (header->fault == TRACE_NO_CUPTI && !*header->detail)
        diagnosis_add(diagnosis, NAME, VERDICT_NOTE,
                      "For others, set WARPTOP_CUPTI to a libcupti.so",
                      "CUPTI was not found, so 'run --kernels' can trace only programs that come "
                      "with it, as PyTorch does");
    else
        diagnosis_add(diagnosis, NAME, VERDICT_NOTE, *file.fault.cure ? file.fault.cure : NULL,
                      CANNOT "%s", file.fault.problem);
    buffer_free(&file.contents.bytes);
    ARRAY_FREE(names);
}

void diagnose_tracing(Diagnosis *diagnosis, double seconds)
{
    TraceFolder folder = {0};
    Error error = {0};
    if (!trace_folder_make(&folder, &error)) {
        diagnosis_add(diagnosis, NAME, VERDICT_NOTE, error.cure, CANNOT "%s", error.problem);
        return;
    }
    Buffer reply = {0};
    int failure = child_collect(try_tracer, &folder, seconds, &reply);
    if (!reply.length)
        diagnosis_add(diagnosis, NAME, VERDICT_NOTE, "Set WARPTOP_CUPTI to another libcupti.so",
                      CANNOT "CUDA %s while starting with CUPTI",
                      failure == ETIMEDOUT ? "did not answer in time" : "crashed");
    else if (*reply.data)
        diagnosis_add(diagnosis, NAME, VERDICT_NOTE, NULL, CANNOT "%s", buffer_text(&reply));
    else
        explain_trace(diagnosis, &folder);
    buffer_free(&reply);
    trace_folder_remove(&folder);
}
