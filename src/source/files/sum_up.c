#include "source/files/sum_up.h"

#include "model/commands/command.h"
#include "model/summary/keep.h"

/* When a command's processes left the GPU is read from each of its recordings alone. A merged
 * snapshot cannot show it: there a process is missing as well when only its file has ended, and
 * samples that are most of an interval apart count as one moment. Errors and warnings are left to
 * the reading of all the files together. Returns the Unix time at which the file ends. */
static double read_stays(Stays *stays, const Playback *whole, const InputFile *input,
                         const Filter *filter)
{
    Error error = {0};
    char *paths[] = {(char *)input->path};
    InputRequest request = {paths, 1, .range = playback_inputs(whole)->request.range};
    Playback *file = playback_open(request, &error);
    if (!file)
        return NAN;
    Snapshot snapshot = {0};
    double end = NAN;
    while (playback_next(file, &snapshot, &error)) {
        filter_apply(filter, &snapshot);
        end = playback_start_time(file) + snapshot.uptime;
        stays_add(stays, &snapshot, end - playback_start_time(whole));
    }
    stays_cut_short(stays);
    snapshot_free(&snapshot);
    playback_close(file);
    return end;
}

/* One run's ranks may have any commands, and its nodes' launchers differ in their arguments. */
static bool are_unlike(const InputFile *a, const InputFile *b)
{
    const char *commands[] = {a->subject.command, b->subject.command};
    if ((a->subject.is_rank && b->subject.is_rank) || text_equal(commands[0], commands[1]))
        return false;
    return a->host == b->host ||
           !span_equal(command_program(&commands[0]), command_program(&commands[1]));
}

static void warn_of_two_runs(const Inputs *inputs, const InputFile *a, const InputFile *b)
{
    char message[1024];
    text_format(message, sizeof message,
                "%s and %s seem to be of different runs, whose figures are mixed here; 'warptop "
                "compare' sets two runs side by side",
                a->path, b->path);
    reader_warn(&inputs->request.reader, message);
}

void files_begin_summary(Summary *summary, const Playback *playback, const Filter *filter)
{
    const Inputs *inputs = playback_inputs(playback);
    summary->subject = inputs->subject;
    if (summary->subject.kind == SUBJECT_MACHINE && filter_narrows_processes(filter))
        summary->subject.kind = SUBJECT_SELECTION;
    if (filter->jobs && !strchr(filter->jobs, ','))
        KEEP_TEXT(summary->job, value_text(filter->jobs));
    summary->has_several_files =
        inputs->files.count > 1 && summary->subject.kind == SUBJECT_COMMAND;
    if (!summary->has_several_files)
        return;

    const InputFile *first = NULL;
    const InputFile *stranger = NULL;
    double end = 0;
    ARRAY_EACH (file, inputs->files) {
        double own_end = read_stays(&summary->stays, playback, file, filter);
        if (isnan(own_end))
            continue;

        /* Ranks that fail at once may well miss each other. */
        bool is_later = file->subject.is_rank
                            ? summary_is_gap(file->first_time - end, file->subject.interval)
                            : file->first_time > end;
        if (first && !stranger && (is_later || are_unlike(first, file)))
            stranger = file;
        first = first ? first : file;
        end = MAX(end, own_end);
    }
    if (stranger)
        warn_of_two_runs(inputs, first, stranger);
}

void files_filter_for_summary(Summary *summary, Snapshot *snapshot, const Filter *filter)
{
    if (filter_narrows_processes(filter))
        sharing_count(&summary->sharing, snapshot);
    filter_apply(filter, snapshot);
}
