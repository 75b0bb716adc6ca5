#include "view/table/jobs_table.h"

#include "model/jobs/jobs.h"
#include "model/snapshot/lookup.h"
#include "view/table/process_table.h"
#include "view/text/cells.h"
#include "view/text/grid.h"
#include "view/text/meter.h"

enum {
    BAR_WIDTH = 10,
    BAR_FROM_WIDTH = 90
};

void cell_job_title(Line *line, const Job *job)
{
    int gpus = value_int(job->gpu_count);
    line_add(line, STYLE_BOLD, job->id.text);
    if (value_known(job->host))
        line_printf(line, STYLE_PLAIN, " on %s", job->host.text);
    line_printf(line, STYLE_PLAIN, "  %s  %s", value_text_or(job->user, "?"),
                value_text_or(job->launcher, "?"));
    if (value_known(job->world_size))
        line_printf(line, STYLE_PLAIN, "  %d rank%s", value_int(job->world_size),
                    text_plural((size_t)job->world_size.number));
    line_printf(line, STYLE_PLAIN, "  %d GPU%s  ", gpus, text_plural((size_t)gpus));
    cell_value(line, STYLE_PLAIN, UNIT_PERCENT, job->sm_percent);
    line_add(line, STYLE_FAINT, " SM  ");
    cell_value(line, STYLE_PLAIN, UNIT_BYTES, job->gpu_memory_bytes);
    line_add(line, STYLE_PLAIN, "  ");
    cell_value(line, STYLE_PLAIN, UNIT_SECONDS, job->run_seconds);
}

static void add_member(Grid *grid, Lookup *lookup, const JobMember *member, int width)
{
    const Snapshot *snapshot = lookup->snapshot;
    const Process *lead = member->lead;
    const Gpu *found = snapshot_gpu(snapshot, lead->gpu);
    const Gpu gpu = found ? *found : (Gpu){0};
    const Finding *finding = lookup_warning(lookup, lead);
    Style style = finding ? finding_style(finding) : STYLE_PLAIN;

    Line *rank = grid_add_cell(grid);
    line_add(rank, style, finding ? "! " : "");
    cell_value(rank, style, UNIT_ID, lead->rank);
    Line *place = grid_add_cell(grid);
    if (value_known(lead->host))
        line_printf(place, STYLE_PLAIN, "%s:", lead->host.text);
    cell_value(place, STYLE_PLAIN, UNIT_ID, snapshot_own_gpu_index(snapshot, lead->gpu));
    cell_value(grid_add_cell(grid), STYLE_PLAIN, UNIT_ID, lead->pid);
    Line *sm = grid_add_cell(grid);
    if (width >= BAR_FROM_WIDTH)
        meter_bar(sm, finding ? style : STYLE_GOOD, value_or_nan(member->sm_percent) / 100,
                  BAR_WIDTH);
    cell_value(grid_add_cell(grid), style, UNIT_PERCENT, member->sm_percent);
    cell_value(grid_add_cell(grid), STYLE_PLAIN, UNIT_BYTES, member->gpu_memory_bytes);
    cell_value(grid_add_cell(grid), STYLE_PLAIN, UNIT_PERCENT, member->cpu_percent);
    cell_value(grid_add_cell(grid), STYLE_PLAIN, UNIT_PERCENT,
               process_children_cpu_or_average(lead));
    cell_value(grid_add_cell(grid), STYLE_PLAIN, UNIT_PROCESS_STATE, lead->state);
    cell_value(grid_add_cell(grid), STYLE_PLAIN, UNIT_MHZ, gpu.sm_clock_mhz);
    cell_value(grid_add_cell(grid), STYLE_PLAIN, UNIT_WATTS, gpu.power_watts);

    Line *command = grid_add_cell(grid);
    if (member->process_count > 1)
        line_printf(command, STYLE_FAINT, "(+%d) ", member->process_count - 1);
    cell_command(command, lead, width, NULL, 0);
}

/* One grid serves all jobs, so that their members line up; each job's title goes between its rows.
 */
