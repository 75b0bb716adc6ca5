/* The live view's usual order of processes. */
#include "unit.h"
#include "view/table/busy_order.h"

typedef struct {
    int pid;
    const char *job;
    double sm, gib;
    ProcessType type;
} Use;

static void update(BusyOrder *order, int second, const Use *uses, size_t count)
{
    Snapshot snapshot = {.uptime = second};
    ARRAY_ADD(snapshot.gpus,
              (Gpu){.index = value_number(0), .memory_total_bytes = value_number(24 * GIB)});
    for (const Use *use = uses; use < uses + count; use++)
        ARRAY_ADD(snapshot.processes, (Process){.gpu = value_number(0),
                                                .pid = value_number(use->pid),
                                                .type = value_number(use->type),
                                                .job_id = value_text(use->job),
                                                .sm_percent = value_number(use->sm),
                                                .gpu_memory_bytes = value_number(use->gib * GIB)});
    busy_order_update(order, &snapshot);
    snapshot_free(&snapshot);
}

static void work_leads_then_idle_programs_then_the_desktop(void **state)
{
    const Use uses[] = {{1, NULL, 3, 0.4, PROCESS_GRAPHICS},
                        {2, "job", 30, 1},
                        {3, NULL, 0, 1},
                        {4, NULL, 50, 1},
                        {5, NULL, 0, 9},
                        {6, "job", 30, 1}};
    BusyOrder order = {0};
    update(&order, 1, uses, COUNT_OF(uses));
    assert_memory_equal(order.places.items, ((size_t[]){4, 0, 3, 1, 2, 0}), 6 * sizeof(size_t));
    busy_order_free(&order);
}

static void noise_and_pauses_move_nothing_but_a_lasting_change_does(void **state)
{
    BusyOrder order = {0};
    for (int second = 0; second < 330; second++) {
        bool has_stopped = second >= 300 || second % 40 >= 38;
        const Use uses[] = {{1, NULL, has_stopped ? 0 : 90 - second % 2 * 30, 1},
                            {2, NULL, 60 + second % 2 * 30, 1}};
        update(&order, second, uses, COUNT_OF(uses));
        if (second < 300)
            assert_int_equal(order.places.items[0], 0);
    }
    assert_int_equal(order.places.items[0], 1);
    busy_order_free(&order);
}

static void idle_ranks_do_not_add_up_to_work(void **state)
{
    Use uses[9] = {[8] = {9, NULL, 10, 1}};
    for (int i = 0; i < 8; i++)
        uses[i] = (Use){1 + i, "idle", 0, 23};
    BusyOrder order = {0};
    update(&order, 1, uses, COUNT_OF(uses));
    assert_int_equal(order.places.items[8], 0);
    busy_order_free(&order);
}

static void newcomers_take_their_place_at_once(void **state)
{
    BusyOrder order = {0};
    update(&order, 1, (Use[]){{1, NULL, 50}, {2, NULL, 40}, {3, NULL, 30}}, 3);
    update(&order, 2, (Use[]){{5, NULL, 1}, {3, NULL, 30}, {4, NULL, 51}, {1, NULL, 50}}, 4);
    assert_memory_equal(order.places.items, ((size_t[]){3, 2, 0, 1}), 4 * sizeof(size_t));
    busy_order_free(&order);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_leads_then_idle_programs_then_the_desktop),
        cmocka_unit_test(noise_and_pauses_move_nothing_but_a_lasting_change_does),
        cmocka_unit_test(idle_ranks_do_not_add_up_to_work),
        cmocka_unit_test(newcomers_take_their_place_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
