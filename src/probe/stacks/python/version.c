#include "probe/stacks/python/version.h"

#include "base/text.h"

enum {
    LEVEL_ALPHA = 0xA,
    LEVEL_BETA = 0xB,
    LEVEL_FINAL = 0xF,
    LARGEST_BSS = 16 << 20,
    SEARCH_STEP = 16 << 10,
    SEARCH_OVERLAP = 32,
};

/* As in sys.hexversion. */
static void decode_number(PythonVersion *version, uint32_t number)
{
    unsigned level = number >> 4 & 0xF;
    *version = (PythonVersion){(int)(number >> 24), (uint8_t)(number >> 16), level == LEVEL_FINAL};
    char suffix[8] = "";
    if (!version->is_final)
        text_format(suffix, sizeof suffix, "%s%u",
                    level == LEVEL_ALPHA  ? "a"
                    : level == LEVEL_BETA ? "b"
                                          : "rc",
                    number & 0xF);
    text_format(version->text, sizeof version->text, "%d.%d.%u%s", version->major, version->minor,
                number >> 8 & 0xFF, suffix);
}

/* Accepts the start of sys.version, such as "3.9.18 (main" or "3.10.0rc1 | packaged". */
static bool parse_text(PythonVersion *version, const char *text)
{
    static const char digits[] = "0123456789";
    if ((text[0] != '2' && text[0] != '3') || text[1] != '.')
        return false;
    Span minor = {text + 2, strspn(text + 2, digits)};
    const char *dot = minor.start + minor.length;
    if (*dot != '.' || !parse_index(minor, &version->minor))
        return false;
    const char *suffix = dot + 1 + strspn(dot + 1, digits);
    const char *end = suffix + strspn(suffix, "abrc+0123456789");
    version->major = text[0] - '0';
    version->is_final = *suffix == ' ' || *suffix == '+';
    text_copy_span(version->text, sizeof version->text, (Span){text, (size_t)(end - text)});
    return text_starts_with(end, " (") || text_starts_with(end, " |");
}

/* Py_GetVersion writes that text to a static buffer, which has no symbol. */
static bool search_bss(PythonVersion *version, const Image *image)
{
    char bytes[SEARCH_STEP + SEARCH_OVERLAP + 1];
    for (uint64_t at = 0; at < MIN(image->bss_size, LARGEST_BSS); at += SEARCH_STEP) {
        size_t size = memory_read_some(image->memory, image->bss + at, bytes, sizeof bytes - 1);
        if (!size)
            return false;
        bytes[size] = '\0';
        for (const char *dot = bytes; (dot = memchr(dot + 1, '.', (size_t)(bytes + size - dot)));)
            if (parse_text(version, dot - 1))
                return true;
    }
    return false;
}

bool python_version_read(PythonVersion *version, const Image *image)
{
    Address number = image_find(image, "Py_Version");
    if (!number)
        return search_bss(version, image);
    decode_number(version, (uint32_t)memory_word(image->memory, number));
    return version->major;
}
