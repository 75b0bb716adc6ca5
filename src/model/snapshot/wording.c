#include "model/snapshot/wording.h"

#include "model/commands/command.h"

bool finding_names_subject(const Finding *finding)
{
    int kind = value_int(finding->kind);
    return finding_is_about_job(finding) || kind == FINDING_STRAGGLER ||
           kind == FINDING_RANKS_SHARE_GPU || kind == FINDING_IDLE_HOLDER;
}

static Span name_of(const Process *process)
{
    if (process && value_known(process->task))
        return span_of(process->task.text);
    return process && value_true(process->resolved) ? process_program(process)
                                                    : span_of("a process");
}

/* With the blank that follows it. */
static void write_subject(char text[SNAPSHOT_TEXT_LIMIT], const Finding *finding,
                          const Process *process)
{
    const char *job = value_text_or(finding->job_id, "a job");
    Span name = name_of(process);
    if (value_int(finding->kind) == FINDING_STRAGGLER)
        text_format(text, SNAPSHOT_TEXT_LIMIT, "rank %d of %s ", value_int(finding->rank), job);
    else if (value_int(finding->kind) == FINDING_RANKS_SHARE_GPU)
        text_format(text, SNAPSHOT_TEXT_LIMIT, "%d ranks of %s ", value_int(finding->rank_count),
                    job);
    else if (finding_is_about_job(finding) && value_known(finding->job_id))
        text_format(text, SNAPSHOT_TEXT_LIMIT, "%s ", job);
    else if (finding_is_about_job(finding))
        text_format(text, SNAPSHOT_TEXT_LIMIT, "process %d ", value_int(finding->pid));
    else
        text_format(text, SNAPSHOT_TEXT_LIMIT, "%.*s ", (int)name.length, name.start);
}

void finding_word(Snapshot *snapshot, Finding *finding, const Process *process)
{
    if (!value_known(finding->predicate))
        return;
    char subject[SNAPSHOT_TEXT_LIMIT];
    write_subject(subject, finding, process);
    bool has_host = value_true(finding->names_host);
    Value message = snapshot_printf(snapshot, "%s%s%s%s", has_host ? finding->host.text : "",
                                    has_host ? ": " : "", subject, finding->predicate.text);
    finding->message = value_known(message) ? message : finding->predicate;
}

void finding_recover_predicate(Finding *finding, const Process *process)
{
    if (value_known(finding->predicate) || !finding_names_subject(finding))
        return;
    const char *text = value_text_or(finding->message, "");
    const char *host = value_text_or(finding->host, "");
    if (*host && text_starts_with(text, host) && text_starts_with(text + strlen(host), ": ")) {
        finding->names_host = value_number(true);
        text += strlen(host) + strlen(": ");
    }
    int count;
    if (parse_index((Span){text, strcspn(text, " ")}, &count))
        finding->rank_count = value_number(count);

    char subject[SNAPSHOT_TEXT_LIMIT];
    write_subject(subject, finding, process);
    if (text_starts_with(text, subject))
        finding->predicate = value_text(text + strlen(subject));
}
