#include "probe/stacks/native/libraries.h"

#include "base/text.h"

#include <limits.h>
#include <unistd.h>

/* Lists of words. Programs are often built in /opt and /usr/src, so those are not in it whole. */
#define TOP_FOLDERS                                                                                \
    "/lib/ /lib64/ /usr/lib/ /usr/lib64/ /usr/include/ /usr/local/lib/ /usr/local/lib64/ "         \
    "/usr/local/include/ /usr/local/cuda /usr/local/nvidia/ /usr/mpi/ /opt/nvidia/ /opt/hpcx "     \
    "/opt/intel/ /opt/cray/ /opt/amazon/ /opt/rocm /nix/store/ /.singularity.d/"
#define INNER_FOLDERS                                                                              \
    "/site-packages/ /dist-packages/ /lib-dynload/ /include/c++/ /lib/gcc/ /lib/clang/ "           \
    "/targets/x86_64-linux/ /targets/sbsa-linux/ /spack/opt/"
#define OBJECT_NAMES                                                                               \
    "[vdso] ld-linux libc. libm. libpthread libstdc++ libgcc_s libgfortran libgomp libomp "        \
    "libiomp libmpi libopen-pal libopen-rte libpmi mca_ libucp. libucs. libuct "                   \
    "libfabric libibverbs libcuda libcublas libcudnn libcufft libcusolver libcusparse libnccl "    \
    "libnvidia libnvshmem libopenblas libmkl libtorch libc10 libamdhip libhsa librccl "            \
    "librocblas libhipblas libMIOpen libze_ libsycl libccl"
#define FUNCTION_NAMES                                                                             \
    "__ _IO_ std:: MPI_ libcudart_static cudaDevice cudaStream cudaEvent cudaMem cudaMalloc "      \
    "cudaFree cudaLaunch hipDevice hipStream hipEvent hipMem hipMalloc hipFree hipLaunch"

static bool starts_with_any(Span text, const char *prefixes)
{
    for (Span prefix; text_next_token(&prefixes, " ", &prefix);)
        if (span_equal((Span){text.start, MIN(text.length, prefix.length)}, prefix))
            return true;
    return false;
}

static bool contains_any(Span text, const char *parts)
{
    for (Span part; text_next_token(&parts, " ", &part);)
        if (memmem(text.start, text.length, part.start, part.length))
            return true;
    return false;
}

/* An environment may be anywhere, and has conda-meta/ beside its lib/. */
static bool is_in_conda(int procfs, int pid, const char *path)
{
    for (const char *lib = path; (lib = strstr(lib, "/lib/")); lib++) {
        char mark[PATH_MAX];
        text_format(mark, sizeof mark, "%d/root%.*s/conda-meta", pid, (int)(lib - path), path);
        if (faccessat(procfs, mark, F_OK, 0) == 0)
            return true;
    }
    return false;
}

bool libraries_have_source(const char *path)
{
    return starts_with_any(span_of(path), TOP_FOLDERS) ||
           contains_any(span_of(path), INNER_FOLDERS);
}

bool libraries_have_object(int procfs, int pid, const char *path)
{
    return libraries_have_source(path) ||
           starts_with_any(span_basename(span_of(path)), OBJECT_NAMES) ||
           is_in_conda(procfs, pid, path);
}

bool libraries_have_interpreter(const char *path)
{
    Span name = span_basename(span_of(path));
    return span_is(name, "python") || starts_with_any(name, "python2 python3 libpython");
}

bool libraries_have_function(const char *name)
{
    return starts_with_any(span_of(name), FUNCTION_NAMES);
}
