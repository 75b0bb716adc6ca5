/* Plays the demo's scene, starting with enough of its past to fill the graphs. */
#include "os/clock.h"
#include "source/demo_scene.h"
#include "source/source.h"

enum {
    BACKLOG_SNAPSHOTS = 200
};

typedef struct {
    Source source;
    double began; /* monotonic */
    int backlog;
} Demo;

static SourceEvent step(Source *source, Snapshot *snapshot, Error *error)
{
    (void)error;
    Demo *demo = (Demo *)source;
    double now = clock_monotonic();
    if (now < source->due_at)
        return SOURCE_WAITING;

    double age = demo->backlog * source->demand.interval;
    snapshot_clear(snapshot);
    snapshot->origin = ORIGIN_DEMO;
    snapshot->groups = demand_groups(&source->demand);
    snapshot->rows = source->demand.rows;
    snapshot->time = clock_unix() - age;
    snapshot->uptime = now - age;
    demo_scene_describe(snapshot, snapshot->uptime - demo->began);
    if (demo->backlog) {
        demo->backlog--;
        return SOURCE_BACKLOG;
    }
    source_advance(source, now);
    source->wake_at = source->due_at;
    return SOURCE_SNAPSHOT;
}

static void close_demo(Source *source)
{
    free(source);
}

Source *source_open_demo(Demand demand, Error *error)
{
    static const SourceMethods methods = {.step = step, .close = close_demo};
    Demo *demo = malloc(sizeof *demo);
    if (!demo) {
        error_out_of_memory(error);
        return NULL;
    }
    *demo = (Demo){
        .source = {.methods = &methods, .demand = demand, .fd = -1},
        .began = clock_monotonic(),
        .backlog = BACKLOG_SNAPSHOTS,
    };
    source_hurry(&demo->source);
    return &demo->source;
}
