#include "source/files/inputs.h"

#include "codec/smi_log/survey.h"
#include "model/snapshot/keys.h"
#include "model/summary/usage.h"
#include "source/files/line_up.h"

/* The job failed if any rank did, and lasted as long as the longest. */
void inputs_take_subject(Inputs *inputs, const Subject *part)
{
    Subject *whole = &inputs->subject;
    if (whole->interval == 0)
        *whole = *part;
    whole->interval = MIN(whole->interval, part->interval);
    whole->is_rank &= part->is_rank;
    if (whole->kind != part->kind)
        whole->kind = SUBJECT_MACHINE;
    if (value_known(part->exit_code) && value_int(whole->exit_code) <= 0)
        whole->exit_code = part->exit_code;
    usage_raise_peak(&whole->run_seconds, part->run_seconds);
}

static void add_file(Inputs *inputs, ListedFile listed, const Reader *reader, const Snapshot *first)
{
    InputFile file = {arena_copy(&inputs->text, listed.path, strlen(listed.path)),
                      listed.is_named,
                      reader_bytes(reader),
                      *reader_subject(reader),
                      key_value(first->host.name),
                      value_int(first->host.monitor_pid),
                      first->time,
                      first->uptime,
                      first->time};
    if (file.path)
        ARRAY_ADD(inputs->files, file);
}

/* Warnings wait for the real reading, so that each comes once. */
static void inspect(Inputs *inputs, ListedFile listed, bool is_alone, Error *error)
{
    ReaderOptions quiet = {.log_interval = inputs->request.reader.log_interval,
                           .survey = &inputs->log_survey};
    Reader *reader = reader_open(listed.path, &quiet, error);
    if (!reader)
        return;
    Snapshot first = {0};
    bool has_sample = false;
    if (reader_is_log(reader) && !is_alone) {
        error_set(error, ERROR_USAGE,
                  "%s is a log of nvidia-smi's, which need not name its host; give it alone",
                  listed.path);
    } else {
        has_sample = reader_next(reader, &first, error);
        inputs_take_subject(inputs, reader_subject(reader));
    }
    if (has_sample) {
        add_file(inputs, listed, reader, &first);
    } else if (!error->kind && !reader_has_ended(reader)) {
        error_set(error, ERROR_FAILURE, "%s ends early, before its first sample", listed.path);
        error->cause = CAUSE_DAMAGED;
    }
    snapshot_free(&first);
    reader_close(reader);
}

/* A folder may hold logs, pages and summaries beside its recordings. */
static bool is_named_as_recording(const char *path)
{
    const char *ending = strrchr(path, '.');
    return ending && (text_equal(ending, ".gz") || text_equal(ending, ".jsonl"));
}

static void skip(Inputs *inputs, ListedFile listed, const Error *cause)
{
    if (!listed.is_named && !is_named_as_recording(listed.path))
        return;
    char message[sizeof(ErrorText) + 16];
    text_format(message, sizeof message, "%s; it is skipped", error_text(cause).text);
    reader_warn(&inputs->request.reader, message);
    inputs->lacks_a_file = true;
}

static bool inspect_new(Inputs *inputs, const FileList *list, bool is_alone, Error *error)
{
    ARRAY_EACH (listed, list->files) {
        Key key = KEY(key_text(listed->path));
        if (index_has(&inputs->seen, key))
            continue;
        Error cause = {0};
        inspect(inputs, *listed, is_alone, &cause);
        bool is_damaged = cause.cause == CAUSE_DAMAGED;
        bool lacks_header = inputs->subject.interval == 0;
        if (cause.kind && listed->is_named && (!is_damaged || (is_alone && lacks_header))) {
            *error = cause;
            return false;
        }

        /* A recorder has only just made it. */
        if (is_damaged && inputs->request.follows &&
            listed == &list->files.items[list->files.count - 1])
            continue;
        index_add(&inputs->seen, key, 0);
        if (cause.kind)
            skip(inputs, *listed, &cause);
    }
    return true;
}

bool inputs_search(Inputs *inputs, Error *error)
{
    const InputRequest *request = &inputs->request;
    inputs->request.reader.survey = &inputs->log_survey;
    FileList list = {0};
    size_t known = inputs->files.count;
    bool ok = file_list_make(&list, request->paths, request->count, error);
    bool is_alone = list.files.count == 1 && list.files.items[0].is_named;
    bool has_named = false;
    ARRAY_EACH (listed, list.files)
        has_named |= listed->is_named;

    if (!inputs->seen.count) {
        INDEX_ARRAY(&inputs->outside, listed, list.files, KEY(key_text(listed->path)));
        file_list_narrow(&list, request->range);
        ARRAY_EACH (listed, list.files)
            index_remove(&inputs->outside, KEY(key_text(listed->path)));
    }
    ARRAY_KEEP(listed, list.files, !index_has(&inputs->outside, KEY(key_text(listed->path))));
    ok = ok && inspect_new(inputs, &list, is_alone, error);
    file_list_free(&list);

    if (ok && inputs->subject.interval == 0 && has_named)
        return error_set(error, ERROR_FAILURE, "all the files are empty or damaged");
    if (ok && inputs->subject.interval == 0)
        return error_set(error, ERROR_FAILURE, "there are no recordings in %s", request->paths[0]);
    if (ok && inputs->files.count > known)
        inputs->clock_was_set |= files_line_up(inputs->files.items, inputs->files.count, known);
    return ok;
}

void inputs_free(Inputs *inputs)
{
    ARRAY_FREE(inputs->files);
    index_free(&inputs->seen);
    index_free(&inputs->outside);
    log_survey_free(inputs->log_survey);
    arena_free(&inputs->text);
}
