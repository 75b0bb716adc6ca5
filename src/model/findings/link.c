/* The rule about a PCIe link that is worse than it should be.
 *
 * The driver's maximum does not say what it should be: cloud machines, laptops and many boards wire
 * fewer lanes than that. So a link is judged against its own past and against its peers. */
#include "model/findings/rules.h"
#include "model/snapshot/product.h"

#define LINK_SECONDS 6.0  /* longer than a reading of the link can be old */
#define FEW_LANES 0.25    /* of its maximum; worth a notice with nothing to compare it with */
#define WORKING_CLOCK 0.6 /* of the highest; stands in for the P-state that other vendors lack */

enum {
    SLOWEST_WORKING_PSTATE = 2 /* beyond it, a link gives up speed and lanes to save power */
};

typedef struct {
    double generation, width; /* NaN where unknown */
} Link;

static Link link_of(const Gpu *gpu)
{
    return (Link){value_or_nan(gpu->pcie_generation), value_or_nan(gpu->pcie_width)};
}

static bool falls_short(Link link, Link other)
{
    return link.generation < other.generation || link.width < other.width;
}

static Link remember_best(Detector *detector, const Gpu *gpu)
{
    Condition *condition = detector_condition(detector, FINDING_PCIE_DEGRADED, gpu, NULL);
    Link link = link_of(gpu);
    if (!condition)
        return link;
    condition->generation =
        link.generation > condition->generation ? link.generation : condition->generation;
    condition->width = link.width > condition->width ? link.width : condition->width;
    return (Link){condition->generation, condition->width};
}

static bool needs_its_link(const Gpu *gpu)
{
    bool is_busy = value_true(gpu->mig_enabled) ? value_or_nan(gpu->compute_process_count) > 0
                                                : value_or_nan(gpu->util_percent) >= BUSY_PERCENT;
    bool is_slow =
        gpu_vendor(gpu) != VENDOR_NVIDIA &&
        value_or_nan(gpu->sm_clock_mhz) < WORKING_CLOCK * value_or_nan(gpu->sm_clock_max_mhz);
    return is_busy && !is_slow &&
           !(value_or_nan(gpu->performance_state) > SLOWEST_WORKING_PSTATE) &&
           !(gpu_throttle_bits(gpu) & THROTTLE_IDLE) && !value_true(gpu->unified_memory) &&
           !gpu_is_superchip(gpu);
}

/* A GPU of the same model in the same machine, and with the same maximum, that has done better. */
static const Gpu *find_better_peer(const Snapshot *snapshot, const Link *best, const Gpu *gpu)
{
    ARRAY_EACH (peer, snapshot->gpus)
        if (peer != gpu && falls_short(link_of(gpu), best[peer - snapshot->gpus.items]) &&
            value_same_text(peer->name, gpu->name) &&
            (!value_known(gpu->host) || value_same_text(peer->host, gpu->host)) &&
            value_same_number(peer->pcie_generation_max, gpu->pcie_generation_max) &&
            value_same_number(peer->pcie_width_max, gpu->pcie_width_max))
            return peer;
    return NULL;
}

/* Names only the part in which `link` falls short, as an idle peer has given up its speed. */
static void word_better(char *text, size_t size, const char *lead, Link link, Link better)
{
    if (link.generation < better.generation && link.width < better.width)
        text_format(text, size, "%s gen %.0f x%.0f", lead, better.generation, better.width);
    else if (link.generation < better.generation)
        text_format(text, size, "%s gen %.0f", lead, better.generation);
    else
        text_format(text, size, "%s x%.0f", lead, better.width);
}

static void check_link(Detector *detector, Snapshot *snapshot, const Link *best, const Gpu *gpu)
{
    Link link = link_of(gpu);
    bool lacks_generation = gpu->pcie_generation.status == VALUE_NONE; /* as a log may */
    if (!((lacks_generation ? 1 : link.generation) * link.width > 0) || !needs_its_link(gpu))
        return;

    Report report = {FINDING_PCIE_DEGRADED, gpu};
    Link own_best = best[gpu - snapshot->gpus.items];
    const Gpu *peer = find_better_peer(snapshot, best, gpu);
    char evidence[96];
    bool may_be_wiring = false;
    if (falls_short(link, own_best)) {
        word_better(evidence, sizeof evidence, "it had", link, own_best);
    } else if (peer) {
        char lead[48];
        text_format(lead, sizeof lead, "GPU %d of the same model has", value_int(peer->index));
        word_better(evidence, sizeof evidence, lead, link, best[peer - snapshot->gpus.items]);
        may_be_wiring = gpu_is_desktop_card(gpu);
    } else if (link.width <= FEW_LANES * value_or_nan(gpu->pcie_width_max) &&
               !gpu_is_in_laptop(gpu)) {
        text_format(evidence, sizeof evidence, "it can take x%.0f", gpu->pcie_width_max.number);
        may_be_wiring = true;
    } else {
        return;
    }
    if (may_be_wiring) {
        report.at_most = SEVERITY_NOTICE;
        report.cure =
            "Nothing, if its slot is wired that way. Only copies to and from it are slower";
    }

    /* The condition without a process holds the best link, so the shortfall's has an empty one. */
    const Condition *condition =
        detector_condition(detector, FINDING_PCIE_DEGRADED, gpu, &(Process){0});
    if (!condition || !detector_persists(detector, condition, LINK_SECONDS))
        return;
    report.seconds = detector->now - condition->since;
    char generation[32] = "";
    if (!lacks_generation)
        text_format(generation, sizeof generation, " gen %.0f", link.generation);
    detector_report(detector, snapshot, report, "GPU %d is busy on a PCIe%s x%.0f link, though %s",
                    value_int(gpu->index), generation, link.width, evidence);
}

void rules_check_links(Detector *detector, Snapshot *snapshot)
{
    Link *best = snapshot->gpus.count ? calloc(snapshot->gpus.count, sizeof *best) : NULL;
    if (!best)
        return;
    ARRAY_EACH (gpu, snapshot->gpus)
        best[gpu - snapshot->gpus.items] = remember_best(detector, gpu);
    ARRAY_EACH (gpu, snapshot->gpus)
        check_link(detector, snapshot, best, gpu);
    free(best);
}
