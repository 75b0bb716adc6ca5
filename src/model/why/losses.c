#include "model/why/losses.h"

#define LARGE_SHARE 0.2 /* of traced time */
#define LATE_GAP 0.15   /* the least by which a late rank's share is below the usual one */
#define TINY_SECONDS 50e-6
#define MANY_LAUNCHES 5000 /* a second, on each GPU */
#define DEVICE_SPEEDUP 20  /* of a copy within a GPU over one through PCIe, roughly */

static double communication_of(const TracedRank *rank)
{
    return kernel_totals_share(&rank->totals, TIME_COMMUNICATION);
}

/* The median, or the upper one of two. Where most ranks are late, it is that of the few others. */
static double usual_communication(const LaunchTrace *trace)
{
    ARRAY(double) shares = {0};
    ARRAY_EACH (rank, trace->ranks)
        ARRAY_ADD(shares, communication_of(rank));
    ARRAY_SORT(shares, array_compare_doubles);
    double usual = shares.count ? shares.items[shares.count / 2] : NAN;
    if (shares.count && usual < LARGE_SHARE &&
        kernel_totals_share(&trace->totals, TIME_COMMUNICATION) >= LARGE_SHARE)
        usual = shares.items[shares.count - 1];
    ARRAY_FREE(shares);
    return usual;
}

/* A collective's kernel runs until the last rank has joined it, so that rank's is the shortest. */
static void find_late_ranks(Losses *losses, const LaunchTrace *trace)
{
    double usual = usual_communication(trace);
    if (!(usual >= LARGE_SHARE))
        return;
    KernelTotals late = {0};
    KernelTotals others = {0};
    ARRAY_EACH (rank, trace->ranks) {
        bool is_late = communication_of(rank) <= MIN(usual / 2, usual - LATE_GAP) &&
                       rank->totals.communication_seconds > 0 && value_known(rank->process->rank) &&
                       ARRAY_ADD(losses->late_ranks, value_int(rank->process->rank));
        kernel_totals_add(is_late ? &late : &others, &rank->totals);
    }
    numbers_settle(&losses->late_ranks);
    losses->late_share = kernel_totals_share(&late, TIME_COMMUNICATION);
    losses->waiting_share = kernel_totals_share(&others, TIME_COMMUNICATION);
}

static double mean_kernel_seconds(const KernelTotals *totals)
{
    return totals->compute_seconds / totals->launch_count;
}

/* Where most of the idle time is in long gaps, the GPU waits for something other than launches. */
static bool has_tiny_kernels(const KernelTotals *totals)
{
    double gaps = totals->short_gap_seconds;
    return totals->launch_count >= MANY_LAUNCHES * totals->traced_seconds &&
           mean_kernel_seconds(totals) <= TINY_SECONDS &&
           gaps >= LARGE_SHARE * totals->traced_seconds &&
           gaps >= kernel_totals_seconds(totals, TIME_IDLE) / 2;
}

static bool has_large_copies(const KernelTotals *totals)
{
    return kernel_totals_share(totals, TIME_COPIES) >= LARGE_SHARE;
}

/* One rank's loss holds the others up, however small it is in their mean. */
static bool find_sufferers(Sufferers *sufferers, const LaunchTrace *trace,
                           bool (*suffers)(const KernelTotals *totals))
{
    size_t count = 0;
    ARRAY_EACH (rank, trace->ranks) {
        if (!suffers(&rank->totals))
            continue;
        count++;
        kernel_totals_add(&sufferers->totals, &rank->totals);
        if (value_known(rank->process->rank))
            ARRAY_ADD(sufferers->ranks, value_int(rank->process->rank));
    }
    if (count == trace->ranks.count)
        sufferers->ranks.count = 0;
    numbers_settle(&sufferers->ranks);
    return count;
}

/* These slow some rank down, and so make the others wait. */
static bool findings_explain_waiting(const FindingList *findings)
{
    static const FindingKind kinds[] = {FINDING_STRAGGLER,   FINDING_CPU_STARVED,
                                        FINDING_INPUT_BOUND, FINDING_RANKS_SHARE_GPU,
                                        FINDING_THROTTLED,   FINDING_PCIE_DEGRADED};
    TABLE_EACH (kind, kinds)
        if (findings_include(findings, *kind, NULL))
            return true;
    return false;
}

Losses losses_find(const LaunchTrace *trace, const Launch *launch, const FindingList *findings)
{
    Losses losses = {0};
    if (!trace->ranks.count || findings_include(findings, FINDING_HANG, NULL) ||
        findings_include(findings, FINDING_RANK_MISSING, NULL))
        return losses;
    const KernelTotals *totals = &trace->totals;
    if (!findings_explain_waiting(findings)) {
        if (!launch_is_pipeline(launch))
            find_late_ranks(&losses, trace);
        losses.has[LOSS_COMMUNICATION] =
            losses.late_ranks.count ||
            kernel_totals_share(totals, TIME_COMMUNICATION) >= LARGE_SHARE;
    }
    losses.has[LOSS_COPIES] = find_sufferers(&losses.of_copies, trace, has_large_copies);
    losses.has[LOSS_TINY_KERNELS] =
        find_sufferers(&losses.of_tiny_kernels, trace, has_tiny_kernels);
    return losses;
}

void losses_free(Losses *losses)
{
    ARRAY_FREE(losses->late_ranks);
    ARRAY_FREE(losses->of_copies.ranks);
    ARRAY_FREE(losses->of_tiny_kernels.ranks);
}

