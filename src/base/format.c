#include "base/format.h"

#include "base/text.h"

#include <string.h>
#include <time.h>

Formatted format_fixed(double number, int decimals)
{
    static const double scales[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};
    Formatted result;
    double scaled = (number < 0 ? -number : number) * scales[decimals];
    if (!(scaled < 1e18)) {
        text_format(result.text, sizeof result.text, "%.17g", number);
        return result;
    }

    char reversed[24];
    int count = 0;
    uint64_t digits = (uint64_t)scaled;
    digits += scaled - (double)digits >= 0.5;
    char *out = result.text;
    if (number < 0 && digits)
        *out++ = '-';
    for (; digits || count <= decimals; digits /= 10)
        reversed[count++] = (char)('0' + digits % 10);
    while (count) {
        if (count == decimals)
            *out++ = '.';
        *out++ = reversed[--count];
    }
    *out = '\0';
    return result;
}

Formatted format_decimal(double number, int decimals)
{
    Formatted result = format_fixed(number, decimals);
    if (strchr(result.text, '.') && !strchr(result.text, 'e')) {
        char *last = result.text + strlen(result.text) - 1;
        while (*last == '0')
            *last-- = '\0';
        if (*last == '.')
            *last = '\0';
    }
    return result;
}

static void append(Formatted *result, const char *text)
{
    size_t length = strlen(result->text);
    text_copy(result->text + length, sizeof result->text - length, text);
}

typedef struct {
    double size;
    const char *letter, *words;
} ByteUnit;

static const ByteUnit *unit_for(double bytes)
{
    static const ByteUnit units[] = {
        {1, "", " B"},      {KIB, "K", " KiB"},       {MIB, "M", " MiB"},
        {GIB, "G", " GiB"}, {KIB * GIB, "T", " TiB"}, {MIB * GIB, "P", " PiB"},
    };
    size_t i = 0;
    while (i + 1 < COUNT_OF(units) && bytes >= units[i].size * 1023.5)
        i++;
    return &units[i];
}

static Formatted in_unit(double bytes, const ByteUnit *unit)
{
    double amount = bytes / unit->size;
    return format_fixed(amount, unit->size >= GIB && amount < 99.95 ? 1 : 0);
}

Formatted format_bytes(double bytes)
{
    const ByteUnit *unit = unit_for(bytes);
    Formatted result = in_unit(bytes, unit);
    append(&result, unit->letter);
    return result;
}

Formatted format_bytes_of(double part, double whole)
{
    Formatted result = in_unit(part, unit_for(whole));
    append(&result, "/");
    append(&result, format_bytes(whole).text);
    return result;
}

Formatted format_bytes_in_words(double bytes)
{
    const ByteUnit *unit = unit_for(bytes);
    Formatted result = in_unit(bytes, unit);
    append(&result, unit->words);
    return result;
}

static void append_two_digits(Formatted *result, const char *before, uint64_t number)
{
    append(result, before);
    append(result, (char[]){(char)('0' + number / 10), (char)('0' + number % 10), '\0'});
}

Formatted format_elapsed(double seconds)
{
    uint64_t total = (uint64_t)CLAMP(seconds, 0, 1e12);
    uint64_t minutes = total / 60;
    uint64_t hours = minutes / 60;
    uint64_t days = hours / 24;

    Formatted result = format_fixed((double)(days ? days : hours ? hours : minutes), 0);
    if (days) {
        append_two_digits(&result, "d", hours % 24);
        append(&result, "h");
        return result;
    }
    if (hours)
        append_two_digits(&result, ":", minutes % 60);
    append_two_digits(&result, ":", total % 60);
    return result;
}

Formatted format_elapsed_in_words(double seconds)
{
    static const struct {
        double size;
        const char *words;
    } units[] = {{1, " s"}, {60, " min"}, {3600, " h"}, {86400, " days"}};
    size_t i = 0;
    while (i + 1 < COUNT_OF(units) && seconds >= 2 * units[i + 1].size)
        i++;
    Formatted result = format_fixed(seconds / units[i].size, 0);
    append(&result, units[i].words);
    return result;
}

Formatted format_timestamp(double unix_seconds)
{
    const double end_of_year_9999 = 253402300799;
    int64_t milliseconds = (int64_t)(CLAMP(unix_seconds, 0, end_of_year_9999) * 1000 + 0.5);
    time_t whole = milliseconds / 1000;
    struct tm utc;
    gmtime_r(&whole, &utc);

    Formatted result;
    text_format(result.text, sizeof result.text, "%04d-%02d-%02dT%02d:%02d:%02d.%03dZ",
                utc.tm_year + 1900, utc.tm_mon + 1, utc.tm_mday, utc.tm_hour, utc.tm_min,
                utc.tm_sec, (int)(milliseconds % 1000));
    return result;
}

Formatted format_uuid(const uint8_t bytes[16])
{
    Formatted uuid = {""};
    char *next = uuid.text;
    for (int i = 0; i < 16; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *next++ = '-';
        *next++ = "0123456789abcdef"[bytes[i] >> 4];
        *next++ = "0123456789abcdef"[bytes[i] & 15];
    }
    return uuid;
}
