/* dmon and pmon, which differ only in their columns. */
#include "compat/smi/monitor.h"
#include "compat/smi/session.h"

enum {
    SELECT = SMI_FLAG_OWN,
    DELAY,
    COUNT,
    OPTIONS,
};

#define MONITOR_FLAGS(letters_help)                                                                \
    {                                                                                              \
        SMI_COMMON_FLAGS, [SELECT] = {"-s --select", "LETTERS", letters_help},                     \
                          [DELAY] = {"-d --delay", "SECONDS", "Time between samples (default 1)"}, \
                          [COUNT] = {"-c --count", "N", "Stop after this many samples"},           \
                          [OPTIONS] = {"-o --options", "LETTERS",                                  \
                                       "Begin each line with D the date or T the time"},           \
        {                                                                                          \
            0                                                                                      \
        }                                                                                          \
    }

const Flag dmon_flags[] = MONITOR_FLAGS(
    "The columns (default puc): p power and temperature, u use, c clocks, v slowdowns, m memory, "
    "e errors, t PCIe traffic");
const Flag pmon_flags[] = MONITOR_FLAGS("The columns (default u): u use, m memory");

static const char lacking[] = "--gpm-metrics --gpm-options --format";

static bool has_only(const char *text, const char *letters)
{
    return *text && !text[strspn(text, letters)];
}

static void read_letters(SmiSession *session, SmiMonitor *monitor, const FlagReader *reader)
{
    if (!has_only(reader->value, monitor->of_processes ? PMON_LETTERS : DMON_LETTERS)) {
        smi_reject_value(session, reader,
                         monitor->of_processes ? "letters from " PMON_LETTERS
                                               : "letters from " DMON_LETTERS);
        return;
    }
    memset(monitor->letters, 0, sizeof monitor->letters);
    for (const char *letter = reader->value; *letter; letter++)
        if (!strchr(monitor->letters, *letter))
            monitor->letters[strlen(monitor->letters)] = *letter;
}

static void write_sample(Buffer *out, const void *monitor, SmiRow row, bool is_first)
{
    if (is_first)
        smi_monitor_write_header(out, monitor, row.snapshot);
    smi_monitor_write_rows(out, monitor, row);
}

static int run_monitor(const Flag *flags, SmiMonitor monitor, char **words, HelpWriter *write_help)
{
    SmiSession session = {write_help, words, monitor.of_processes ? "pmon" : "dmon",
                          .poll.interval = 1};
    FlagReader reader = {flags, words};
    for (int id; (id = smi_next_flag(&session, &reader, lacking)) != FLAGS_ENDED;) {
        if (id == SELECT) {
            read_letters(&session, &monitor, &reader);
        } else if (id == DELAY) {
            session.poll.interval = smi_read_time(&session, &reader, 1);
        } else if (id == COUNT) {
            if (!parse_index(span_of(reader.value), &session.count) || !session.count)
                smi_reject_value(&session, &reader, "a whole number from 1 up");
        } else if (has_only(reader.value, "DT")) {
            monitor.with_date |= strchr(reader.value, 'D') != NULL;
            monitor.with_time |= strchr(reader.value, 'T') != NULL;
        } else {
            smi_reject_value(&session, &reader, "D, T or both");
        }
    }
    session.poll.demand = smi_monitor_demand(&monitor);
    return smi_run(&session, write_sample, &monitor);
}

int dmon_main(char **words, HelpWriter *write_help)
{
    return run_monitor(dmon_flags, (SmiMonitor){.letters = "puc"}, words, write_help);
}

int pmon_main(char **words, HelpWriter *write_help)
{
    return run_monitor(pmon_flags, (SmiMonitor){.of_processes = true, .letters = "u"}, words,
                       write_help);
}
