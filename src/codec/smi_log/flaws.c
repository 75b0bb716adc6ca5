#include "codec/smi_log/flaws.h"

#include "base/utf8.h"
#include "codec/recording/lines.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char *const descriptions[FLAW_KINDS] = {
    [FLAW_DAMAGE] = LINES_DAMAGE_WARNING,
    [FLAW_HOLES] = LINES_HOLES_WARNING,
    [FLAW_UNREADABLE_LINE] = "skipped lines that could not be read",
    [FLAW_SMI_MESSAGE] = "nvidia-smi wrote errors in place of rows",
    [FLAW_FAILED_CELL] = "it has errors in place of readings, which count as unknown",
    [FLAW_UNKNOWN_COLUMN] = "it has columns that are not read",
    [FLAW_UNCLEAR_MARK] = "nothing in it shows which mark begins the decimals",
    [FLAW_FRACTIONS] = "no percentage is above 1; if they are fractions, multiply them by 100",
    [FLAW_FOREIGN_ZONE] =
        "its times name another time zone, but are taken as local; set TZ to that zone",
    [FLAW_OTHER_TIME] = "skipped rows that do not give their time as the others do",
    [FLAW_CLOCK_SET_BACK] = "its times go back as if its clock was set back, and the rows are "
                            "taken to go on at their pace",
    [FLAW_LEAP_BACK] = "its times go back, and its parts were sorted; if its clock was set "
                       "instead, -d keeps them in the order of the file",
    [FLAW_REPEATED_HOUR] = "its rows were sorted, so those of the hour that comes twice when "
                           "summer time ends cannot be told apart",
    [FLAW_NEXT_DAY] =
        "it has no dates, so a time that goes back by hours is taken to be the next day's",
    [FLAW_HOUR_MISSING] = "an hour is missing and counts as a gap; if its clock changed to summer "
                          "time, set TZ to its time zone",
    [FLAW_COPIED_ROW] = "skipped rows that it has twice",
    [FLAW_SAME_SECOND] = "a GPU has several rows in one second, and all but the first count only "
                         "for peaks; -d gives their interval",
    [FLAW_UNEVEN] = "a GPU's rows come unevenly, as from two loggers, but are taken to be one's; "
                    "'uuid' would tell two hosts' GPUs apart",
    [FLAW_TWO_HEADERS] = "a header follows a header; if two loggers wrote to it, their GPUs cannot "
                         "be told apart without 'uuid'",
    [FLAW_SHARED_INDEX] =
        "several GPUs have the same index, as on different hosts, and are numbered anew",
    [FLAW_UNMATCHED_NAMES] = "its parts name GPUs by different fields, so one may be mistaken for "
                             "another or listed twice; log 'uuid' in each",
    [FLAW_FEW_TIMES] = "most of its samples have no time of their own, so all are taken to be 1 s "
                       "apart; -d says otherwise",
    [FLAW_NO_TIMES] =
        "it has no times, so its samples are taken to be 1 s apart; -d says otherwise",
    [FLAW_NO_GPU_NAMES] =
        "it has no index, uuid or pci.bus_id, so all rows are taken to be one GPU's",
    [FLAW_GPUS_BY_MODEL] =
        "it has no index, uuid or pci.bus_id, so all rows of one model are taken to be one GPU's",
    [FLAW_GPUS_BY_POSITION] = "it has no index, uuid or pci.bus_id, so the rows after each header "
                              "are taken to be GPU 0, 1 and so on",
    [FLAW_LABELS_AS_HOSTS] = "each prefix of its lines is taken to be a host; without 'uuid', a "
                             "GPU that two tasks logged counts twice",
};

void flaws_add(Flaws *flaws, FlawKind kind, size_t line)
{
    if (!flaws->of[kind].count++)
        flaws->of[kind].line = line;
}

void flaws_add_example(Flaws *flaws, FlawKind kind, size_t line, const char *format, ...)
{
    Flaw *flaw = &flaws->of[kind];
    if (!flaw->count) {
        char raw[sizeof flaw->example];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(raw, sizeof raw, format, arguments);
        va_end(arguments);
        utf8_clean(flaw->example, sizeof flaw->example, raw, strlen(raw));
    }
    flaws_add(flaws, kind, line);
}

void flaws_describe(const Flaws *flaws, Buffer *lines)
{
    for (FlawKind kind = 0; kind < FLAW_KINDS; kind++) {
        const Flaw *flaw = &flaws->of[kind];
        if (!flaw->count)
            continue;
        buffer_add_text(lines, descriptions[kind]);
        if (flaw->line)
            buffer_printf(lines, " (%zu in all, from line %zu)", flaw->count, flaw->line);
        buffer_printf(lines, "%s%s\n", *flaw->example ? ": " : "", flaw->example);
    }
}
