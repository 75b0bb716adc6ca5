#include "model/kernels/names/outline.h"

#include "base/brackets.h"

#define ANONYMOUS "(anonymous namespace)"
#define LAMBDA "{lambda("

enum {
    MOST_TEMPLATES =
        12 /* among its arguments that are looked at, since each may be read to its end */
};

typedef struct {
    const char *start, *end;
    Span root;  /* its outermost namespace */
    Span scope; /* the innermost that is no filler */
    Span function;
    const char *arguments, *parameters; /* where the template's begin, and the function's */
    Span subject, type;                 /* which may be empty */
} Outline;

/* How much a template argument says about the kernel's work. */
typedef enum {
    WORTH_NOTHING,
    WORTH_LIBRARY_CLASS,
    WORTH_CALLERS_CLASS,
    WORTH_OPERATION, /* a functor, or the function that a lambda is in */
} Worth;

static const char *const floating_types[] = {
    "float",      "double",     "half",    "__half", "half_t",  "bfloat16", "__nv_bfloat16",
    "bfloat16_t", "tfloat32_t", "complex", "float2", "double2", NULL};
static const char *const integer_types[] = {"bool", "char",     "short", "int",
                                            "long", "unsigned", NULL};

static const char *end_of(Span span)
{
    return span.start + span.length;
}

static bool follows(const Outline *outline, const char *place, const char *text)
{
    size_t length = strlen(text);
    return (size_t)(place - outline->start) >= length && text_starts_with(place - length, text);
}

static bool is_scope(Span word)
{
    const char *rest = end_of(word);
    if (text_starts_with(rest, "::"))
        return rest[2] != '{';
    return span_is(word, "anonymous") || span_is(word, "namespace");
}

/* Finds the first word that parameters follow, outside the brackets of a result's type. */
static bool find_function(Outline *outline)
{
    for (const char *rest = outline->start; *rest;) {
        Span word;
        if (text_starts_with(rest, ANONYMOUS)) {
            rest += strlen(ANONYMOUS);
            continue;
        }
        if (word_start(rest, rest + 1) != rest) { /* no word starts here */
            if (*rest++ == ' ')                   /* so far it was the type of the result */
                outline->root = outline->scope = (Span){0};
            continue;
        }
        word_next(&rest, outline->end, &word);
        outline->arguments = rest;
        rest = *rest == '<' ? brackets_skip(rest) : rest;
        if (span_is(word, "decltype") && *rest == '(') {
            rest = brackets_skip(rest);
        } else if (*rest == '(' || (!*rest && rest > outline->arguments)) {
            outline->function = word;
            outline->parameters = rest;
            return true;
        } else {
            outline->root = outline->root.length ? outline->root : word;
            outline->scope = word_is_filler(word) ? outline->scope : word;
        }
    }
    return false;
}

/* The next word of the template's arguments. It passes over parameters, but not a lambda's. */
static bool next_argument_word(const Outline *outline, const char **cursor, Span *word)
{
    for (const char *from = *cursor; word_next(cursor, outline->parameters, word); from = *cursor) {
        const char *bracket = memchr(from, '(', (size_t)(word->start - from));
        if (!bracket || follows(outline, bracket + 1, LAMBDA))
            return true;
        *cursor = brackets_skip(bracket);
    }
    return false;
}

static bool holds_lambda(Span word)
{
    const char *rest = end_of(word);
    rest = *rest == '<' ? brackets_skip(rest) : rest;
    if (text_starts_with(rest, "::operator()"))
        return true;
    rest = *rest == '(' ? brackets_skip(rest) : rest;
    return text_starts_with(rest, "::" LAMBDA) || text_starts_with(rest, " const::" LAMBDA);
}

/* `root` is the first word of its whole name. */
static Worth worth_of(const Outline *outline, Span word, Span root)
{
    static const char *const keywords[] = {"true",     "false",  "const",    "void", "signed",
                                           "operator", "lambda", "decltype", "view", NULL};
    static const char *const operations[] = {"functor", "ops", NULL};
    static const char *const plumbing[] = {
        "policy",   "traits",  "params",   "metadata",   "type",     "state",  "shape",    "layout",
        "array",    "tuple",   "iterator", "calculator", "ptr",      "tensor", "parallel", "agent",
        "dispatch", "scaling", "enable",   "analysis",   "combined", NULL};
    static const char *const libraries[] = {"std",     "c10",    "cuda", "cute",
                                            "cutlass", "thrust", NULL};

    if (strchr("-#0123456789", *word.start) || word_is_among(word, keywords) ||
        word_is_among(word, floating_types) || word_is_among(word, integer_types) ||
        follows(outline, word.start, ">::"))
        return WORTH_NOTHING;
    if (holds_lambda(word) || follows(outline, root.start, "operator()<"))
        return WORTH_OPERATION;
    if (word_has_piece_among(word, plumbing))
        return WORTH_NOTHING;
    if (word_has_piece_among(word, operations))
        return WORTH_OPERATION;
    if (word_is_filler(word))
        return WORTH_NOTHING;
    bool is_callers = !span_equal(root, outline->root) && !word_is_among(root, libraries);
    return is_callers ? WORTH_CALLERS_CLASS : WORTH_LIBRARY_CLASS;
}

