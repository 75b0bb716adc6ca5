#include "sampler/drivers.h"

#include "model/schema/unit.h"
#include "os/clock.h"

/* In seconds. */
#define LONGEST_ATTACH 3.2
#define LONGEST_START_AMONG_OTHERS 5.0
#define LAST_MOMENTS 0.5 /* of the caller's patience, in which nothing is waited for long */
#define HURRIED_WAIT 0.125

static void run_start(void *context)
{
    SampledDriver *driver = context;
    if (!driver->backend->start(&driver->facts, &driver->start_error))
        return;
    for (unsigned device = 0; device < driver->facts.device_count; device++) {
        driver->attaching_since = clock_monotonic();
        driver->has_started = true;
        if (driver->backend->attach)
            driver->backend->attach(device);
    }
}

static void run_sweep(void *context)
{
    ((SampledDriver *)context)->backend->sweep();
}

static void list_bound(SampledDriver *driver)
{
    if (driver->backend->list_bound)
        driver->backend->list_bound(&driver->bound);
}

static bool all_asleep(const BoundGpus *gpus)
{
    ARRAY_EACH (gpu, *gpus)
        if (!gpu->is_asleep)
            return false;
    return gpus->count;
}

static bool is_wanted(const Drivers *drivers, const SampledDriver *driver, const Demand *demand)
{
    Vendors chosen = demand->vendors ? demand->vendors : demand->usual_vendors;
    const SampledDriver *first = drivers->items;
    return chosen ? vendors_include(chosen, driver->backend->vendor)
                  : driver == first || (first->state == DRIVER_FAILED && !first->is_missed);
}

void drivers_start(Drivers *drivers, WorkerPool *pool, const Demand *demand)
{
    for (const GpuBackend *backend; (backend = gpu_backends[drivers->count]); drivers->count++) {
        SampledDriver *driver = &drivers->items[drivers->count];
        driver->backend = backend;
        driver->starting = (WorkItem){.run = run_start, .context = driver};
        driver->sweeping = (WorkItem){.run = run_sweep, .context = driver};
    }
    EACH_DRIVER (driver, drivers) {
        if (driver->state > DRIVER_ASLEEP || !is_wanted(drivers, driver, demand))
            continue;
        if (!demand->wakes)
            list_bound(driver);
        driver->state =
            !demand->wakes && all_asleep(&driver->bound) ? DRIVER_ASLEEP : DRIVER_STARTING;
        if (driver->state == DRIVER_ASLEEP)
            continue;
        driver->asked_at = clock_monotonic();
        pool_add(pool, &driver->starting, true);
        pool_wait(pool, 0);
    }
}

static size_t count_in_state(Drivers *drivers, DriverState state)
{
    size_t count = 0;
    EACH_DRIVER (driver, drivers)
        count += driver->state == state;
    return count;
}

static double patience(const Demand *demand, double usual)
{
    return demand->start_timeout > LAST_MOMENTS ? usual : HURRIED_WAIT;
}

/* One GPU that never attaches must leave time to read the others. */
static void note_progress(SampledDriver *driver, WorkerPool *pool, const Demand *demand)
{
    bool is_busy = pool_is_busy(pool, &driver->starting);
    if (driver->has_started && (!is_busy || clock_monotonic() - driver->attaching_since >
                                                patience(demand, LONGEST_ATTACH))) {
        driver->state = DRIVER_READY;
    } else if (!is_busy) {
        const GpuBackend *backend = driver->backend;
        driver->state = DRIVER_FAILED;
        driver->is_missed = backend->is_present ? backend->is_present()
                                                : driver->start_error.cause != CAUSE_NO_LIBRARY;
    }
}

static void give_up_on_overdue(Drivers *drivers, const Demand *demand)
{
    EACH_DRIVER (driver, drivers) {
        if (driver->state == DRIVER_STARTING && !driver->has_started &&
            clock_monotonic() - driver->asked_at > patience(demand, LONGEST_START_AMONG_OTHERS)) {
            driver->state = DRIVER_OVERDUE;
            list_bound(driver);
        }
    }
}

/* Of several failures, that of a vendor which is there says the most. */
static void explain_failure(Drivers *drivers, const Demand *demand, Error *error)
{
    const SampledDriver *telling = NULL;
    const GpuBackend *unasked = NULL;
    EACH_DRIVER (driver, drivers) {
        const GpuBackend *backend = driver->backend;
        if (driver->state == DRIVER_FAILED && (!telling || driver->is_missed > telling->is_missed))
            telling = driver;
        if (driver->state == DRIVER_UNASKED && !demand->vendors && !unasked &&
            backend->is_present && backend->is_present())
            unasked = backend;
    }
    if (!telling) {
        error_set(error, ERROR_NO_GPU, "no vendor is chosen");
        return;
    }
    *error = telling->start_error;
    if (!unasked)
        return;
    size_t used = strlen(error->problem);
    text_format(error->problem + used, sizeof error->problem - used,
                " (--vendor %s chooses this machine's %s GPUs)",
                unit_choice_name(UNIT_VENDOR, (int)unasked->vendor),
                vendor_words(unasked->vendor)->title);
    if (!telling->is_missed)
        error_add_cure(error, "");
}

StartResult drivers_await(Drivers *drivers, WorkerPool *pool, const Demand *demand, double deadline,
                          Error *error)
{
    EACH_DRIVER (driver, drivers) {
        if (driver->state == DRIVER_STARTING)
            pool_await(pool, &driver->starting, deadline);
        if (driver->state != DRIVER_STARTING && driver->state != DRIVER_OVERDUE)
            continue;
        note_progress(driver, pool, demand);
        if (driver->state == DRIVER_FAILED) /* others may be wanted in its place */
            drivers_start(drivers, pool, demand);
    }
    if (count_in_state(drivers, DRIVER_READY))
        give_up_on_overdue(drivers, demand);

    if (count_in_state(drivers, DRIVER_STARTING))
        return START_PENDING;
    if (count_in_state(drivers, DRIVER_READY) || count_in_state(drivers, DRIVER_ASLEEP))
        return START_DONE;
    explain_failure(drivers, demand, error);
    return START_FAILED;
}

const char *drivers_notice(Drivers *drivers)
{
    EACH_DRIVER (driver, drivers) {
        if (driver->state != DRIVER_OVERDUE && !driver->is_missed)
            continue;
        text_format(drivers->notice.text, sizeof drivers->notice.text,
                    "%s's GPUs cannot be read: %s", vendor_words(driver->backend->vendor)->title,
                    driver->is_missed ? error_text(&driver->start_error).text
                                      : "the driver has not finished starting");
        return drivers->notice.text;
    }
    return NULL;
}
