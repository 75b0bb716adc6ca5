/* Gives each GPU the colour that ties its row to its lines in the graphs. */
#include "view/text/cells.h"
#include "view/tui/draw.h"

enum {
    MOST_TOLD_APART = 4, /* with more GPUs, those of one job share a colour */
    MOST_UNMIXED = 2     /* jobs */
};

static const Style colors[] = {STYLE_GOOD, STYLE_ACCENT, STYLE_SECOND_ACCENT, STYLE_OLIVE,
                               STYLE_PINK, STYLE_TEAL,   STYLE_VIOLET,        STYLE_PLAIN};

static GpuLook *look_of(const Ui *ui, Value index)
{
    const Gpu *gpu = snapshot_gpu(ui->snapshot, index);
    size_t position = gpu ? (size_t)(gpu - ui->snapshot->gpus.items) : SIZE_MAX;
    return position < ui->gpus.looks.count ? &ui->gpus.looks.items[position] : NULL;
}

static void find_users(const Ui *ui)
{
    ARRAY_EACH (process, ui->snapshot->processes) {
        GpuLook *look = process_uses_gpu(process) ? look_of(ui, process->gpu) : NULL;
        if (look && (!look->user || value_or_nan(process->gpu_memory_bytes) >
                                        value_or_nan(look->user->gpu_memory_bytes)))
            look->user = process;
    }
}

/* A job has the colour of its first GPU, which does not change as other jobs come and go. Returns
 * how many jobs there are. */
static size_t share_colors(const Ui *ui)
{
    Index firsts = {0};
    for (size_t i = 0; i < ui->gpus.looks.count; i++) {
        GpuLook *look = &ui->gpus.looks.items[i];
        if (!look->user) {
            look->style = STYLE_FAINT;
            continue;
        }
        Key key = KEY(busy_order_place(&ui->table.order, ui->snapshot, look->user));
        bool is_first = index_add(&firsts, key, i);
        size_t first = MIN(index_find(&firsts, key), i);
        look->style = colors[first % COUNT_OF(colors)];
        look->is_one_of_many = ui->gpus.looks.items[first].is_one_of_many = !is_first;
    }
    size_t count = firsts.count;
    index_free(&firsts);
    return count;
}

void choose_gpu_looks(Ui *ui)
{
    ui->gpus.looks.count = 0;
    for (size_t i = 0; i < ui->snapshot->gpus.count; i++)
        ARRAY_ADD(ui->gpus.looks, (GpuLook){.style = colors[i % COUNT_OF(colors)]});
    find_users(ui);
    ui->gpus.are_mixed = ui->gpus.looks.count > MOST_TOLD_APART && share_colors(ui) > MOST_UNMIXED;

    const Process *current = ui_current_process(ui);
    ARRAY_EACH (look, ui->gpus.looks)
        if (current && look->user && value_same_text(look->user->job_id, current->job_id))
            look->layer = LAYER_CHOSEN;
    ARRAY_EACH (finding, ui->snapshot->findings) {
        GpuLook *look = finding_warns(finding) ? look_of(ui, finding->gpu) : NULL;
        if (look && look->is_one_of_many)
            *look = (GpuLook){look->user, finding_style(finding), LAYER_ODD};
    }
}
