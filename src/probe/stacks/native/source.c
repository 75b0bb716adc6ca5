#include "probe/stacks/native/source.h"

#include <limits.h>

enum {
    DEEPEST_NESTING = 128
};

typedef struct {
    uint64_t address;                      /* as the debug information has it */
    DwEntry functions[SOURCE_MOST_PLACES]; /* outermost first */
    size_t count;
} Search;

static bool holds(DwEntry *entry, uint64_t address)
{
    return libdw.dwarf_haspc(entry, address) > 0;
}

/* libdw's index comes from a section that Clang leaves out, so every unit may have to be asked. */
static DwEntry *find_unit(Dwfl_Module *module, uint64_t address, uint64_t *bias)
{
    DwEntry *unit = libdw.dwfl_module_addrdie(module, address, bias);
    if (unit && holds(unit, address - *bias))
        return unit;
    for (unit = NULL; (unit = libdw.dwfl_module_nextcu(module, unit, bias));)
        if (holds(unit, address - *bias))
            break;
    return unit;
}

/* Looks even into entries that do not hold the address: a function may be described within a
 * module, a class or another function, while its code lies elsewhere. */
static bool find_functions(Search *search, DwEntry *parent, int depth)
{
    DwEntry entry;
    if (depth > DEEPEST_NESTING || libdw.dwarf_child(parent, &entry) != 0)
        return false;
    do {
        int tag = libdw.dwarf_tag(&entry);
        bool found = (tag == DWARF_TAG_SUBPROGRAM || tag == DWARF_TAG_INLINED_SUBROUTINE) &&
                     holds(&entry, search->address);
        if (found)
            search->functions[search->count++] = entry;
        if (search->count == SOURCE_MOST_PLACES || find_functions(search, &entry, depth + 1) ||
            found)
            return true;
    } while (libdw.dwarf_siblingof(&entry, &entry) == 0);
    return false;
}

static const char *text_of(DwEntry *entry, unsigned attribute)
{
    return libdw.dwarf_formstring(libdw.dwarf_attr_integrate(entry, attribute, &(DwAttribute){0}));
}

static uint64_t number_of(DwEntry *entry, unsigned attribute, uint64_t otherwise)
{
    libdw.dwarf_formudata(libdw.dwarf_attr_integrate(entry, attribute, &(DwAttribute){0}),
                          &otherwise);
    return otherwise;
}

static void move_to_caller(SourcePlace *place, DwEntry *unit, DwEntry *inlined)
{
    Dwarf_Files *files = NULL;
    libdw.dwarf_getsrcfiles(unit, &files, NULL);
    place->file =
        libdw.dwarf_filesrc(files, number_of(inlined, DWARF_AT_CALL_FILE, SIZE_MAX), NULL, NULL);
    uint64_t line = number_of(inlined, DWARF_AT_CALL_LINE, 0);
    place->line = line <= INT_MAX ? (int)line : 0;
}

size_t source_find(Dwfl_Module *module, uint64_t address, SourcePlace places[SOURCE_MOST_PLACES])
{
    uint64_t bias = 0;
    DwEntry *unit = find_unit(module, address, &bias);
    Dwarf_Line *line = unit ? libdw.dwarf_getsrc_die(unit, address - bias) : NULL;
    if (!line)
        return 0;
    SourcePlace place = {.folder = text_of(unit, DWARF_AT_COMP_DIR),
                         .file = libdw.dwarf_linesrc(line, NULL, NULL)};
    libdw.dwarf_lineno(line, &place.line);
    places[0] = place;

    Search search = {address - bias};
    find_functions(&search, unit, 0);
    for (size_t i = 0; i < search.count; i++) {
        DwEntry *function = &search.functions[search.count - 1 - i];
        place.name = libdw.dwarf_diename(function);
        place.symbol = text_of(function, DWARF_AT_LINKAGE_NAME);
        places[i] = place;
        move_to_caller(&place, unit, function);
    }
    return MAX(search.count, 1);
}
