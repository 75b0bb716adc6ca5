#include "view/report/figures.h"

#include "base/times.h"
#include "model/summary/figure_keys.h"

Worded report_word(UnitId unit, Value value)
{
    const double watt_hour = 3600;
    Worded worded = {"unknown"};
    double number = value_or_nan(value);
    if (isnan(number))
        return worded;
    if (unit == UNIT_BYTES)
        text_copy(worded.text, sizeof worded.text, format_bytes_in_words(number).text);
    else if (unit == UNIT_JOULES && number >= 1000 * watt_hour)
        text_format(worded.text, sizeof worded.text, "%.2f kWh", number / watt_hour / 1000);
    else if (unit == UNIT_JOULES)
        text_format(worded.text, sizeof worded.text, "%.*f Wh", number < 10 * watt_hour ? 2 : 1,
                    number / watt_hour);
    else if (unit == UNIT_SECONDS && number < 60)
        text_format(worded.text, sizeof worded.text, "%.1f s", number);
    else if (unit == UNIT_SECONDS)
        text_copy(worded.text, sizeof worded.text, format_elapsed(number).text);
    else
        text_format(worded.text, sizeof worded.text, "%s%s", format_fixed(number, 0).text,
                    unit == UNIT_WATTS     ? " W"
                    : unit == UNIT_CELSIUS ? " C"
                    : unit == UNIT_PERCENT ? "%"
                                           : "");
    return worded;
}

Worded report_hours(Value seconds)
{
    Worded worded = {"unknown"};
    if (value_known(seconds))
        text_copy(worded.text, sizeof worded.text,
                  format_fixed(seconds.number / 3600, seconds.number < 360 ? 4 : 2).text);
    return worded;
}

static Figure figure_of(const char *label, UnitId unit, Value value, const char *remark)
{
    Figure figure = {label};
    text_copy(figure.value, sizeof figure.value, report_word(unit, value).text);
    text_copy(figure.remark, sizeof figure.remark, remark);
    return figure;
}

static Value mean_gpu_util(const Summary *summary)
{
    Timeline all = {0};
    ARRAY_EACH (gpu, summary->gpus) {
        all.sum += (*gpu)->util.sum;
        all.seconds += (*gpu)->util.seconds;
    }
    return timeline_mean(&all);
}

/* One GPU's memory is what runs out, so the sum over several comes second. */
static Figure memory_figure(const Summary *summary)
{
    Figure figure =
        figure_of("Peak GPU memory", UNIT_BYTES, summary->memory_peak_per_gpu_bytes, "");
    Buffer remark = {0};
    if (value_known(summary->peak_gpu_total_bytes))
        buffer_printf(&remark, "of %s",
                      report_word(UNIT_BYTES, summary->peak_gpu_total_bytes).text);
    if (value_or_nan(summary->memory_peak_bytes) > value_or_nan(summary->memory_peak_per_gpu_bytes))
        buffer_printf(&remark, "%son one GPU, %s on all", remark.length ? " " : "",
                      report_word(UNIT_BYTES, summary->memory_peak_bytes).text);
    buffer_printf(&remark, "%ssampled", remark.length ? "; " : "");
    text_copy(figure.remark, sizeof figure.remark, buffer_text(&remark));
    buffer_free(&remark);
    return figure;
}

size_t report_figures(const Summary *summary, Figure figures[REPORT_MOST_FIGURES])
{
    const Subject *subject = &summary->subject;
    size_t count = 0;
    char remark[64] = "";
    if (value_known(subject->exit_code))
        text_format(remark, sizeof remark, "exit code %d", value_int(subject->exit_code));
    else
        text_format(remark, sizeof remark, "%zu sample%s", summary->samples,
                    text_plural(summary->samples));
    figures[count++] = figure_of(subject->kind == SUBJECT_COMMAND ? "Run time" : "Length",
                                 UNIT_SECONDS, value_number(summary_seconds(summary)), remark);
    if (!summary->gpus.count)
        return count;

    if (subject->kind == SUBJECT_MACHINE || subject->kind == SUBJECT_GPUS)
        figures[count++] =
            figure_of("Mean utilisation", UNIT_PERCENT, mean_gpu_util(summary), "of all GPUs");
    if (summary->processes.count) {
        figures[count++] = memory_figure(summary);
        text_format(remark, sizeof remark, "p95 %s",
                    report_word(UNIT_PERCENT, summary_sm_p95(summary)).text);
        figures[count++] = figure_of("Mean SM", UNIT_PERCENT, summary_sm_mean(summary), remark);
        figures[count++] =
            figure_of("Idle", UNIT_PERCENT, summary_idle_percent(summary), "of the time on a GPU");
    }
    Value shared = summary_energy_shared(summary);
    text_format(remark, sizeof remark, "of %zu GPU%s%s", summary->gpus.count,
                text_plural(summary->gpus.count),
                !value_known(shared) ? ", which others may have used too"
                : value_true(shared) ? ", which others used too"
                                     : "");
    figures[count++] = figure_of("Energy", UNIT_JOULES, summary_energy(summary), remark);
    return count;
}