bool losses_exist(const Losses *losses)
{
    return memchr(losses->has, true, sizeof losses->has);
}

static bool copies_cross_to_host(const KernelTotals *totals)
{
    return kernel_totals_host_bytes(totals) * DEVICE_SPEEDUP > totals->on_device_bytes;
}

static void word_communication(Buffer *out, const Losses *losses, const KernelTotals *totals)
{
    if (!losses->late_ranks.count) {
        buffer_printf(out, "%.0f%% of the time goes to communication that no compute hides",
                      100 * kernel_totals_share(totals, TIME_COMMUNICATION));
        return;
    }
    bool is_one = losses->late_ranks.count == 1;
    numbers_word(out, "rank", &losses->late_ranks);
    buffer_printf(out,
                  " %s late: %s %.0f%% of the time in communication that no compute hides, and the "
                  "rest %.0f%%, which includes waiting",
                  is_one ? "is" : "are", is_one ? "it spends" : "they spend",
                  100 * losses->late_share, 100 * losses->waiting_share);
}

static void word_share(Buffer *out, double share, const Sufferers *sufferers)
{
    buffer_printf(out, "%.0f%% of the time%s", 100 * share, sufferers->ranks.count ? " on " : "");
    if (sufferers->ranks.count)
        numbers_word(out, "rank", &sufferers->ranks);
}

static void word_copies(Buffer *out, const Sufferers *sufferers)
{
    const KernelTotals *totals = &sufferers->totals;
    word_share(out, kernel_totals_share(totals, TIME_COPIES), sufferers);
    buffer_add_text(out, " goes to copies that no kernel hides");
    if (!copies_cross_to_host(totals))
        return;
    buffer_printf(
        out, ", with %s a second between host and GPU",
        format_bytes_in_words(kernel_totals_host_bytes(totals) / totals->traced_seconds).text);
    if (kernel_totals_pageable_share(totals) > 0.5)
        buffer_printf(out, ", %.0f%% of it in pageable memory",
                      100 * kernel_totals_pageable_share(totals));
}

static void word_tiny_kernels(Buffer *out, const Sufferers *sufferers)
{
    const KernelTotals *totals = &sufferers->totals;
    word_share(out, totals->short_gap_seconds / totals->traced_seconds, sufferers);
    buffer_printf(out,
                  " goes to the gaps between tiny kernels, of which a GPU runs "
                  "%.0f a second, for %s us each",
                  totals->launch_count / totals->traced_seconds,
                  format_decimal(1e6 * mean_kernel_seconds(totals), 1).text);
}

void losses_word(Buffer *out, const Losses *losses, const LaunchTrace *trace, bool is_contrary)
{
    const char *opening = is_contrary ? " But its trace shows that " : " Its trace shows that ";
    for (LossKind kind = 0; kind < LOSS_KIND_COUNT; kind++) {
        if (!losses->has[kind])
            continue;
        buffer_add_text(out, opening);
        if (kind == LOSS_COMMUNICATION)
            word_communication(out, losses, &trace->totals);
        else if (kind == LOSS_COPIES)
            word_copies(out, &losses->of_copies);
        else
            word_tiny_kernels(out, &losses->of_tiny_kernels);
        buffer_add_char(out, '.');
        opening = " Another ";
    }
}

static const char *cure_communication(const Losses *losses, const LaunchTrace *trace,
                                      const Launch *launch)
{
    if (losses->late_ranks.count)
        return "Look at a late rank's input, its share of the work and its GPU's clock, rather "
               "than at the network.";
    if (launch_is_pipeline(launch))
        return "Its stages wait for each other, so balance them or use more micro-batches.";
    if (launch_is_partial(launch) || trace->ranks.count < MAX(launch->count, 2))
        return "That may be a wait for a rank whose trace is not seen here, so compare all the "
               "ranks first. If they are alike, overlap "
               "communication with compute, or check the network.";
    return "Overlap communication with compute, do more work between collectives, or check which "
           "links NCCL uses with NCCL_DEBUG=INFO.";
}

static const char *cure_copies(const KernelTotals *totals)
{
    if (!copies_cross_to_host(totals))
        return "Look for needless copies and memsets within or between GPUs.";
    if (kernel_totals_pageable_share(totals) > 0.5)
        return "Pin the host's memory and copy asynchronously, as with pin_memory=True and "
               "non_blocking=True, or keep the data on the GPU.";
    return "Copy on a second stream while kernels run, or keep the data on the GPU.";
}

static void add_sentence(Buffer *out, const char *sentence)
{
    buffer_printf(out, "%s%s", out->length ? " " : "", sentence);
}

void losses_word_cures(Buffer *out, const Losses *losses, const LaunchTrace *trace,
                       const Launch *launch)
{
    if (losses->has[LOSS_COMMUNICATION])
        add_sentence(out, cure_communication(losses, trace, launch));
    if (losses->has[LOSS_COPIES])
        add_sentence(out, cure_copies(&losses->of_copies.totals));
    if (losses->has[LOSS_TINY_KERNELS])
        add_sentence(out, "Launch fewer and larger kernels: use CUDA graphs, torch.compile, fused "
                          "operations or larger batches.");
}

const char *loss_name(LossKind kind)
{
    return (const char *[LOSS_KIND_COUNT]){"communication", "copies", "tiny_kernels"}[kind];
}
