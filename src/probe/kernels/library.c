#include "probe/kernels/library.h"

extern const char tracer_start[] __attribute__((visibility("hidden")));
extern const char tracer_end[] __attribute__((visibility("hidden")));

__asm__(".pushsection .rodata.tracer, \"a\"\n"
        "tracer_start: .incbin \"" TRACER_PATH "\"\n"
        "tracer_end:\n"
        ".popsection");

Span tracer_library(void)
{
    return (Span){tracer_start, (uintptr_t)tracer_end - (uintptr_t)tracer_start};
}
