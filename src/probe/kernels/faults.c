#include "probe/kernels/faults.h"

#include "tracer/cupti_abi.h"

#include <errno.h>
#include <string.h>

#define CURE_CUPTI "Set WARPTOP_CUPTI to the path of a libcupti.so of CUDA 11.8 to 13"

void trace_fault_of_header(Error *error, const TraceHeader *header)
{
    const char *detail = header->detail;
    const char *cure = "";
    switch (header->fault) {
    case TRACE_NO_FAULT:
        return;
    case TRACE_NO_CUPTI:
        error_set(error, ERROR_FAILURE, "NVIDIA's CUPTI library %s%s",
                  *detail ? "cannot be loaded: " : "was not found", detail);
        cure = CURE_CUPTI ". PyTorch and the CUDA toolkit each come with one";
        break;
    case TRACE_UNKNOWN_VERSION:
        error_set(error, ERROR_FAILURE, "%s is CUPTI of version %d, which warptop does not know",
                  detail, header->code);
        cure = CURE_CUPTI;
        break;
    case TRACE_OTHER_PROFILER:
        error_set(error, ERROR_FAILURE, "another profiler has CUPTI, which serves only one");
        cure = "Run without Nsight, torch.profiler, cuda-gdb or compute-sanitizer";
        break;
    case TRACE_CUPTI_FAILED:
        error_set(error, ERROR_FAILURE, "CUPTI's %s failed with code %d", detail, header->code);
        cure = header->code == ACTIVITY_NOT_INITIALIZED
                   ? "Check that CUDA sees a GPU, and set WARPTOP_CUPTI to a CUPTI that is no "
                     "newer than the driver"
                   : "Check that CUDA works without tracing, or set WARPTOP_CUPTI to another CUPTI";
        break;
    case TRACE_BAD_TIMES:
        error_set(error, ERROR_FAILURE, "CUPTI kept giving bad timestamps, so tracing was stopped");
        break;
    case TRACE_NO_RESOURCES:
        error_set(error, ERROR_FAILURE, "the tracer could not get %s: %s", detail,
                  strerror(header->code));
        break;
    default:
        trace_fault_of_reading(error, EBADMSG);
    }
    error_add_cure(error, cure);
}

void trace_fault_of_writing(Error *error, int code)
{
    error_set(error, ERROR_FAILURE, "the trace cannot be written: %s", strerror(code));
    error_add_cure(error, code == EFBIG ? "Raise 'ulimit -f'"
                                        : "Make room, or set WARPTOP_TRACE_ROOT to another folder");
}

void trace_fault_of_reading(Error *error, int code)
{
    error_set(error, ERROR_FAILURE, "the trace cannot be read: %s",
              code == EBADMSG ? "its file is damaged, or is of another version of warptop"
                              : strerror(code));
}
