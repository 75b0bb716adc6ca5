#include "view/table/status_table.h"

#include "model/commands/command.h"
#include "view/text/cells.h"
#include "view/text/grid.h"

/* Those of a MIG instance stand on its line, not on its GPU's. */
static bool runs_on(const Process *process, const Gpu *gpu, const MigInstance *mig)
{
    return process_uses_gpu(process) && value_same_number(process->gpu, gpu->index) &&
           (mig ? value_same_text(process->mig_uuid, mig->uuid) : !value_known(process->mig_uuid));
}

typedef struct {
    const char *user;
    Span program;
    int count;
    Value memory;
} Occupant;

typedef ARRAY(Occupant) Occupants;

static void count_in(Occupants *occupants, const Process *process)
{
    Occupant fresh = {value_text_or(process->user, "?"), process_program(process), 1,
                      process->gpu_memory_bytes};
    ARRAY_EACH (occupant, *occupants) {
        if (text_equal(occupant->user, fresh.user) &&
            span_equal(occupant->program, fresh.program)) {
            occupant->count++;
            value_accumulate(&occupant->memory, fresh.memory);
            return;
        }
    }
    ARRAY_ADD(*occupants, fresh);
}

static int largest_first(const void *a, const void *b)
{
    return COMPARE(((const Occupant *)b)->memory.number, ((const Occupant *)a)->memory.number);
}

static void add_occupants(Line *cell, const Snapshot *snapshot, const Gpu *gpu,
                          const MigInstance *mig)
{
    Occupants occupants = {0};
    ARRAY_EACH (process, snapshot->processes)
        if (runs_on(process, gpu, mig))
            count_in(&occupants, process);
    ARRAY_SORT(occupants, largest_first);

    ARRAY_EACH (occupant, occupants) {
        line_add(cell, STYLE_PLAIN, cell->width ? ", " : "");
        line_add(cell, STYLE_BOLD, occupant->user);
        line_printf(cell, STYLE_PLAIN, " %.*s", (int)occupant->program.length,
                    occupant->program.start);
        if (occupant->count > 1)
            line_printf(cell, STYLE_PLAIN, " ×%d", occupant->count);
        line_add(cell, STYLE_PLAIN, " ");
        cell_value(cell, STYLE_ACCENT, UNIT_BYTES, occupant->memory);
    }
    ARRAY_FREE(occupants);

    ARRAY_EACH (allocation, snapshot->allocations)
        if (!cell->width && value_same_number(allocation->gpu, gpu->index) &&
            (mig ? value_same_text(allocation->mig_uuid, mig->uuid)
                 : !value_known(allocation->mig_uuid)))
            line_printf(cell, STYLE_FAINT, "allocated to %s",
                        value_text_or(allocation->job_id, "a job"));

    int state = value_int(mig ? mig->processes_state : gpu->processes_state);
    if (cell->width)
        return;
    if (!mig && value_true(gpu->mig_enabled))
        line_printf(cell, STYLE_FAINT, "split %s", gpu_words(gpu)->splitting);
    else
        line_add(cell, STYLE_FAINT,
                 state == LIST_OK        ? "-"
                 : state == LIST_PARTIAL ? "none seen"
                                         : "unavailable");
}

static void add_gpu(Grid *grid, const Snapshot *snapshot, const Gpu *gpu)
{
    cell_gpu_index(grid_add_cell(grid), gpu);
    line_add(grid_add_cell(grid), STYLE_PLAIN, gpu_short_name(gpu));
    cell_value(grid_add_cell(grid), value_or_nan(gpu->util_percent) > 0 ? STYLE_GOOD : STYLE_PLAIN,
               UNIT_PERCENT, gpu->util_percent);
    cell_part_of(grid_add_cell(grid), STYLE_ACCENT, UNIT_BYTES, gpu->memory_used_bytes,
                 gpu->memory_total_bytes);
    cell_temperature(grid_add_cell(grid), gpu);
    cell_part_of(grid_add_cell(grid), STYLE_PLAIN, UNIT_WATTS, gpu->power_watts,
                 gpu->power_limit_watts);

    Line *who = grid_add_cell(grid);
    if (gpu_trouble(gpu))
        line_add(who, value_int(gpu->state) == GPU_ASLEEP ? STYLE_FAINT : STYLE_BAD,
                 gpu_trouble(gpu));
    else
        add_occupants(who, snapshot, gpu, NULL);
}

static void add_mig(Grid *grid, const Snapshot *snapshot, const Gpu *gpu, const MigInstance *mig)
{
    line_printf(grid_add_cell(grid), STYLE_PLAIN, "%d:%d", value_int(gpu->index),
                value_int(mig->index));
    cell_partition_title(grid_add_cell(grid), STYLE_PLAIN, 2, gpu, mig);
    grid_add_cell(grid);
    cell_part_of(grid_add_cell(grid), STYLE_ACCENT, UNIT_BYTES, mig->memory_used_bytes,
                 mig->memory_total_bytes);
    grid_add_cell(grid);
    grid_add_cell(grid);
    add_occupants(grid_add_cell(grid), snapshot, gpu, mig);
}

void status_table_render(Page *page, const Snapshot *snapshot, int width)
{
    Line *title = page_add(page);
    cell_host_title(title, snapshot);
    if (!snapshot->gpus.count && value_int(snapshot->host.state) != HOST_OK) {
        line_printf(title, STYLE_BAD,
                    "  %s: ", unit_choice_name(UNIT_HOST_STATE, value_int(snapshot->host.state)));
        page_add_wrapped(page, title, STYLE_BAD, value_text_or(snapshot->host.error, "?"), 2,
                         width);
        return;
    }
    line_add(title, STYLE_FAINT, "  driver ");
    cell_value(title, STYLE_PLAIN, UNIT_TEXT, snapshot->host.driver_version);
    if (snapshot_main_vendor(snapshot) == VENDOR_NVIDIA) {
        line_add(title, STYLE_FAINT, "  CUDA ");
        cell_value(title, STYLE_PLAIN, UNIT_TEXT, snapshot->host.cuda_version);
    }

    Grid grid = {.gap = 2};
    grid_add_header(&grid, (const char *[]){">GPU", "<NAME", ">UTIL", ">MEMORY", ">TEMP", ">POWER",
                                            "<USED BY", NULL});
    ARRAY_EACH (gpu, snapshot->gpus) {
        add_gpu(&grid, snapshot, gpu);
        ARRAY_EACH (mig, snapshot->migs)
            if (value_same_number(mig->gpu, gpu->index))
                add_mig(&grid, snapshot, gpu, mig);
    }
    grid_finish(&grid, page, width);
    page_add_findings(page, snapshot, CURES_OF_WARNINGS, width);
    page_add_caveats(page, snapshot, width);
}
