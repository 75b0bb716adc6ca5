/* Closing a summary, and the figures that follow from it. */
#include "base/format.h"
#include "model/findings/kinds.h"
#include "model/summary/summary.h"

double summary_seconds(const Summary *summary)
{
    return value_known(summary->subject.run_seconds) ? summary->subject.run_seconds.number
                                                     : summary->seconds;
}

static double gpu_seconds(const Summary *summary)
{
    double total = 0;
    TABLE_EACH (seconds, summary->sm_seconds)
        total += *seconds;
    return total;
}

static Value per_gpu_second(const Summary *summary, double amount)
{
    double total = gpu_seconds(summary);
    return total > 0 ? value_number(amount / total) : value_unknown(VALUE_STALE);
}

Value summary_sm_mean(const Summary *summary)
{
    return per_gpu_second(summary, summary->sm_sum);
}

Value summary_idle_percent(const Summary *summary)
{
    return per_gpu_second(summary, 100 * summary->sm_seconds[0]);
}

Value summary_sm_p95(const Summary *summary)
{
    double left = 0.95 * gpu_seconds(summary);
    if (left == 0)
        return value_unknown(VALUE_STALE);
    int percent = 0;
    while (percent < 100 && (left -= summary->sm_seconds[percent]) > 0)
        percent++;
    return value_number(percent);
}

Value summary_energy(const Summary *summary)
{
    Value joules = {0};
    ARRAY_EACH (gpu, summary->gpus)
        value_accumulate(&joules, (*gpu)->energy_joules);
    return joules;
}

Value gpu_summary_shared(const GpuSummary *gpu)
{
    return gpu->may_be_shared && !gpu->shared ? value_unknown(VALUE_DENIED)
                                              : value_number(gpu->shared);
}

Value summary_energy_shared(const Summary *summary)
{
    Value shared = value_number(false);
    ARRAY_EACH (gpu, summary->gpus)
        if (!value_true(shared) && ((*gpu)->shared || (*gpu)->may_be_shared))
            shared = gpu_summary_shared(*gpu);
    return shared;
}

bool summary_is_blind(const Summary *summary)
{
    return summary->subject.kind != SUBJECT_GPUS && !summary->processes.count &&
           2 * summary->blind_samples >= summary->samples;
}

static int by_place(const void *first, const void *second)
{
    const GpuSummary *a = *(GpuSummary *const *)first;
    const GpuSummary *b = *(GpuSummary *const *)second;
    int order = strverscmp(a->host, b->host);
    return order ? order : COMPARE(a->index, b->index);
}

/* Ranks in their order, and then the others from the longest-lived. */
static int by_rank(const void *first, const void *second)
{
    const ProcessSummary *a = *(ProcessSummary *const *)first;
    const ProcessSummary *b = *(ProcessSummary *const *)second;
    int order = COMPARE(value_known(b->rank), value_known(a->rank));
    if (!order && value_known(a->rank))
        order = text_equal(a->job, b->job) ? COMPARE(a->rank.number, b->rank.number)
                                           : strverscmp(a->job, b->job);
    if (!order)
        order = COMPARE(b->seconds, a->seconds);
    if (!order)
        order = strverscmp(a->host, b->host);
    if (!order)
        order = COMPARE(a->gpu_index, b->gpu_index);
    return order ? order : COMPARE(a->key.pid, b->key.pid);
}

int finding_summary_compare(const void *first, const void *second)
{
    const FindingSummary *a = first;
    const FindingSummary *b = second;
    if (a->severity != b->severity)
        return COMPARE(a->severity, b->severity);
    return a->kind != b->kind ? COMPARE(a->kind, b->kind) : COMPARE(a->first_at, b->first_at);
}

static void note_unused(Summary *summary)
{
    FindingSummary *finding = ARRAY_PUSH(summary->findings);
    if (!finding)
        return;
    const KindFacts *kind = kind_facts(FINDING_GPU_UNUSED);
    *finding = (FindingSummary){
        .kind = FINDING_GPU_UNUSED, .severity = kind->gravest, .seconds = summary_seconds(summary)};
    text_copy(finding->cure, sizeof finding->cure, kind->cure);
    text_format(finding->message, sizeof finding->message,
                "no GPU use was seen in %zu sample%s; use that is shorter than the interval, %g s, "
                "can be missed",
                summary->samples, text_plural(summary->samples), summary->subject.interval);
    if (summary->gpus.count)
        text_copy(finding->host, sizeof finding->host, summary->gpus.items[0]->host);
    Finding subject = {.kind = value_number(FINDING_GPU_UNUSED), .host = value_text(finding->host)};
    text_copy(finding->id, sizeof finding->id, finding_id(&subject, "").text);
}

