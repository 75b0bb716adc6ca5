#include "codec/smi_log/cells.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

#define DIGITS "0123456789"

static char *trimmed(char *start, char *end)
{
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (start < end && isspace((unsigned char)end[-1]))
        end--;
    *end = '\0';
    return start;
}

void cells_split(Cells *cells, char *line, char separator)
{
    cells->count = 0;
    for (bool more = true; more && cells->count < SMI_MOST_CELLS;) {
        char *start = line += strspn(line, separator == ' ' ? " \t" : " ");
        char *end = start;
        bool quoted = false;
        for (; *line && (quoted || !(*line == separator || (separator == ' ' && *line == '\t')));
             line++) {
            if (*line == '"' && quoted && line[1] == '"') /* two quotes stand for one */
                *end++ = *line++;
            else if (*line == '"')
                quoted = !quoted;
            else
                *end++ = *line;
        }
        more = *line++;
        cells->items[cells->count++] = trimmed(start, end);
    }
    while (cells->count && !*cells->items[cells->count - 1])
        cells->count--;
}

static bool is_absent(const char *cell)
{
    return !*cell || text_equal(cell, "-") || *cell == '[' || strcasecmp(cell, "N/A") == 0 ||
           text_equal(cell, "#N/A") || text_equal(cell, "ERR!");
}

static bool fits_unit(const char *word, UnitId unit)
{
    static const struct {
        UnitId unit;
        const char *word;
    } words[] = {{UNIT_PERCENT, "%"}, {UNIT_BYTES, "MiB"}, {UNIT_BYTES, "MB"},
                 {UNIT_WATTS, "W"},   {UNIT_MHZ, "MHz"},   {UNIT_CELSIUS, "C"}};
    TABLE_EACH (row, words)
        if (row->unit == unit && strcasecmp(row->word, word) == 0)
            return true;
    return !*word;
}

bool cell_read_number(const char *cell, UnitId unit, const char *header_unit, Value *value)
{
    if (is_absent(cell)) {
        *value = value_unknown(VALUE_UNSUPPORTED);
        return true;
    }
    if (unit == UNIT_THROTTLE) {
        char *end;
        *value = value_number((double)(strtoull(cell, &end, 16) & UINT32_MAX));
        return !*end;
    }

    /* nvidia-smi never prints three decimals, so a mark before three digits groups thousands. */
    const char *cursor = cell + (unit == UNIT_ID && *cell == 'P');
    double number = 0;
    double scale = 1;
    bool in_fraction = false;
    if (!isdigit((unsigned char)*cursor))
        return false;
    for (;; cursor++) {
        bool is_mark = *cursor && strchr(".,' ", *cursor) && !in_fraction;
        size_t digits_after = is_mark ? strspn(cursor + 1, DIGITS) : 0;
        if (isdigit((unsigned char)*cursor)) {
            number = number * 10 + (*cursor - '0');
            scale *= in_fraction ? 10 : 1;
        } else if (digits_after && digits_after != 3 && strchr(".,", *cursor)) {
            in_fraction = true;
        } else if (digits_after != 3 ||
                   (unit != UNIT_BYTES && unit != UNIT_MHZ && !strpbrk(cursor + 1, ".,"))) {
            break;
        }
    }
    *value = value_number(number / scale * (unit == UNIT_BYTES ? MIB : 1));
    cursor += strspn(cursor, " \xE2\x80\xAF"); /* also French typography's narrow space */
    return fits_unit(cursor, unit) && fits_unit(header_unit, unit) &&
           number / scale <= (unit == UNIT_PERCENT ? 200 : 1e9);
}

static size_t scan_fields(const char *text, long fields[7], size_t lengths[7])
{
    size_t count = 0;
    while (count < 7 && *(text += strcspn(text, DIGITS))) {
        lengths[count] = strspn(text, DIGITS);
        fields[count] = lengths[count] <= 9 ? strtol(text, NULL, 10) : 0;
        text += lengths[count++];
    }
    return count;
}

static TimeReading read_clock(const char *text, double *seconds)
{
    long fields[7];
    size_t lengths[7];
    size_t count = scan_fields(text, fields, lengths);
    const char *second_colon = strchr(text, ':') ? strchr(strchr(text, ':') + 1, ':') : NULL;
    if (count < 2 || fields[0] > 24 || fields[1] > 59)
        return count ? TIME_UNREADABLE : TIME_WITHOUT_SECONDS;
    if (!second_colon || count < 3)
        return TIME_WITHOUT_SECONDS;

    double fraction = count > 3 && strpbrk(second_colon, ".,") ? (double)fields[3] : 0;
    for (size_t i = 0; fraction > 0 && i < lengths[3]; i++)
        fraction /= 10;
    long hour = strcasestr(text, "PM")   ? fields[0] % 12 + 12
                : strcasestr(text, "AM") ? fields[0] % 12
                                         : fields[0];
    *seconds = (double)(hour * 3600 + fields[1] * 60 + fields[2]) + fraction;
    return TIME_OF_DAY;
}

static TimeReading read_date(const char *text, struct tm *date)
{
    long fields[7];
    size_t lengths[7];
    size_t count = scan_fields(text, fields, lengths);
    if (count && lengths[0] == 8) { /* dmon's 20261225 */
        *date = (struct tm){.tm_year = (int)(fields[0] / 10000),
                            .tm_mon = (int)(fields[0] / 100 % 100),
                            .tm_mday = (int)(fields[0] % 100)};
    } else if (count >= 3 && lengths[0] == 4) {
        *date = (struct tm){
            .tm_year = (int)fields[0], .tm_mon = (int)fields[1], .tm_mday = (int)fields[2]};
    } else if (count >= 3 && lengths[2] == 4) {
        bool day_first = text[lengths[0]] == '.' || fields[0] > 12;
        if (!day_first && fields[1] <= 12 && fields[0] != fields[1])
            return TIME_AMBIGUOUS;
        *date = (struct tm){.tm_year = (int)fields[2],
                            .tm_mon = (int)fields[day_first],
                            .tm_mday = (int)fields[!day_first]};
    } else {
        return count >= 3 ? TIME_AMBIGUOUS : TIME_UNREADABLE;
    }
    bool valid = date->tm_year >= 1990 && date->tm_mon >= 1 && date->tm_mon <= 12 &&
                 date->tm_mday >= 1 && date->tm_mday <= 31;
    date->tm_year -= 1900;
    date->tm_mon--;
    return valid ? TIME_READ : TIME_UNREADABLE;
}

TimeReading cell_read_time(const char *cell, double *seconds)
{
    size_t date_length = strspn(cell, DIGITS "/-.");
    if (cell[date_length] == ':')
        return read_clock(cell, seconds);

    char date_text[16];
    text_copy_span(date_text, sizeof date_text, (Span){cell, date_length});
    struct tm date;
    double clock;
    TimeReading result = read_date(date_text, &date);
    if (result == TIME_READ)
        result = read_clock(cell + date_length, &clock);
    if (result != TIME_OF_DAY)
        return result;
    date.tm_hour = (int)(clock / 3600);
    date.tm_isdst = -1;
    *seconds = (double)mktime(&date) + clock - date.tm_hour * 3600.0;
    return TIME_READ;
}
