#include "compat/smi/session.h"

#include "base/utf8.h"
#include "compat/smi/original.h"
#include "compat/smi/requests.h"
#include "compat/smi/table.h"

#include "os/console.h"
#include "os/signals.h"
#include <stdarg.h>
#include <stdio.h>

#define SHORTEST_SECONDS 0.001
#define LONGEST_SECONDS (366 * 86400.0)
#define INIT_FAILED "Failed to initialize NVML: "

static void end(SmiSession *session, int exit_code)
{
    session->is_over = true;
    session->exit_code = exit_code;
}

/* False, and the end of the session, where no more can be written. */
static bool flush(SmiSession *session, Buffer *text)
{
    Error error = {0};
    if (console_write(text, &error))
        return true;
    if (error.kind)
        console_complain("%s", error_text(&error).text);
    end(session, error.kind ? SMI_EXIT_OTHER : session->exit_code);
    return false;
}

void smi_finish_with(SmiSession *session, Buffer *text)
{
    session->is_over = true;
    flush(session, text);
    buffer_free(text);
}

static void say(SmiSession *session, int exit_code, const char *lines)
{
    Buffer text = {0};
    buffer_add_text(&text, lines);
    end(session, exit_code);
    smi_finish_with(session, &text);
}

void smi_fail(SmiSession *session, int exit_code, const char *format, ...)
{
    char raw[512];
    char clean[sizeof raw + sizeof "\n\n"];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    size_t length = utf8_clean(clean, sizeof raw, raw, strlen(raw));
    text_copy(clean + length, sizeof clean - length, "\n\n");
    if (!session->is_over)
        say(session, exit_code, clean);
}

void smi_reject_value(SmiSession *session, const FlagReader *reader, const char *wanted)
{
    smi_fail(session, SMI_EXIT_BAD_ARGUMENT, "Option %s takes %s, not \"%s\".", reader->name,
             wanted, reader->value);
}

double smi_read_time(SmiSession *session, const FlagReader *reader, double unit)
{
    double seconds = 0;
    if (!reader->value[strspn(reader->value, "0123456789.")] &&
        parse_seconds(reader->value, &seconds))
        seconds *= unit;
    if (seconds < SHORTEST_SECONDS || seconds > LONGEST_SECONDS)
        smi_reject_value(session, reader,
                         unit < 1 ? "a positive number of milliseconds"
                                  : "a positive number of seconds");
    return seconds;
}

typedef ARRAY(char *) Words;

/* The request without warptop's own flags, which may also stand after the word that we lack. */
static Words take_own_flags(SmiSession *session)
{
    static const Flag own[] = {FLAG_TIMEOUT, FLAG_DEMO, {0}};
    Words rest = {0};
    if (session->subcommand)
        ARRAY_ADD(rest, session->subcommand);
    for (FlagReader reader = {own, session->words}; *reader.words;) {
        char *word = *reader.words;
        int id = flags_next(&reader);
        if (id < 0)
            ARRAY_ADD(rest, word);
        else if (reader.value)
            session->poll.timeout = smi_read_time(session, &reader, 1);
        else
            session->poll.is_demo = true;
    }
    if (!ARRAY_ADD(rest, NULL))
        end(session, SMI_EXIT_OTHER);
    return rest;
}

static SmiJudgement try_original(SmiSession *session)
{
    Words words = take_own_flags(session);
    SmiJudgement judgement = session->is_over ? (SmiJudgement){0} : smi_judge(words.items);
    if (!session->is_over && !session->poll.is_demo && judgement.effect < SMI_CHANGES) {
        Demand limits = {0}; /* its time includes starting the driver */
        source_set_timeouts(&limits, session->poll.timeout, true);
        int exit_code = smi_run_original(
            words.items, judgement.effect == SMI_READS_ONCE ? limits.start_timeout : 0);
        if (exit_code >= 0)
            end(session, exit_code);
    }
    ARRAY_FREE(words);
    return judgement;
}

bool smi_try_original(SmiSession *session)
{
    try_original(session);
    return session->is_over;
}

void smi_hand_over(SmiSession *session, const char *name)
{
    SmiJudgement judgement = try_original(session);
    if (session->is_over)
        return;
    if (judgement.effect == SMI_CHANGES)
        console_complain(
            "'%s' changes a GPU, which warptop never does; use NVIDIA's own nvidia-smi for it",
            judgement.culprit);
    else if (judgement.effect == SMI_MAY_CHANGE)
        console_complain("'%s' is not known to only read, and warptop never changes a GPU; use "
                         "NVIDIA's own nvidia-smi for it",
                         judgement.culprit);
    else
        console_complain("'%s' is not supported%s; use NVIDIA's own nvidia-smi for it", name,
                         session->poll.is_demo ? "" : ", and the PATH has no other nvidia-smi");
    end(session, SMI_EXIT_NOT_AVAILABLE);
}

static void reject_name(SmiSession *session, const char *name, const char *lacking)
{
    if (lacking ? flags_include(lacking, name) : smi_knows_word(name))
        smi_hand_over(session, name);
    else
        smi_fail(session, SMI_EXIT_OTHER,
                 "ERROR: Option %s is not recognized. Please run 'nvidia-smi -h'.", name);
}

