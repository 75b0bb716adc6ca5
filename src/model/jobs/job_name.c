#include "model/jobs/job_name.h"

/* 8812_3.0, 8812+1, 8812_[1-5], 77[3].head or 55[3], taken apart. Absent parts are empty. */
typedef struct {
    Span number;
    char mark;    /* that the indices follow: '_', '+' or '[' */
    Span indices; /* without brackets */
    Span ending;  /* after the full stop: Slurm's step, or PBS's server */
} JobName;

bool job_names_next(const char **cursor, Span *name)
{
    const char *start = *cursor + strspn(*cursor, ", ");
    const char *end = start;
    for (bool in_brackets = false; *end && (in_brackets || !strchr(", ", *end)); end++)
        in_brackets = *end == '[' ? strchr(end, ']') != NULL : in_brackets && *end != ']';
    *cursor = end;
    *name = (Span){start, (size_t)(end - start)};
    return name->length > 0;
}

/* Takes what comes before the first of `stops`, and that character. Returns it too, or 0. */
static char take_until(Span *text, const char *stops, Span *taken)
{
    size_t length = 0;
    while (length < text->length && !strchr(stops, text->start[length]))
        length++;
    *taken = (Span){text->start, length};
    char stop = '\0';
    if (length < text->length)
        stop = text->start[length++];
    *text = (Span){text->start + length, text->length - length};
    return stop;
}

static JobName take_apart(Span text)
{
    JobName name = {0};
    char stop = take_until(&text, "_+[.", &name.number);
    if (stop && stop != '.') {
        name.mark = stop;
        Span rest;
        take_until(&text, ".", &rest);
        if (span_starts_with(rest, "["))
            rest = (Span){rest.start + 1, rest.length - 1};
        take_until(&rest, "]%", &name.indices); /* a percent sign limits how many run at once */
    }
    name.ending = text;
    return name;
}

/* `set` is such as "1,4-6" or "1-9:2". Empty or a star, it has them all. */
static bool set_includes(Span set, Span index)
{
    int wanted;
    if (!set.length || span_is(set, "*"))
        return true;
    while (set.length && parse_index(index, &wanted)) {
        Span range;
        Span parts[3] = {0}; /* first, last and stride */
        take_until(&set, ",", &range);
        TABLE_EACH (part, parts)
            take_until(&range, "-:", part);
        int first;
        int last;
        int stride = 1;
        parse_index(parts[2], &stride);
        if (parse_index(parts[0], &first) && parse_index(parts[parts[1].length ? 1 : 0], &last) &&
            wanted >= first && wanted <= last && stride > 0 && (wanted - first) % stride == 0)
            return true;
    }
    return false;
}

/* qstat cuts the server's name short, and may mark that with a star. */
static bool is_same_server(Span asked, Span own)
{
    take_until(&(Span){asked.start, asked.length}, "*", &asked);
    size_t length = MIN(asked.length, own.length);
    return span_equal((Span){asked.start, length}, (Span){own.start, length});
}

static bool covers(JobName asked, Span scheduler, Span id, const Process *process)
{
    JobName own = take_apart(id);
    if (!span_equal(asked.number, own.number) ||
        (asked.mark && (asked.mark != own.mark || !set_includes(asked.indices, own.indices))))
        return false;
    if (!asked.ending.length)
        return true;
    if (span_is(scheduler, "pbs"))
        return is_same_server(asked.ending, own.ending);
    return span_is(asked.ending, value_text_or(process->scheduler_step, ""));
}

bool job_name_matches(Span name, const Process *process)
{
    int pid;
    size_t mark = strlen(LONE_JOB_PREFIX);
    if (span_starts_with(name, LONE_JOB_PREFIX) &&
        parse_index((Span){name.start + mark, name.length - mark}, &pid))
        return value_int(process->pid) == pid;

    Span whole = span_of(value_text_or(process->job_id, ""));
    Span id = whole;
    Span scheduler;
    take_until(&id, ":", &scheduler);
    if (span_equal(name, whole) || span_equal(name, id))
        return true;
    if (!span_is(scheduler, "slurm") && !span_is(scheduler, "pbs") && !span_is(scheduler, "lsf"))
        return false;

    bool has_prefix = name.length > scheduler.length && name.start[scheduler.length] == ':' &&
                      span_equal((Span){name.start, scheduler.length}, scheduler);
    size_t skipped = has_prefix ? scheduler.length + 1 : 0;
    JobName asked = take_apart((Span){name.start + skipped, name.length - skipped});

    /* An array's number is also the id of one of its tasks, which is what slurm:8812 names. */
    bool is_own_id = has_prefix && !asked.mark;
    return covers(asked, scheduler, id, process) ||
           (!is_own_id && value_known(process->scheduler_job_id) &&
            covers(asked, scheduler, span_of(process->scheduler_job_id.text), process));
}