static bool has_traced_work(const Summary *summary)
{
    ARRAY_EACH (process, summary->kernels.processes)
        if (process->devices.count)
            return true;
    return false;
}

/* A command starts at once, however long the driver takes to. */
static double seconds_before_samples(const Summary *summary)
{
    double unseen = summary_seconds(summary) - summary->seconds;
    return summary->samples && summary_is_gap(unseen, summary->subject.interval) ? unseen : 0;
}

void summary_finish(Summary *summary)
{
    summary->gap_seconds += summary->is_phase ? 0 : seconds_before_samples(summary);
    if (summary->subject.kind == SUBJECT_COMMAND && !summary->processes.count &&
        !has_traced_work(summary) && !summary_is_blind(summary) &&
        !kinds_include(summary->ignored, FINDING_GPU_UNUSED))
        note_unused(summary);
    ARRAY_EACH (gpu, summary->gpus) {
        if (!(*gpu)->counts) {
            free(*gpu);
            *gpu = NULL;
        }
    }
    ARRAY_KEEP(gpu, summary->gpus, *gpu);
    ARRAY_SORT(summary->gpus, by_place);
    ARRAY_EACH (gpu, summary->gpus)
        summary->spans_hosts |= !text_equal((*gpu)->host, summary->gpus.items[0]->host);
    ARRAY_EACH (process, summary->processes)
        summary->spans_hosts |= !text_equal((*process)->host, (*process)->gpu->host);
    ARRAY_SORT(summary->processes, by_rank);
    ARRAY_SORT(summary->findings, finding_summary_compare);
    TABLE_EACH (accounts, summary->accounts)
        accounts_finish(accounts);
    phases_finish(&summary->phases, summary);
    departure_find(&summary->departure, &summary->stays);
    stack_summary_finish(&summary->stacks);
}

static bool add_copy_of_gpu(Summary *copy, const GpuSummary *gpu)
{
    GpuSummary *twin = malloc(sizeof *twin);
    if (twin && ARRAY_ADD(copy->gpus, memcpy(twin, gpu, sizeof *twin)))
        return true;
    free(twin);
    return false;
}

static bool add_copy_of_process(Summary *copy, const ProcessSummary *process)
{
    ProcessSummary *twin = malloc(sizeof *twin);
    if (!twin || !ARRAY_ADD(copy->processes, memcpy(twin, process, sizeof *twin))) {
        free(twin);
        return false;
    }
    twin->gpu = copy->gpus.items[process->key.gpu];
    return true;
}

bool summary_copy(Summary *copy, const Summary *summary)
{
    *copy = *summary;
    copy->gpus = (__typeof__(copy->gpus)){0};
    copy->processes = (__typeof__(copy->processes)){0};
    copy->findings = (__typeof__(copy->findings)){0};
    copy->kernels = (KernelProfile){0};
    memset(copy->accounts, 0, sizeof copy->accounts);
    copy->phases = (Phases){0};
    copy->sharing = (Sharing){0};
    copy->unlisted = copy->unlisted_before = (Index){0};
    copy->gpu_index = copy->process_index = copy->finding_index = (Index){0};

    bool ok = stays_copy(&copy->stays, &summary->stays);
    ok &= stack_summary_copy(&copy->stacks, &summary->stacks);
    ARRAY_EACH (gpu, summary->gpus)
        ok = ok && add_copy_of_gpu(copy, *gpu);
    ARRAY_EACH (process, summary->processes)
        ok = ok && add_copy_of_process(copy, *process);
    ARRAY_EACH (finding, summary->findings)
        ok = ok && ARRAY_ADD(copy->findings, *finding);
    return ok;
}

void summary_free(Summary *summary)
{
    ARRAY_EACH (gpu, summary->gpus)
        free(*gpu);
    ARRAY_EACH (process, summary->processes)
        free(*process);
    ARRAY_FREE(summary->gpus);
    ARRAY_FREE(summary->processes);
    ARRAY_FREE(summary->findings);
    TABLE_EACH (accounts, summary->accounts)
        accounts_free(accounts);
    phases_free(&summary->phases);
    index_free(&summary->unlisted);
    index_free(&summary->unlisted_before);
    sharing_free(&summary->sharing);
    stays_free(&summary->stays);
    departure_free(&summary->departure);
    stack_summary_free(&summary->stacks);
    kernel_profile_free(&summary->kernels);
    index_free(&summary->gpu_index);
    index_free(&summary->process_index);
    index_free(&summary->finding_index);
}