/* Of operations it takes the last, since the earlier ones wrap it. Of classes, the first. */
static void find_subject(Outline *outline)
{
    Worth best = WORTH_NOTHING;
    Span root = {0};
    Span scope = {0};
    int templates = 0;
    const char *cursor = outline->arguments;
    for (Span word; templates < MOST_TEMPLATES && next_argument_word(outline, &cursor, &word);) {
        templates += *cursor == '<';
        root = root.length ? root : word;
        if (is_scope(word) && !holds_lambda(word)) {
            scope = word;
            continue;
        }
        Worth worth = worth_of(outline, word, root);
        if (worth > best || worth == WORTH_OPERATION) {
            best = worth;
            outline->subject = scope.length && word_is_filler(word) ? scope : word;
        }
        root = scope = (Span){0};
    }
}

/* "unsigned" goes with the word after it. */
static Span whole_type(Span word, const char *end)
{
    const char *cursor = end_of(word);
    Span next;
    if (span_is(word, "unsigned") && word_next(&cursor, end, &next))
        word.length = (size_t)(cursor - word.start);
    return word;
}

/* Those that come late in a list are mostly the types of indices, as is a lambda's int. */
static bool is_integer_element(const Outline *outline, Span type)
{
    return *end_of(type) != '*' &&
           (type.start[-1] == '<' ||
            (follows(outline, type.start, LAMBDA) && !span_is(type, "int")));
}

/* A floating type wins. Where there is a subject, those before it do not count. */
static void find_type(Outline *outline)
{
    const char *cursor = outline->subject.length ? end_of(outline->subject) : outline->arguments;
    for (Span word; next_argument_word(outline, &cursor, &word);) {
        if (word_is_among(word, floating_types)) {
            outline->type = word;
            return;
        }
        Span type = whole_type(word, outline->parameters);
        if (!outline->type.length && word_is_among(word, integer_types) &&
            is_integer_element(outline, type))
            outline->type = type;
    }
}

/* The first word that reaches past an offset. Within brackets, namespaces do not count. */
static Span word_at(const Outline *outline, size_t offset)
{
    const char *place = outline->start + offset;
    const char *cursor = word_start(outline->start, place);
    for (Span word; word_next(&cursor, outline->end, &word);)
        if (cursor > place && !(word.start > outline->arguments && is_scope(word)) &&
            !span_is(word, "void"))
            return whole_type(word, outline->end);
    return (Span){0};
}

static void add_span(Buffer *out, const char *before, Span span)
{
    buffer_add_text(out, before);
    buffer_add(out, span.start, span.length);
}

typedef struct {
    Span items[MOST_DIFFERENCES];
    size_t count;
} Details;

/* The words at the differences that lie between two places, and are not shown anyway. */
static Details find_details(const Outline *outline, const Differences *differences,
                            const char *from, const char *to)
{
    Details details = {0};
    for (size_t i = 0; i < differences->count; i++) {
        Span word = word_at(outline, differences->offsets[i]);
        if (word.length && word.start >= from && word.start < to &&
            word.start != outline->subject.start &&
            (!outline->type.length || end_of(word) != end_of(outline->type)))
            details.items[details.count++] = word;
    }
    return details;
}

static void add_list(Buffer *out, const char *first_separator, Details details)
{
    for (size_t i = 0; i < details.count; i++)
        add_span(out, i ? ", " : first_separator, details.items[i]);
}

/* A function that is called just "Kernel" gives way to its subject, or is named with its scope. */
static void add_function(Buffer *out, Outline *outline, Details scopes)
{
    if (word_is_filler(outline->function) && outline->subject.length) {
        outline->function = outline->subject;
        outline->subject = (Span){0};
    } else if (word_is_filler(outline->function) && !scopes.count && outline->scope.length) {
        scopes.items[scopes.count++] = outline->scope;
    }
    for (size_t i = 0; i < scopes.count; i++)
        buffer_printf(out, "%.*s::", (int)scopes.items[i].length, scopes.items[i].start);
    add_span(out, "", outline->function);
}

static void add_arguments(Buffer *out, const Outline *outline, Details details)
{
    size_t start = out->length;
    if (outline->subject.length)
        add_span(out, "<", outline->subject);
    if (outline->type.length)
        add_span(out, "<", outline->type);
    if (outline->subject.length && outline->type.length)
        buffer_add_char(out, '>');
    add_list(out, out->length > start ? ", " : "<", details);
    if (out->length > start)
        buffer_add_char(out, '>');
}

void kernel_name_add_outline(Buffer *out, const char *name, const Differences *differences)
{
    Outline outline = {name, name + strlen(name)};
    if (!find_function(&outline)) {
        buffer_add_text(out, name);
        return;
    }
    find_subject(&outline);
    find_type(&outline);

    Details scopes = find_details(&outline, differences, name, outline.function.start);
    Details arguments = find_details(&outline, differences, outline.arguments, outline.parameters);
    Details parameters = find_details(&outline, differences, outline.parameters, outline.end);
    add_function(out, &outline, scopes);
    add_arguments(out, &outline, arguments);
    add_list(out, "(", parameters);
    if (parameters.count)
        buffer_add_char(out, ')');
}
