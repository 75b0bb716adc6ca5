#include "probe/stacks/python/frame.h"

enum {
    POINTER_TAGS = 3, /* from 3.14 */
    INSTRUCTION_SIZE = 2,
};

static bool is_running(const PythonLayout *layout, const uint8_t *bytes, Address code)
{
    if (layout->minor == 9)
        return bytes[layout->frame.state] == 1;
    if (layout->minor == 10)
        return bytes[layout->frame.state] == 0;
    if (layout->minor <= 13) /* its stack pointer is in a register */
        return int_at(bytes, layout->frame.state) == -1;
    return code; /* which returning clears */
}

bool python_frame_read(PythonFrame *frame, const PythonLayout *layout, PageCache *pages,
                       Address address)
{
    uint8_t bytes[LARGEST_STRUCT];
    if (!page_cache_read(pages, address, bytes, layout->frame.size))
        return false;
    int owner = layout->frame.owner ? bytes[layout->frame.owner] : 0;
    *frame =
        (PythonFrame){address, word_at(bytes, layout->frame.previous),
                      .is_entry = owner >= OWNED_BY_C, .is_generator = owner == OWNED_BY_GENERATOR};
    if (frame->is_entry)
        return true;
    frame->code = word_at(bytes, layout->frame.code) & ~(Address)POINTER_TAGS;
    frame->globals = word_at(bytes, layout->frame.globals);
    frame->position = layout->code.instructions
                          ? word_at(bytes, layout->frame.instruction)
                          : (uint64_t)int_at(bytes, layout->frame.instruction);
    if (layout->frame.tlbc_index)
        frame->thread_copy = (uint32_t)int_at(bytes, layout->frame.tlbc_index);
    frame->is_running = is_running(layout, bytes, frame->code);
    return true;
}

Address python_frame_current(const PythonRuntime *runtime, Address thread)
{
    const PythonLayout *layout = &runtime->layout;
    Address frame = memory_word(runtime->memory, thread + layout->thread.frame);
    bool is_cframe = frame && (layout->minor == 11 || layout->minor == 12);
    return is_cframe ? memory_word(runtime->memory, frame + layout->thread.frame_in_cframe) : frame;
}

static Address first_instruction(const PythonFrame *frame, const PythonRuntime *runtime,
                                 const Code *code)
{
    if (!frame->thread_copy)
        return frame->code + runtime->layout.code.instructions;
    Address copies = code->thread_copies + sizeof(uint64_t); /* after their count */
    return memory_word(runtime->memory, copies + frame->thread_copy * sizeof(Address));
}

bool python_frame_locate(const PythonFrame *frame, const PythonRuntime *runtime, const Code *code,
                         int64_t *index)
{
    if (!runtime->layout.code.instructions) {
        *index = (int64_t)frame->position;
        if (runtime->layout.minor == 9 && *index > 0) /* which counts bytes */
            *index /= INSTRUCTION_SIZE;
        return *index >= -1;
    }
    *index =
        (int64_t)(frame->position - first_instruction(frame, runtime, code)) / INSTRUCTION_SIZE;
    return *index >= -1 && *index < code->length;
}