int smi_next_flag(SmiSession *session, FlagReader *reader, const char *lacking)
{
    while (!session->is_over) {
        Buffer help = {0};
        int id = flags_next(reader);
        switch (id) {
        case FLAGS_UNKNOWN:
            reject_name(session, reader->name, lacking);
            break;
        case FLAGS_LACKS_VALUE:
        case FLAGS_TAKES_NO_VALUE:
            smi_fail(session, SMI_EXIT_BAD_ARGUMENT,
                     "Option %s %s value. Please run 'nvidia-smi -h' for help.", reader->name,
                     id == FLAGS_LACKS_VALUE ? "needs a" : "takes no");
            break;
        case SMI_FLAG_ID:
            session->poll.gpus = reader->value;
            if (!reader->value[strspn(reader->value, ", ")])
                smi_reject_value(session, reader, "indices, UUIDs or bus ids");
            break;
        case SMI_FLAG_FILE:
            session->file = reader->value;
            break;
        case SMI_FLAG_TIMEOUT:
            session->poll.timeout = smi_read_time(session, reader, 1);
            break;
        case SMI_FLAG_DEMO:
            session->poll.is_demo = true;
            break;
        case SMI_FLAG_HELP:
            session->write_help(&help, reader->table, NULL);
            smi_finish_with(session, &help);
            break;
        default:
            return id;
        }
    }
    return FLAGS_ENDED;
}

/* Scripts know nvidia-smi's words, which go to stdout. Ours name the cure, and go to stderr. */
static void report_failure(SmiSession *session, const Error *error)
{
    static const struct {
        int nvml_code, exit_code;
        const char *lines;
    } failures[] = {
        {4, 4, INIT_FAILED "Insufficient Permissions\n"},
        {9, 9,
         "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver. Make sure "
         "that the latest NVIDIA driver is installed and running.\n\n"},
        {13, 13, INIT_FAILED "Function Not Found\n"},
        {17, 17, INIT_FAILED "GPU access blocked by the operating system\n"},
        {18, 18, INIT_FAILED "Driver/library version mismatch\n"},
        {28, SMI_EXIT_NO_DEVICE, "No devices were found\n"},
    };
    const int no_gpu_code = 28;
    int code = error->cause == CAUSE_NO_DEVICE ? no_gpu_code : error->driver_code;
    TABLE_EACH (failure, failures)
        if (code == failure->nvml_code)
            say(session, failure->exit_code, failure->lines);

    const char *release = error->library_version;
    if (*release) {
        char line[128];
        text_format(line, sizeof line, "NVML library version: %.*s\n", smi_release_length(release),
                    release);
        say(session, session->exit_code, line);
    }
    if (error->cause == CAUSE_NO_LIBRARY)
        say(session, SMI_EXIT_NO_LIBRARY,
            "NVIDIA-SMI couldn't find libnvidia-ml.so library in your system.\n");
    else if (!session->is_over)
        say(session, SMI_EXIT_OTHER, INIT_FAILED "Unknown Error\n");
    console_complain("%s", error_text(error).text);
}

/* Sets the exit code from the GPUs' states, and names those in trouble whenever it changes. */
static void note_states(SmiSession *session, const Snapshot *snapshot)
{
    int code = 0;
    ARRAY_EACH (gpu, snapshot->gpus)
        if (value_int(gpu->state) != GPU_OK && code != SMI_EXIT_GPU_LOST)
            code = value_int(gpu->state) == GPU_LOST ? SMI_EXIT_GPU_LOST : SMI_EXIT_OTHER;
    ARRAY_EACH (gpu, snapshot->gpus)
        if (value_int(gpu->state) != GPU_OK && code != session->exit_code)
            console_complain("GPU %d is %s; see 'warptop doctor'", value_int(gpu->index),
                             value_int(gpu->state) == GPU_LOST ? "lost" : "not answering");
    session->exit_code = code;
}

/* Warns of a list of processes that failed, since the output would look like an idle GPU. */
static void note_missing_lists(SmiSession *session, const Snapshot *snapshot)
{
    if (session->poll.watch.source->demand.gpus_only)
        return;
    size_t count = 0;
    ARRAY_EACH (gpu, snapshot->gpus) {
        if (value_int(gpu->state) != GPU_OK || !gpu_hides_processes(snapshot, gpu))
            continue;
        if (++count > session->missing_lists)
            console_complain("the list of GPU %d's processes could not be read",
                             value_int(gpu->index));
    }
    session->missing_lists = count;
}

int smi_run(SmiSession *session, SmiWriter *write, const void *request)
{
    Poll *poll = &session->poll;
    int failure = !session->is_over && session->file ? console_redirect(session->file) : 0;
    if (failure) {
        console_complain("cannot write to '%s': %s", session->file, strerror(failure));
        end(session, SMI_EXIT_OTHER);
    }

    Buffer text = {0};
    Error error = {0};
    for (int64_t taken = 1; !session->is_over && poll_next(poll, &error); taken++) {
        if (taken == 1 && poll->interval > 0)
            signals_exit_on_interrupt("");
        const Snapshot *snapshot = &poll->watch.snapshot;
        write(&text, request, (SmiRow){snapshot, poll->gpu_count}, taken == 1);
        note_states(session, snapshot);
        note_missing_lists(session, snapshot);
        if (flush(session, &text))
            session->is_over = poll->interval == 0 || taken == session->count;
    }
    if (error.kind)
        report_failure(session, &error);
    buffer_free(&text);
    watch_close(&poll->watch);
    return session->exit_code;
}
