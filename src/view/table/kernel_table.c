#include "view/table/kernel_table.h"

#include "model/kernels/short_names.h"
#include "view/text/grid.h"
#include "view/text/meter.h"

enum {
    COUNT_FROM_WIDTH = 100,
    BAR_FROM_WIDTH = 120,
    BAR_WIDTH = 10,
    LEAST_NAME_WIDTH = 16,
    MOST_NAME_WIDTH = 160,
};

/* `units` are a thousand times apart. */
static Formatted in_three_digits(double number, const char *const *units, size_t count)
{
    size_t unit = 0;
    for (; number >= 999.5 && unit + 1 < count; unit++)
        number /= 1000;
    bool is_whole = unit == 0 && number < 100 && number == (double)(int)number;
    Formatted digits = format_fixed(number, is_whole || number >= 99.95 ? 0 : 1 + (number < 9.995));
    Formatted result;
    text_format(result.text, sizeof result.text, "%s%s", digits.text, units[unit]);
    return result;
}

Formatted format_kernel_time(double seconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    if (seconds >= 99.95 * 60)
        return in_three_digits(seconds / 3600, (const char *[]){"h"}, 1);
    if (seconds >= 99.95)
        return in_three_digits(seconds / 60, (const char *[]){"min"}, 1);
    return in_three_digits((double)(int64_t)(seconds * 1e9 + 0.5), units, COUNT_OF(units));
}

Formatted format_launches(double count)
{
    static const char *const units[] = {"", "k", "M", "G", "T"};
    return isfinite(count) ? in_three_digits(count, units, COUNT_OF(units)) : (Formatted){"?"};
}

static void add_header(Grid *grid, int width)
{
    grid_add_header(grid, (const char *[]){"> SHARE", NULL});
    if (width >= BAR_FROM_WIDTH)
        grid_add_header(grid, (const char *[]){"<", NULL});
    grid_add_header(grid, (const char *[]){">   TIME", ">LAUNCH/S", ">   MEAN", NULL});
    if (width >= COUNT_FROM_WIDTH)
        grid_add_header(grid, (const char *[]){">LAUNCHES", NULL});
}

static void add_figures(Grid *grid, const KernelLine *kernel, Style style, int width)
{
    if (isnan(kernel->share))
        line_add(grid_add_cell(grid), STYLE_FAINT, "?");
    else if (kernel->share < 0.0005)
        line_add(grid_add_cell(grid), style, "<0.1%");
    else
        line_printf(grid_add_cell(grid), style, "%s%%", format_fixed(100 * kernel->share, 1).text);
    if (width >= BAR_FROM_WIDTH)
        meter_bar(grid_add_cell(grid), style == STYLE_PLAIN ? STYLE_GOOD : style, kernel->share,
                  BAR_WIDTH);
    line_add(grid_add_cell(grid), style, format_kernel_time(kernel->seconds).text);
    line_add(grid_add_cell(grid), style, format_launches(kernel->launches_per_second).text);
    line_add(grid_add_cell(grid), style, format_kernel_time(kernel->seconds / kernel->count).text);
    if (width >= COUNT_FROM_WIDTH)
        line_add(grid_add_cell(grid), style, format_launches(kernel->count).text);
}

static KernelLine sum_of(const KernelLine *kernels, size_t count)
{
    KernelLine sum = {0};
    for (const KernelLine *kernel = kernels; kernel < kernels + count; kernel++) {
        sum.count += kernel->count;
        sum.seconds += kernel->seconds;
        sum.launches_per_second += kernel->launches_per_second;
        sum.share += kernel->share;
    }
    return sum;
}

static Line *start_row(Page *page, Grid *grid, size_t row, int indent)
{
    Line *line = page_add(page);
    grid_render_row(grid, row, line);
    line_pad(line, indent);
    return line;
}

static void add_short_rows(Page *page, Grid *grid, const KernelLine *kernels, size_t count,
                           int indent, int room)
{
    const char **names = (const char **)calloc(2 * count + 1, sizeof *names);
    if (!names)
        return;
    Arena texts = {0};
    for (size_t i = 0; i < count; i++)
        names[i] = kernels[i].name;
    kernel_names_shorten(names, count, room, &texts, names + count);
    for (size_t i = 0; i < count; i++)
        line_add_clipped(start_row(page, grid, i + 1, indent), STYLE_PLAIN, names[count + i], room);
    arena_free(&texts);
    free((void *)names);
}

void kernel_table_add_kernels(Page *page, const KernelReport *report, KernelLayout layout)
{
    if (layout.first_kernel >= report->kernels.count)
        return;
    const KernelLine *kernels = report->kernels.items + layout.first_kernel;
    size_t rest = report->kernels.count - layout.first_kernel;
    size_t shown = rest - 1 <= layout.most_kernels ? rest : layout.most_kernels;
    rest -= shown;

    Grid grid = {.gap = 1};
    add_header(&grid, layout.width);
    for (size_t i = 0; i < shown; i++)
        add_figures(&grid, &kernels[i], STYLE_PLAIN, layout.width);
    KernelLine others = sum_of(kernels + shown, rest);
    if (rest)
        add_figures(&grid, &others, STYLE_FAINT, layout.width);
    grid_measure(&grid);

    int indent = grid_column_start(&grid, grid.columns.count) + 1;
    int room = MAX(layout.width - indent, LEAST_NAME_WIDTH);
    line_add(start_row(page, &grid, 0, indent), STYLE_BOLD, "KERNEL");
    if (layout.has_whole_names)
        for (size_t i = 0; i < shown; i++)
            page_add_wrapped(page, start_row(page, &grid, i + 1, indent), STYLE_PLAIN,
                             kernels[i].name, indent, indent + room);
    else
        add_short_rows(page, &grid, kernels, shown, indent, MIN(room, MOST_NAME_WIDTH));
    if (rest)
        line_printf(start_row(page, &grid, shown + 1, indent), STYLE_FAINT, "and %zu more", rest);
    grid_free(&grid);
}

void kernel_table_render(Page *page, const KernelReport *report, KernelLayout layout)
{
    kernel_table_add_kernels(page, report, layout);
    if (report->kernels.count && report->traces.count)
        page_add(page);
    kernel_table_add_ranks(page, report, layout);
    kernel_table_add_notes(page, report, layout.width);
}
