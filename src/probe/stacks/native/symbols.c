#include "probe/stacks/native/symbols.h"

#include "probe/stacks/native/libraries.h"
#include "probe/stacks/native/names.h"
#include "probe/stacks/native/source.h"

#include <inttypes.h>

typedef struct NamedFrame {
    uint64_t address;
    ThreadFrame frame;
} NamedFrame;

/* Moves the text into the arena. */
static const char *keep(Symbols *symbols, Buffer *text)
{
    const char *copy = arena_copy(&symbols->texts, buffer_text(text), text->length);
    buffer_free(text);
    return copy ? copy : "";
}

/* In a stripped object libdw may offer a mere label, however far away. */
static const char *find_symbol(const Object *object, uint64_t address)
{
    uint64_t offset;
    Elf64_Sym symbol;
    const char *name =
        libdw.dwfl_module_addrinfo(object->module, address, &offset, &symbol, NULL, NULL, NULL);
    return name && offset < symbol.st_size ? name : NULL;
}

/* A function without a name goes by the address that addr2line takes. */
static Buffer function_of(const SourcePlace *place, const Object *object, uint64_t address)
{
    Buffer function = {0};
    bool symbol_says_more = place->symbol && (!place->name || name_is_qualified(place->symbol));
    if (symbol_says_more || place->name) {
        name_add_readable(&function, symbol_says_more ? place->symbol : place->name);
    } else {
        uint64_t bias = object->extent.start;
        libdw.dwfl_module_getelf(object->module, &bias);
        buffer_printf(&function, "0x%" PRIx64, address - bias);
    }
    return function;
}

static Buffer file_of(const SourcePlace *place)
{
    Buffer file = {0};
    if (place->folder && place->folder[0] == '/' && place->file[0] != '/')
        buffer_printf(&file, "%s/", place->folder);
    buffer_add_text(&file, place->file);
    return file;
}

static ThreadFrame describe(Symbols *symbols, const SourcePlace *place, const Object *object,
                            uint64_t address)
{
    Buffer function = function_of(place, object, address);
    ThreadFrame frame = {keep(symbols, &function), object->extent.path};
    if (place->file) {
        Buffer file = file_of(place);
        frame.file = keep(symbols, &file);
        frame.line = MAX(place->line, 0);
    }
    frame.is_library =
        object->is_library ||
        (place->file ? libraries_have_source(frame.file) : libraries_have_function(frame.function));
    return frame;
}

static void learn(Symbols *symbols, const Object *object, uint64_t address)
{
    SourcePlace places[SOURCE_MOST_PLACES] = {0};
    size_t count = object->is_interpreter ? 0 : source_find(object->module, address, places);
    count = MAX(count, 1);
    SourcePlace *outermost = &places[count - 1];
    if (!outermost->symbol)
        outermost->symbol = find_symbol(object, address);

    index_add(&symbols->by_address, KEY(address), symbols->frames.count);
    for (size_t i = 0; i < count; i++)
        ARRAY_ADD(symbols->frames,
                  (NamedFrame){address, describe(symbols, &places[i], object, address)});
}

void symbols_add_frames(Symbols *symbols, const Objects *objects, uint64_t address,
                        ProcessStacks *stacks)
{
    const Object *object = objects_find(objects, address);
    if (object && !index_has(&symbols->by_address, KEY(address)))
        learn(symbols, object, address);
    for (size_t at = index_find(&symbols->by_address, KEY(address));
         at < symbols->frames.count && symbols->frames.items[at].address == address; at++)
        ARRAY_ADD(stacks->frames, symbols->frames.items[at].frame);
}

void symbols_clear(Symbols *symbols)
{
    index_free(&symbols->by_address);
    ARRAY_FREE(symbols->frames);
    arena_free(&symbols->texts);
}
