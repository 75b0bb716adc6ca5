/* The parts of a frame. Each adds lines to `ui->frame.page`, or to the page that it is given. */
#pragma once

#include "view/tui/ui.h"

enum {
    SMALLEST_HEIGHT_WITH_HOST = 8
};

/* Replaces `ui->frame.page` with the whole screen. */
void draw_frame(Ui *ui);

/* The first counts the footer's line too. */
int frame_lines_left(const Ui *ui);
void frame_skip_to(Ui *ui, int y);

void draw_overview(Ui *ui);
void draw_cluster(Ui *ui);
void draw_host(Ui *ui, int lines);
void draw_cluster_title(Ui *ui, Line *line);

/* Call it before the GPUs or their graphs are drawn. */
void choose_gpu_looks(Ui *ui);

/* These get the lines that they may use, header included. The first three may use fewer. Cards are
 * drawn only where they suit, and the result says whether they were. */
bool draw_gpu_cards(Ui *ui, int most_lines);
void draw_gpu_panel(Ui *ui, int most_lines, bool with_history);
void draw_job_panel(Ui *ui, Page *page, int most_lines);
void draw_cluster_panel(Ui *ui, int lines);
void draw_process_panel(Ui *ui, int lines);
void draw_overview_graphs(Ui *ui, int lines);

/* The lines that draw_gpu_panel would use. */
int gpu_panel_lines(const Ui *ui, int most_lines);

void draw_host_graphs(const Ui *ui, Page *page, int lines);
void draw_gpu_graphs(const Ui *ui, Page *page, const Gpu *gpu, int lines);
void draw_process_graphs(const Ui *ui, Page *page, const Snapshot *snapshot, const Process *process,
                         int lines);

/* The mean utilisation of some GPUs over the time window's span, as a sparkline. */
void add_sparkline(Line *line, const Ui *ui, const History *history, GpuList gpus, Style style,
                   int width);

void add_ended_job_titles(const Ui *ui, Page *page);
void draw_host_details(const Ui *ui, Page *page);
void draw_gpu_details(const Ui *ui, Page *page);
void draw_process_details(const Ui *ui, Page *page);
void draw_environment(const Ui *ui, Page *page);
void draw_help(const Ui *ui, Page *page);

/* The key bar, or the message, prompt or question that stands in its place. */
void draw_footer(Ui *ui);

/* Lays the open menu over the finished frame. */
void draw_menu(Ui *ui);
