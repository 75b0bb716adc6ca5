/* The parts of a frame. Each adds lines to `ui->frame.page`, or to the page that it is given. */
#pragma once

#include "view/tui/ui.h"

enum {
    SMALLEST_HEIGHT_WITH_HOST = 8
};

/* Replaces `ui->frame.page` with the whole screen. */
void draw_frame(Ui *ui);

void draw_host(Ui *ui, int lines);
void draw_cluster_title(Ui *ui, Line *line);

/* These get the lines that they may use, header included. The first may use fewer. */
void draw_gpu_panel(Ui *ui, int most_lines);
void draw_cluster_panel(Ui *ui, int lines);
void draw_process_panel(Ui *ui, int lines);
void draw_overview_graphs(Ui *ui, int lines);

void draw_host_details(const Ui *ui, Page *page);
void draw_gpu_details(const Ui *ui, Page *page);
void draw_process_details(const Ui *ui, Page *page);
void draw_environment(const Ui *ui, Page *page);
void draw_help(const Ui *ui, Page *page);

/* The key bar, or the message, prompt or question that stands in its place. */
void draw_footer(Ui *ui);

/* Lays the open menu over the finished frame. */
void draw_menu(Ui *ui);
