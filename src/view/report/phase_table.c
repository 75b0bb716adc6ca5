#include "view/report/phase_table.h"

#include "view/report/figures.h"

static void add_figure(TextTable *table, UnitId unit, Value value)
{
    text_table_add(table, report_word(unit, value).text);
}

void phase_table_fill(TextTable *table, const Summary *summary, size_t most_rows)
{
    text_table_add_columns(
        table, (const char *[]){"<PHASE", ">TIME", ">PEAK-MEM", ">SM", ">IDLE", ">ENERGY", NULL});
    for (size_t i = 0; i < MIN(summary->phases.list.count, most_rows); i++) {
        const Summary *phase = summary->phases.list.items[i].summary;
        text_table_add(table, summary->phases.list.items[i].name);
        add_figure(table, UNIT_SECONDS, value_number(summary_seconds(phase)));
        add_figure(table, UNIT_BYTES, phase->memory_peak_per_gpu_bytes);
        add_figure(table, UNIT_PERCENT, summary_sm_mean(phase));
        add_figure(table, UNIT_PERCENT, summary_idle_percent(phase));
        add_figure(table, UNIT_JOULES, summary_energy(phase));
    }
}
