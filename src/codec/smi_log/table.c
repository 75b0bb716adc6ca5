#include "codec/smi_log/table.h"

#include "model/schema/records.h"

#include <ctype.h>

bool log_table_begins(const char *line)
{
    return text_starts_with(line + strspn(line, " "), "| NVIDIA-SMI ");
}

/* These cut a word off the text, and give an empty one when none is left. */
static char *take_first(char **text)
{
    char *word = *text + strspn(*text, " /");
    *text = word + strcspn(word, " ");
    if (**text)
        *(*text)++ = '\0';
    *text += strspn(*text, " ");
    return word;
}

static char *take_last(char *text)
{
    char *blank = strrchr(text, ' ');
    char *word = blank ? blank + 1 : text + strlen(text);
    for (; blank && blank >= text && *blank == ' '; blank--)
        *blank = '\0';
    return word;
}

/* |   0  NVIDIA H100 80GB HBM3    On  |   00000000:00:09.0 Off |        0 |
 * | N/A   52C    P0     432W /  700W |   11125MiB /  81559MiB | 87%  Default | */
static bool read_gpu(Cells *first, Cells *second, Row *row, RowRemarks *remarks)
{
    char *name = first->items[1];
    const char *ecc = first->items[3];
    const char *index = take_first(&name);
    take_last(name); /* its persistence mode */
    const struct {
        const Metric *metric;
        const char *cell;
    } identity[] = {
        {GPU_METRIC(index), index},
        {GPU_METRIC(name), name},
        {GPU_METRIC(pci_bus_id), take_first(&first->items[2])},
        {GPU_METRIC(ecc_uncorrected_count), *ecc == 'O' ? "" : ecc}, /* On or Off */
    };
    const struct {
        const Metric *metric;
        size_t box;
    } readings[] = {
        {GPU_METRIC(fan_percent), 1},        {GPU_METRIC(temperature_celsius), 1},
        {GPU_METRIC(performance_state), 1},  {GPU_METRIC(power_watts), 1},
        {GPU_METRIC(power_limit_watts), 1},  {GPU_METRIC(memory_used_bytes), 2},
        {GPU_METRIC(memory_total_bytes), 2}, {GPU_METRIC(util_percent), 3},
    };
    bool is_read = true;
    TABLE_EACH (part, identity)
        is_read &= log_value_read(row, remarks, part->metric, part->cell);
    bool has_memory =
        strchr(second->items[2], '/'); /* otherwise it has words, such as Not Supported */
    TABLE_EACH (part, readings)
        if (part->box != 2 || has_memory)
            is_read &=
                log_value_read(row, remarks, part->metric, take_first(&second->items[part->box]));
    row->kind = ROW_GPU;
    return is_read && value_known(row_get(row, GPU_METRIC(index)));
}

/* |    0   N/A  N/A    21180      C   python     2296MiB |, or before 450 without the two instances
 */
static bool read_process(char *text, Row *row, RowRemarks *remarks)
{
    const char *gpu = take_first(&text);
    const char *pid = take_first(&text);
    if (!isupper((unsigned char)*text) || text_starts_with(text, "N/A")) {
        take_first(&text);
        pid = take_first(&text);
    }
    const char *type = take_first(&text);
    const char *memory = take_last(text);
    row->kind = ROW_PROCESS;
    return log_value_read(row, remarks, GPU_METRIC(index), gpu) &&
           log_value_read(row, remarks, PROCESS_METRIC(pid), pid) &&
           log_value_read(row, remarks, PROCESS_METRIC(type), type) &&
           log_value_read(row, remarks, PROCESS_METRIC(command), text) &&
           log_value_read(row, remarks, PROCESS_METRIC(gpu_memory_bytes), memory) &&
           value_known(row_get(row, PROCESS_METRIC(pid)));
}

static size_t count_bars(const char *line)
{
    size_t count = 0;
    for (; (line = strchr(line, '|')); line++)
        count++;
    return count;
}

TableLine log_table_read(LogTable *table, char *line, Row *row, RowRemarks *remarks)
{
    enum {
        GPU_BARS = 4,
        MIG_BARS = 5
    };
    line += strspn(line, " ");
    if (*line != '|' && *line != '+')
        return TABLE_LINE_FOREIGN;
    bool has_first_line = *table->first_line;
    memcpy(table->kept, table->first_line, sizeof table->kept);
    *table->first_line = '\0';
    if (text_starts_with(line, "+-") || text_starts_with(line, "|-") ||
        text_starts_with(line, "|="))
        return TABLE_LINE_EMPTY;
    char *last_bar = strrchr(line, '|');
    if (*line != '|' || last_bar == line || last_bar[1 + strspn(last_bar + 1, " ")])
        return TABLE_LINE_FOREIGN;

    const char *inside = line + 1 + strspn(line + 1, " ");
    size_t bars = count_bars(line);
    Cells first;
    Cells second;
    if (has_first_line && bars == GPU_BARS) {
        cells_split(&first, table->kept, '|', 0);
        cells_split(&second, line, '|', 0);
        return first.count > GPU_BARS && second.count > GPU_BARS &&
                       read_gpu(&first, &second, row, remarks)
                   ? TABLE_LINE_ROW
                   : TABLE_LINE_FOREIGN;
    }
    if (text_starts_with(inside, "Processes:")) {
        row->kind = ROW_LISTING;
        return TABLE_LINE_ROW;
    }
    if (!isdigit((unsigned char)*inside) || bars == MIG_BARS)
        return bars == GPU_BARS && strstr(line, "MiB /") ? TABLE_LINE_FOREIGN : TABLE_LINE_EMPTY;
    if (bars == GPU_BARS) {
        if (inside[strspn(inside, "0123456789")] != ' ') /* a second line, with its fan's speed */
            return TABLE_LINE_FOREIGN;
        text_copy(table->first_line, sizeof table->first_line, line);
        return TABLE_LINE_EMPTY;
    }
    *last_bar = '\0';
    cells_split(&first, line + 1, '|', 1);
    return read_process(first.items[0], row, remarks) ? TABLE_LINE_ROW : TABLE_LINE_FOREIGN;
}
