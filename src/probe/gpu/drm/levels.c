#include "probe/gpu/drm/levels.h"

#include "base/text.h"
#include "probe/system/procfs.h"

#define MOST_MHZ 20000
#define MOST_LANES 32

static bool next_level(const char **cursor, char *level, size_t size)
{
    Span line;
    if (!*cursor || !text_next_token(cursor, "\n", &line))
        return false;
    text_copy_span(level, size, line);
    return true;
}

static double number_after(const char *line, const char *marker)
{
    const char *rest = text_after(line, marker);
    double number;
    return rest && procfs_scan_numbers(rest, &number, 1) ? number : NAN;
}

static void raise_to(Value *highest, Value value)
{
    if (value_known(value) && !(value.number <= value_or_nan(*highest)))
        *highest = value;
}

static Value within(double number, double most)
{
    return number > 0 && number <= most ? value_number(number) : value_unknown(VALUE_UNSUPPORTED);
}

Value levels_highest_mhz(const char *text)
{
    Value highest = value_unknown(VALUE_UNSUPPORTED);
    for (char line[80]; next_level(&text, line, sizeof line);)
        raise_to(&highest, within(number_after(line, ":"), MOST_MHZ));
    return highest;
}

Value pcie_generation_of(const char *speed)
{
    static const double whole_gigatransfers[] = {2, 5, 8, 16, 32, 64, 128};
    double number = speed ? number_after(speed, "") : NAN;
    TABLE_EACH (known, whole_gigatransfers)
        if (*known == number)
            return value_number((double)(known - whole_gigatransfers + 1));
    return value_unknown(VALUE_UNSUPPORTED);
}

/* Lines are "1: 8.0GT/s, x8 619Mhz *". */
void levels_parse_links(const char *text, PcieLink *current, PcieLink *best)
{
    const PcieLink unknown = {value_unknown(VALUE_UNSUPPORTED), value_unknown(VALUE_UNSUPPORTED)};
    *current = *best = unknown;
    size_t stars = 0;
    for (char line[80]; next_level(&text, line, sizeof line);) {
        PcieLink link = {pcie_generation_of(text_after(line, ":")),
                         within(number_after(line, " x"), MOST_LANES)};
        raise_to(&best->generation, link.generation);
        raise_to(&best->width, link.width);
        if (!strchr(line, '*'))
            continue;
        bool agrees = !stars++ || (value_same_number(link.generation, current->generation) &&
                                   value_same_number(link.width, current->width));
        *current = agrees ? link : unknown;
    }
}
