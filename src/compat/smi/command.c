#include "compat/smi/log.h"
#include "compat/smi/query.h"
#include "compat/smi/session.h"
#include "compat/smi/table.h"

#include <ctype.h>

#define USUAL_LOOP_SECONDS 5
#define MOST_FIELDS_BY_HAND 150

enum {
    LIST = SMI_FLAG_OWN,
    QUERY_GPU,
    QUERY_APPS,
    QUERY_REMAPPED,
    FORMAT,
    QUERY,
    XML,
    DISPLAY,
    LOOP,
    LOOP_MS,
    VERSION,
    HELP_GPU,
    HELP_APPS,
    HELP_REMAPPED,
};

const Flag smi_flags[] = {
    SMI_COMMON_FLAGS,
    [LIST] = {"-L --list-gpus", NULL, "List the GPUs and MIG instances, with their UUIDs"},
    [QUERY_GPU] = {"--query-gpu", "FIELDS", "A row for each GPU"},
    [QUERY_APPS] = {"--query-compute-apps", "FIELDS",
                    "A row for each compute process; our own columns may be among the fields"},
    [QUERY_REMAPPED] = {"--query-remapped-rows", "FIELDS", "A row for each GPU's memory repairs"},
    [FORMAT] = {"--format", "LIST", "csv, which those three need, and noheader or nounits"},
    [QUERY] = {"-q -a --query", NULL, "Every GPU's readings, one a line"},
    [XML] = {"-x --xml-format", NULL, "Write -q as XML"},
    [DISPLAY] = {"-d --display", "LIST",
                 "Only these parts of -q: MEMORY, UTILIZATION, ECC, TEMPERATURE, POWER, CLOCK, "
                 "COMPUTE, PIDS, PERFORMANCE, ROW_REMAPPER"},
    [LOOP] = {"-l --loop", "[SECONDS]", "Print again at this interval (default 5)"},
    [LOOP_MS] = {"-lms --loop-ms", "MILLISECONDS", "The same in milliseconds"},
    [VERSION] = {"--version", NULL, "Show the driver's versions"},
    [HELP_GPU] = {"--help-query-gpu", NULL, "List the fields of --query-gpu"},
    [HELP_APPS] = {"--help-query-compute-apps", NULL, "List the fields of --query-compute-apps"},
    [HELP_REMAPPED] = {"--help-query-remapped-rows", NULL,
                       "List the fields of --query-remapped-rows"},
    {0},
};

static const char lacking_sections[] =
    "SUPPORTED_CLOCKS PAGE_RETIREMENT ACCOUNTING ENCODER_STATS SUPPORTED_GPU_TARGET_TEMP VOLTAGE "
    "FBC_STATS RESET_STATUS GSP_FIRMWARE_VERSION POWER_SMOOTHING POWER_PROFILES";

static const SmiSubject *const subjects[] = {
    [QUERY_GPU] = &smi_gpus,
    [HELP_GPU] = &smi_gpus,
    [QUERY_APPS] = &smi_compute_apps,
    [HELP_APPS] = &smi_compute_apps,
    [QUERY_REMAPPED] = &smi_remapped_rows,
    [HELP_REMAPPED] = &smi_remapped_rows,
};

typedef struct {
    int mode; /* the flag that says what to print; 0 for the table */
    SmiQuery query;
    Span unknown_field; /* the first */
    bool has_format, is_csv, is_xml;
    SmiSections sections;
} Request;

static void write_sample(Buffer *out, const void *context, SmiRow row, bool is_first)
{
    const Request *request = context;
    if (request->query.subject && is_first)
        smi_query_write_header(out, &request->query);
    if (request->query.subject)
        smi_query_write_rows(out, &request->query, row);
    else if (request->is_xml)
        smi_write_xml(out, row);
    else if (request->mode == QUERY)
        smi_write_log(out, request->sections, row);
    else if (request->mode == LIST)
        smi_write_list(out, row.snapshot);
    else if (request->mode == VERSION)
        smi_write_version(out, row.snapshot);
    else
        smi_write_table(out, row.snapshot);
}

static void reject_combination(SmiSession *session)
{
    smi_fail(session, SMI_EXIT_BAD_ARGUMENT,
             "Invalid combination of input arguments. Please run 'nvidia-smi -h' for help.");
}

static void read_fields(SmiSession *session, Request *request, const FlagReader *reader)
{
    const char *cursor = reader->value;
    for (Span name; text_next_token(&cursor, ", \t\n", &name);)
        if (!smi_query_add(&request->query, name) && !request->unknown_field.length)
            request->unknown_field = name;
    if (!request->query.columns.count && !request->unknown_field.length)
        smi_reject_value(session, reader, "a list of fields");
}