static void add_jobs(Page *page, const Snapshot *snapshot, int width)
{
    Grid grid = {.gap = 1};
    grid_add_header(&grid,
                    (const char *[]){">  RANK", ">GPU", ">PID", "<", ">SM", ">GPU-MEM", "> CPU",
                                     ">KIDS", "<STATE", ">CLOCK", ">POWER", "<COMMAND", NULL});
    JobMembers members = {0};
    job_members(snapshot, &members);
    Lookup lookup = {snapshot};
    ARRAY_EACH (member, members)
        add_member(&grid, &lookup, member, width);
    lookup_free(&lookup);
    Page rows = {0};
    grid_finish(&grid, &rows, width);

    Line title = {0};
    size_t next = 0; /* of the members, whose rows follow the header */
    if (rows.count)
        line_append(page_add(page), &rows.lines.items[0]);
    ARRAY_EACH (job, snapshot->jobs) {
        line_clear(&title);
        cell_job_title(&title, job);
        line_append_clipped(page_add(page), &title, width);
        while (next < members.count && next + 1 < rows.count &&
               process_is_in_job(members.items[next].lead, job))
            line_append(page_add(page), &rows.lines.items[++next]);
    }
    line_free(&title);
    page_free(&rows);

    ARRAY_FREE(members);
}

typedef struct {
    const char *name;
    int process_count;
    Totals totals;
} UserTotals;

static int most_memory_first(const void *first, const void *second)
{
    const UserTotals *a = first;
    const UserTotals *b = second;
    int order = COMPARE(b->totals.gpu_memory_bytes.number, a->totals.gpu_memory_bytes.number);
    return order ? order : strcmp(a->name, b->name);
}

static void add_users(Page *page, const Snapshot *snapshot, int width)
{
    ARRAY(UserTotals) users = {0};
    Index by_name = {0};
    Index counted = {0};
    ARRAY_EACH (process, snapshot->processes) {
        if (!process_uses_gpu(process))
            continue;
        const char *name = value_text_or(process->user, "?");
        size_t position = index_find(&by_name, KEY(key_text(name)));
        if (position == INDEX_NONE && ARRAY_ADD(users, (UserTotals){.name = name}))
            index_add(&by_name, KEY(key_text(name)), position = users.count - 1);
        if (position >= users.count)
            continue;
        UserTotals *user = &users.items[position];
        user->process_count +=
            !value_true(process->resolved) || index_add(&counted, KEY(process_key(process)), 0);
        totals_add(&user->totals, process);
    }
    index_free(&by_name);
    index_free(&counted);
    if (!users.count)
        return;
    ARRAY_SORT(users, most_memory_first);

    Grid grid = {.gap = 2};
    grid_add_header(&grid,
                    (const char *[]){"<USER", ">GPUS", ">PROCESSES", ">SM", ">GPU-MEM", NULL});
    ARRAY_EACH (user, users) {
        line_add(grid_add_cell(&grid), STYLE_PLAIN, user->name);
        line_printf(grid_add_cell(&grid), STYLE_PLAIN, "%zu", user->totals.gpus.count);
        line_printf(grid_add_cell(&grid), STYLE_PLAIN, "%d", user->process_count);
        cell_value(grid_add_cell(&grid), STYLE_PLAIN, UNIT_PERCENT,
                   totals_sm_percent(&user->totals));
        cell_value(grid_add_cell(&grid), STYLE_PLAIN, UNIT_BYTES, user->totals.gpu_memory_bytes);
        totals_free(&user->totals);
    }
    ARRAY_FREE(users);
    page_add(page);
    grid_finish(&grid, page, width);
}

void jobs_table_render(Page *page, const Snapshot *snapshot, int width)
{
    if (snapshot->jobs.count)
        add_jobs(page, snapshot, width);
    else
        line_add_clipped(page_add(page), STYLE_FAINT,
                         "No GPU process belongs to a job that warptop can see.", width);
    add_users(page, snapshot, width);
    if (snapshot->findings.count)
        page_add(page);
    page_add_findings(page, snapshot, CURES_OF_WARNINGS, width);
    page_add_caveats(page, snapshot, width);
}
