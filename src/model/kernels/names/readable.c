#include "model/kernels/names/readable.h"

#include "base/text.h"

#include <ctype.h>

#define DIGITS "0123456789"

/* Takes an identifier that its length comes before, as in 6native. */
static bool take_identifier(const char **cursor, Span *identifier)
{
    const char *start = *cursor + (**cursor == 'L'); /* which marks a static function */
    size_t digits = strspn(start, DIGITS);
    int length;
    if (!parse_index((Span){start, digits}, &length) || !length ||
        strnlen(start + digits, (size_t)length) < (size_t)length)
        return false;
    if ((start[digits + length] & 0xC0) == 0x80) /* it would end within a character */
        return false;
    *identifier = (Span){start + digits, (size_t)length};
    *cursor = start + digits + length;
    return true;
}

/* Appends identifiers that follow each other, as a name in its scopes. */
static bool add_scoped_name(Buffer *out, const char **cursor)
{
    const char *separator = "";
    for (Span identifier; take_identifier(cursor, &identifier);) {
        if (span_starts_with(identifier, "_GLOBAL__N"))
            continue;
        buffer_add_text(out, separator);
        buffer_add(out, identifier.start, identifier.length);
        separator = "::";
    }
    return *separator;
}

/* Keeps names and whole numbers (Li128E), and passes over back references (S2_) and all else. */
static void add_template_words(Buffer *out, const char *rest)
{
    while (*rest) {
        if (rest[0] == 'L' && islower((unsigned char)rest[1])) {
            bool is_negative = rest[2] == 'n';
            const char *number = rest + 2 + is_negative;
            rest = number + strspn(number, DIGITS);
            buffer_printf(out, "%s%.*s, ", is_negative ? "-" : "", (int)(rest - number), number);
        } else if (rest[0] != 'L' && add_scoped_name(out, &rest)) {
            buffer_add_text(out, ", ");
        } else if (*rest) {
            size_t digits = strspn(rest + 1, DIGITS);
            rest += 1 + (isdigit((unsigned char)*rest) || rest[1 + digits] == '_' ? digits : 0);
        }
    }
}

/* One of NCCL's kernels serves every operator and protocol, whichever its name has. */
static bool add_nccl(Buffer *out, Span name)
{
    static const char *const placeholders[] = {"Sum", "RING", "LL", "SIMPLE"};
    char plain[128];
    if (name.length >= sizeof plain ||
        !(span_starts_with(name, "ncclKernel_") || span_starts_with(name, "ncclDevKernel_")))
        return false;
    text_copy_span(plain, sizeof plain, name);
    const char *rest = plain;
    const char *separator = "";
    for (Span part; text_next_token(&rest, "_", &part); separator = "_")
        if (span_position(part, placeholders, COUNT_OF(placeholders)) == COUNT_OF(placeholders))
            buffer_printf(out, "%s%.*s", separator, (int)part.length, part.start);
    return true;
}

static bool add_mangled(Buffer *out, const char *rest)
{
    Span function;
    if (*rest == 'N') {
        rest++;
        if (!add_scoped_name(out, &rest))
            return false;
    } else if (!take_identifier(&rest, &function)) {
        return false;
    } else if (!add_nccl(out, function)) {
        buffer_add(out, function.start, function.length);
    }
    if (*rest == 'I') {
        buffer_add_char(out, '<');
        add_template_words(out, rest);
        buffer_add_char(out, '>');
    }
    buffer_add_text(out, "()");
    return true;
}

bool kernel_name_add_readable(Buffer *out, const char *name)
{
    if (text_starts_with(name, "_Z"))
        return add_mangled(out, name + strlen("_Z"));
    return add_nccl(out, (Span){name, strcspn(name, "(")});
}