/* A field that we do not know may be a newer driver's. Only we can answer for our own columns, and
 * for an exporter that asks for all in our help, since that lists every driver's. */
static void check_fields(SmiSession *session, const Request *request)
{
    Span unknown = request->unknown_field;
    bool is_from_help = request->query.columns.count > MOST_FIELDS_BY_HAND;
    if ((unknown.length || (smi_query_has_unread(&request->query) && !is_from_help)) &&
        !smi_query_has_own(&request->query))
        smi_try_original(session);
    if (unknown.length)
        smi_fail(session, SMI_EXIT_BAD_ARGUMENT, "Field \"%.*s\" is not a valid field to query.",
                 (int)unknown.length, unknown.start);
}

static void read_format(SmiSession *session, Request *request, const FlagReader *reader)
{
    const char *cursor = reader->value;
    request->has_format = true;
    for (Span word; text_next_token(&cursor, ", ", &word);) {
        if (span_is(word, "csv"))
            request->is_csv = true;
        else if (span_is(word, "noheader"))
            request->query.no_header = true;
        else if (span_is(word, "nounits"))
            request->query.no_units = true;
        else
            smi_reject_value(session, reader, "csv, noheader and nounits");
    }
}

static void read_sections(SmiSession *session, Request *request, const FlagReader *reader)
{
    const char *cursor = reader->value;
    for (Span word; !session->is_over && text_next_token(&cursor, ", ", &word);) {
        char name[64];
        text_copy_span(name, sizeof name, word);
        for (char *letter = name; *letter; letter++)
            *letter = (char)toupper((unsigned char)*letter);
        request->sections |= smi_section_named(name);
        if (flags_include(lacking_sections, name))
            smi_hand_over(session, name);
        else if (!smi_section_named(name) && !smi_try_original(session))
            smi_reject_value(session, reader, smi_section_names);
    }
    if (!request->sections)
        smi_reject_value(session, reader, smi_section_names);
}

static void take_flag(SmiSession *session, Request *request, const FlagReader *reader, int id)
{
    Buffer help = {0};
    switch (id) {
    case FORMAT:
        read_format(session, request, reader);
        break;
    case XML:
        request->is_xml = true;
        break;
    case DISPLAY:
        read_sections(session, request, reader);
        break;
    case LOOP:
    case LOOP_MS:
        session->poll.interval = reader->value
                                     ? smi_read_time(session, reader, id == LOOP ? 1 : 0.001)
                                     : USUAL_LOOP_SECONDS;
        break;
    case HELP_GPU:
    case HELP_APPS:
    case HELP_REMAPPED:
        smi_query_write_help(&help, subjects[id]);
        smi_finish_with(session, &help);
        break;
    default:
        if (request->mode && request->mode != id)
            reject_combination(session);
        request->mode = id;
        if (reader->value && !session->is_over) {
            request->query.subject = subjects[id];
            read_fields(session, request, reader);
        }
    }
}

int smi_main(char **words, HelpWriter *write_help)
{
    if (*words && text_equal(*words, "dmon"))
        return dmon_main(words + 1, write_help);
    if (*words && text_equal(*words, "pmon"))
        return pmon_main(words + 1, write_help);

    SmiSession session = {write_help, words};
    Request request = {0};
    FlagReader reader = {smi_flags, words};
    for (int id; (id = smi_next_flag(&session, &reader, NULL)) != FLAGS_ENDED;)
        take_flag(&session, &request, &reader, id);

    check_fields(&session, &request);
    if (request.query.subject && !request.is_csv)
        smi_fail(&session, SMI_EXIT_BAD_ARGUMENT,
                 "%s is missing. Please run 'nvidia-smi -h' for help.",
                 request.has_format ? "\"csv\" in \"--format=\"" : "\"--format=\" switch");
    if ((request.has_format && !request.query.subject) ||
        ((request.sections || request.is_xml) && request.mode != QUERY) ||
        (request.sections && request.is_xml))
        reject_combination(&session);

    session.poll.shows_no_rates = request.mode == QUERY;
    session.poll.demand = request.mode == QUERY ? smi_log_demand(request.sections)
                          : request.mode        ? smi_query_demand(&request.query)
                                                : (Demand){SMI_TABLE_GROUPS};
    int exit_code = smi_run(&session, write_sample, &request);
    ARRAY_FREE(request.query.columns);
    return exit_code;
}