Worded report_period(const Summary *summary)
{
    Worded worded = {""};

    /* A command may have started well before its first sample. */
    double end = summary->start_time + MIN(summary->seconds, summary_seconds(summary));
    double early = summary_seconds(summary) - summary->seconds;
    double start = summary->start_time - (early > 1 && !summary->is_phase ? early : 0);
    bool spans_days = times_span_days(start, end);
    if (summary->start_time > 0)
        text_format(
            worded.text, sizeof worded.text, "%s to %s",
            time_format_local(TIME_WITH_DAY, start).text,
            time_format_local(spans_days ? TIME_WITH_DAY " %Z" : TIME_OF_DAY " %Z", end).text);
    return worded;
}

Formatted report_moment(const Summary *summary, double seconds)
{
    if (summary->start_time > 0) {
        bool spans_days =
            times_span_days(summary->start_time, summary->start_time + summary->seconds);
        return time_format_local(spans_days ? "%b %d %H:%M" : TIME_OF_DAY,
                                 summary->start_time + seconds);
    }
    Formatted offset;
    text_format(offset.text, sizeof offset.text, "+%s", format_elapsed(seconds).text);
    return offset;
}

Worded report_first_time(const Summary *summary, double seconds)
{
    Worded worded;
    if (summary->start_time > 0)
        text_format(worded.text, sizeof worded.text, "%s, +%s",
                    report_moment(summary, seconds).text, format_elapsed(seconds).text);
    else
        text_copy(worded.text, sizeof worded.text, report_moment(summary, seconds).text);
    return worded;
}

void report_add_title(Buffer *out, const Summary *summary)
{
    const char *host = summary->gpus.count ? summary->gpus.items[0]->host : "";
    buffer_add_text(out, summary->is_demo ? "DEMO (made-up data): " : "");
    if (summary->subject.command[0])
        buffer_add_text(out, summary->subject.command);
    else
        buffer_printf(out, "GPU use%s%s%s%s%s", summary->job[0] ? " of " : "", summary->job,
                      *host ? " on " : "", host, summary->spans_hosts ? " and other hosts" : "");
}

void report_add_caveats(Buffer *out, const Summary *summary)
{
    if (summary_is_blind(summary))
        buffer_add_text(out, summary->samples
                                 ? "Whether it used a GPU is unknown: the GPUs' processes could "
                                   "not be read or named.\n"
                                 : "Whether it used a GPU is unknown: no sample was taken.\n");
    const char *names[MEASURE_COUNT] = {"Memory", "SM use", "Energy"};
    Value figures[] = {summary->memory_peak_bytes, summary_sm_mean(summary),
                       summary_energy(summary)};
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
        double percent = value_or_nan(coverage_unknown_percent(&summary->coverage, measure));
        if (percent > UNKNOWN_TOLERATED_PERCENT && value_known(figures[measure]))
            buffer_printf(out, "%s was unknown on a GPU for %.0f%% of the time.\n", names[measure],
                          percent);
    }
    if (summary->gap_seconds > 0)
        buffer_printf(out, "Gaps of %s in all are left out of the means and the energy.\n",
                      format_elapsed_in_words(summary->gap_seconds).text);
    if (summary->is_cut && summary->kernels.samples)
        buffer_add_text(out,
                        "Kernels are counted from the start of their trace, not of this period.\n");
    if (summary->processes_left_out)
        buffer_printf(out, "%zu more processes count in the totals, but are not listed.\n",
                      summary->processes_left_out);
}
