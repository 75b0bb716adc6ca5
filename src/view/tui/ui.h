/* The live view's state, which its screens draw from and its keys change. */
#pragma once

#include "model/kernels/profile.h"
#include "model/snapshot/lookup.h"
#include "view/table/busy_order.h"
#include "view/table/rows.h"
#include "view/text/grid.h"
#include "view/tui/mutes.h"
#include "view/tui/preferences.h"
#include "view/tui/terminal.h"
#include "view/tui/time_window.h"
#include "view/tui/tui.h"
#include "watch/sinks.h"

typedef struct Ui Ui;

typedef enum {
    SCREEN_OVERVIEW,
    SCREEN_CLUSTER,
    SCREEN_HOST,
    SCREEN_GPU,
    SCREEN_PROCESS,
    SCREEN_ENVIRONMENT,
    SCREEN_JOBS,
    SCREEN_WHY,
    SCREEN_KERNELS,
    SCREEN_KERNEL_NAME,
    SCREEN_FINDINGS,
    SCREEN_HELP,
} Screen;

/* A process that the user has pointed at. A zeroed one is no process. */
typedef struct {
    ProcessKey key; /* of its row */
    char label[48];
} Chosen;

typedef ARRAY(Chosen) ChosenList;

typedef struct {
    char label[256];
    int value;
    bool checked;
} MenuItem;

typedef struct {
    const char *title; /* NULL while no menu is open */
    ARRAY(MenuItem) items;
    int cursor, scroll;
    void (*choose)(Ui *ui, const MenuItem *item);
} Menu;

/* What a click on a part of the screen does. */
typedef enum {
    HIT_KEY,
    HIT_ROW,
    HIT_GPU,
    HIT_HOST,
    HIT_COLUMN,
    HIT_KERNEL,
    HIT_MENU_ITEM
} HitKind;

typedef struct {
    int y, from, to;
    HitKind kind;
    int value;
} Hit;

enum {
    NO_GPU = -1,
    NO_MARKS = -2, /* in place of the GPU whose findings a graph marks */
    ALL_HOSTS = -1,
    SEARCH_SIZE = 64
};

/* The hosts. Only a cluster has more than one, and a screen for them. */
typedef struct {
    Hosts hosts;
    int open;        /* a position among them, or ALL_HOSTS */
    ARRAY(int) rows; /* the positions of those that match the search */
    int cursor, scroll;
    char search[SEARCH_SIZE];
} ClusterPanel;

/* Lines of a later one are drawn over the others. */
typedef enum {
    LAYER_BACK,
    LAYER_ODD, /* a warning is about it, so it shows where it parts from the rest of its job */
    LAYER_CHOSEN,
    LAYER_COUNT
} Layer;

/* What ties a GPU's row to its lines in the graphs. */
typedef struct {
    const Process *user; /* that holds the most of it; NULL where there is none */
    Style style;
    Layer layer;
    bool is_one_of_many; /* with its colour */
} GpuLook;

typedef struct {
    ARRAY(GpuLook) looks; /* for each of the snapshot's GPUs */
    bool are_mixed;       /* so many jobs share them that their lines are hard to follow */
    bool focused;
    int cursor, scroll; /* positions among the snapshot's GPUs */
    int hidden;
    MetricGroups groups; /* what it has room to show */
} GpuPanel;

typedef struct {
    Rows rows; /* those that have ended come last */
    size_t ended_count;
    BusyOrder order;
    Columns columns; /* those on show */
    int cursor, scroll, shown;
    ProcessKey selected; /* the cursor follows it; zeroed until the cursor has moved */
    ChosenList tagged;
} ProcessPanel;

/* Which processes the panel lists, among those that the command line's filter leaves. */
typedef struct {
    char search[SEARCH_SIZE], user[64];
    int gpu;       /* or NO_GPU */
    bool show_all; /* holders and descendants too */
} RowFilter;

