#include "probe/stacks/native/names.h"

#include "base/brackets.h"
#include "base/text.h"
#include "os/demangle.h"

#include <ctype.h>
#include <stdlib.h>

#define FORTRAN_MODULE "_MOD_" /* as in __module_MOD_name */

static bool is_cxx(const char *symbol)
{
    return text_starts_with(symbol, "_Z");
}

static bool is_in_fortran_module(const char *symbol)
{
    return text_starts_with(symbol, "__") && strstr(symbol + 2, FORTRAN_MODULE);
}

bool name_is_qualified(const char *symbol)
{
    return is_cxx(symbol) || is_in_fortran_module(symbol);
}

/* The length of "operator<<", "operator()" or "operator new" if one starts here; otherwise 0. */
static size_t operator_length(const char *text)
{
    size_t length = strlen("operator");
    if (!text_starts_with(text, "operator") || isalnum((unsigned char)text[length]) ||
        text[length] == '_')
        return 0;
    if (text_starts_with(text + length, "()"))
        return length + 2;
    return length + (text[length] == ' ' ? strcspn(text + length, "(")
                                         : strspn(text + length, "<>=!+-*/%&|^~,[]"));
}

static size_t qualifier_length(const char *text)
{
    static const char *const qualifiers[] = {" const", " volatile", " &&", " &"};
    TABLE_EACH (qualifier, qualifiers)
        if (text_starts_with(text, *qualifier) && strchr(" :&*", text[strlen(*qualifier)]))
            return strlen(*qualifier);
    return 0;
}

void name_add_shortened(Buffer *name, const char *declaration)
{
    static const char anonymous[] = "(anonymous namespace)::";
    size_t start = name->length;
    for (const char *rest = declaration; *rest;) {
        bool starts_word = rest == declaration || rest[-1] == ':' || rest[-1] == ' ';
        size_t length = starts_word ? operator_length(rest) : 0;
        if (length) {
            buffer_add(name, rest, length);
            rest += length + text_starts_with(rest + length, " <");
        } else if (text_starts_with(rest, anonymous)) {
            rest += strlen(anonymous);
        } else if (strchr("(<[", *rest)) {
            rest = brackets_skip(rest);
        } else if (qualifier_length(rest)) {
            rest += qualifier_length(rest);
        } else if (*rest == ' ') { /* so far it was the type of the result */
            buffer_truncate(name, start);
            rest++;
        } else {
            buffer_add_char(name, *rest++);
        }
    }
}

static void add_demangled(Buffer *name, const char *symbol)
{
    char *declaration = demangle(symbol);
    name_add_shortened(name, declaration ? declaration : symbol);
    free(declaration);
}

void name_add_readable(Buffer *name, const char *symbol)
{
    /* Without a version, or a compiler's ".cold" or ".isra.0". */
    char plain[DEMANGLE_LONGEST_SYMBOL];
    text_copy_span(plain, sizeof plain, (Span){symbol, strcspn(symbol, ".@")});

    if (is_cxx(plain)) {
        add_demangled(name, plain);
    } else if (is_in_fortran_module(plain)) {
        const char *module = plain + 2;
        const char *mark = strstr(module, FORTRAN_MODULE);
        buffer_printf(name, "%.*s::%s", (int)(mark - module), module,
                      mark + strlen(FORTRAN_MODULE));
    } else if (text_equal(plain, "MAIN__")) {
        buffer_add_text(name, "MAIN");
    } else { /* MPI's functions are aliases of their profiling versions */
        bool is_profiling = text_starts_with(plain, "PMPI_") || text_starts_with(plain, "pmpi_");
        buffer_add_text(name, plain + is_profiling);
    }
}
