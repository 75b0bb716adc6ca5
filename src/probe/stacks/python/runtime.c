#include "probe/stacks/python/runtime.h"

#include "base/text.h"
#include "os/io.h"
#include "probe/stacks/python/image.h"
#include "probe/stacks/python/version.h"

#include <elf.h>
#include <stdlib.h>

enum {
    LARGEST_MAPS = 16 << 20,
    MOST_CANDIDATES = 64,
    FIRST_WITH_TABLE = 13,
};

static bool is_python(const Image *image)
{
    return image_find(image, "Py_GetVersion");
}

static uint64_t auxv_value(const Buffer *auxv, uint64_t type)
{
    const uint8_t *entries = (const uint8_t *)auxv->data;
    for (size_t at = 0; at + sizeof(Elf64_auxv_t) <= auxv->length; at += sizeof(Elf64_auxv_t))
        if (word_at(entries, at) == type)
            return word_at(entries, at + sizeof type);
    return 0;
}

static bool find_in_program(Image *image, int memory, const Buffer *auxv)
{
    return image_open_program(image, memory, auxv_value(auxv, AT_PHDR),
                              auxv_value(auxv, AT_PHNUM)) &&
           is_python(image);
}

/* A line of maps begins "start-end permissions offset", and ends with the path. The program is
 * among the candidates because the loader may have been run in its place. */
static bool is_candidate(Span line)
{
    Span name = span_basename(line);
    return (span_starts_with(name, "libpython") || span_starts_with(name, "python")) &&
           memmem(line.start, line.length, "p 00000000 ", strlen("p 00000000 "));
}

static bool find_in_libraries(Image *image, int process, int memory)
{
    Buffer maps = {0};
    io_read_file(process, "maps", &maps, LARGEST_MAPS);
    const char *cursor = buffer_text(&maps);
    bool found = false;
    Span line;
    for (int tried = 0; !found && tried < MOST_CANDIDATES && text_next_token(&cursor, "\n", &line);)
        if (is_candidate(line)) {
            found = image_open_mapped(image, memory, strtoull(line.start, NULL, 16)) &&
                    is_python(image);
            tried++;
        }
    buffer_free(&maps);
    return found;
}

static uint64_t table_entry(const PythonRuntime *runtime, size_t position)
{
    return memory_word(runtime->memory, runtime->address + position);
}

/* Takes the offsets that may differ from the table for debuggers, and checks some that may not. */
static bool apply_table(PythonRuntime *runtime)
{
    PythonLayout *layout = &runtime->layout;
    uint16_t head = (uint16_t)table_entry(runtime, TABLE_INTERPRETERS_HEAD);
    uint16_t shift = (uint16_t)(head - layout->runtime.interpreters_head);
    layout->runtime.interpreters_head = head;
    layout->runtime.main_interpreter += shift;
    layout->runtime.main_thread += shift;
    layout->interpreter.threads_head = (uint16_t)table_entry(runtime, TABLE_THREADS_HEAD);
    return table_entry(runtime, layout->table.frame) == layout->thread.frame &&
           table_entry(runtime, layout->table.native_thread_id) ==
               layout->thread.native_thread_id &&
           table_entry(runtime, layout->table.owner) == layout->frame.owner &&
           table_entry(runtime, layout->table.instructions) == layout->code.instructions;
}

static bool choose_layout(PythonRuntime *runtime, const Image *image, const PythonVersion *version,
                          Error *error)
{
    bool has_table = version->minor >= FIRST_WITH_TABLE;
    const PythonLayout *layout =
        python_layout_of(version->minor, has_table && table_entry(runtime, TABLE_FREE_THREADED));
    if (version->major != 3 || !version->is_final || !layout)
        return error_set(error, ERROR_FAILURE,
                         "it runs Python %s, and only releases of 3.9 to 3.15 can be read",
                         version->text);

    runtime->layout = *layout;
    /* Before there was a table, this debugging option made every object larger. */
    bool is_usual =
        has_table ? apply_table(runtime) : !image_find(image, "PyModule_Create2TraceRefs");
    if (!runtime->address || !is_usual)
        return error_set(error, ERROR_FAILURE,
                         "it runs a build of Python %s whose memory is laid out unusually",
                         version->text);
    return true;
}

bool python_runtime_find(PythonRuntime *runtime, int process, int memory, const Buffer *auxv,
                         Error *error)
{
    Image image;
    PythonVersion version;
    bool is_loaded =
        find_in_program(&image, memory, auxv) || find_in_libraries(&image, process, memory);
    if (!is_loaded || !python_version_read(&version, &image)) {
        error_set(error, ERROR_FAILURE, "it does not run Python");
        error->cause = CAUSE_NO_PYTHON;
        return false;
    }
    *runtime = (PythonRuntime){memory, image_find(&image, "_PyRuntime")};
    return choose_layout(runtime, &image, &version, error);
}