/* A screen other than the overview. */
typedef struct {
    int scroll, side_scroll;
    Chosen subject;     /* of the process and environment screens */
    Buffer environment; /* masked entries, each ending in a NUL */
} DetailPage;

/* The inquiry behind SCREEN_WHY, which lasts while that is on show. */
typedef struct {
    bool is_open;
    PidList pids;
    Inquiry inquiry;
} WhyPage;

/* Whose kernels are on show. */
typedef struct {
    enum {
        KERNELS_OF_PROCESS,
        KERNELS_OF_JOB,
        KERNELS_OF_ALL
    } scope;
    int pid;
    char host[64], job[96];
} KernelSubject;

typedef struct {
    KernelProfile profile;
    double uptime; /* of the latest snapshot */
    KernelSubject subject;
    bool shows_totals; /* rather than the last few seconds */
    int cursor, scroll, count;
    Buffer selected; /* a name, which the cursor follows; empty until the cursor has moved */
} KernelPage;

/* What the user is being asked at the foot of the screen. */
typedef struct {
    bool searching, asking_time;
    char typed_time[64];
    ChosenList targets;
    ARRAY(Mute) findings; /* that the menu offers */
    int pending_signal;   /* awaits confirmation unless it is 0 */
} Prompt;

typedef struct {
    char text[256];
    Style style;
    double until; /* monotonic */
} Message;

/* The latest frame, and the room that drawing it takes. */
typedef struct {
    Page page, scratch, jobs;
    Grid grid;
    ARRAY(Hit) hits;
    double painted_at; /* monotonic */
} Frame;

struct Ui {
    Watch *watch;
    const TuiOptions *options;
    Preferences preferences;
    TimeWindow window;
    Mutes mutes;
    const Snapshot *snapshot; /* of the open host, or of all; NULL until there is one */
    const Past *past;         /* the same */
    double opened_at;         /* monotonic */
    int width, height;
    bool paused, quitting;

    Screen screen;
    ClusterPanel cluster;
    GpuPanel gpus;
    ProcessPanel table;
    RowFilter filter;
    DetailPage page;
    WhyPage why;
    KernelPage kernels;
    Menu menu;
    Prompt prompt;
    Message message;
    Frame frame;
};

Chosen chosen_process(const Process *process);

/* Rebuilds `rows` from the snapshot, and keeps the cursor on its process. */
void ui_update_rows(Ui *ui);

/* Those that the user chose, or else those that fit. */
Columns ui_columns(const Ui *ui);

/* The processes that have ended lately; none while an earlier moment is on show. */
const Leavers *ui_leavers(const Ui *ui);

/* The row under the cursor, and the GPU under the other one; NULL where there is none. */
const Process *ui_current_process(const Ui *ui);
const Gpu *ui_current_gpu(const Ui *ui);

/* Turns to one host, or to ALL_HOSTS, at the time on show. The screen stays as it is. */
void ui_open_host(Ui *ui, int position);

/* The screen that the others go back to, and the search that is typed on it. */
Screen ui_home(const Ui *ui);
char *ui_search_text(Ui *ui);

void ui_show(Ui *ui, Screen screen);
void ui_move_cursor(Ui *ui, int position);
bool ui_is_tagged(const Ui *ui, const Process *process);
bool ui_lists(const Ui *ui, const Process *process);
bool ui_filters_rows(const Ui *ui);

/* Shows a message in place of the key bar for a few seconds. */
PRINTF_LIKE(3) void ui_say(Ui *ui, Style style, const char *format, ...);

/* Makes columns `from` to `to` of the frame's latest line clickable. */
void ui_add_hit(Ui *ui, int from, int to, HitKind kind, int value);

/* The scroll position nearest to `scroll` at which `cursor` is among `shown` of `count` rows. */
int scroll_to_show(int scroll, int cursor, int shown, int count);

void ui_free(Ui *ui);
