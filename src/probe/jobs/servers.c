#include "probe/jobs/servers.h"

#include "base/text.h"

static const struct {
    const char *launcher, *title;
} servers[] = {
    {"vllm", "VLLM::"},
    {"sglang", "sglang::"},
};

/* Reads a title such as Worker_DP0_PP1_TP3, and returns whether it gives a place. The expert and
 * decode-context indices that may follow only regroup the same ranks. */
static bool read_place(const char *title, GridPoint *place)
{
    static const char *const axes[GRID_AXES] = {"DP", "PP", "PCP", "TP"};
    bool has_place = false;
    for (Span word; text_next_token(&title, "_ ", &word);) {
        for (int axis = 0; axis < GRID_AXES; axis++) {
            size_t length = strlen(axes[axis]);
            int index;
            if (span_starts_with(word, axes[axis]) &&
                parse_index((Span){word.start + length, word.length - length}, &index) &&
                index <= GRID_LARGEST_INDEX) {
                place->along[axis] = index;
                has_place = true;
            }
        }
    }
    return has_place;
}

static void join(const JobSubject *subject, const char *launcher, const char *title,
                 Attribution *attribution)
{
    /* A rank that starts a server keeps its rank. Slurm's rank does not count: the task just hosts
     * the server. */
    bool is_within = attribution->is_member && text_equal(attribution->launcher, launcher);
    bool has_outer_job = attribution->is_member && !text_equal(attribution->launcher, "slurm");
    if (has_outer_job && !is_within && value_known(attribution->rank))
        return;

    /* One that a Ray actor or a notebook started stays in that job. */
    if (!is_within) {
        attribution->leader_pid = subject->ppid;
        attribution->place = (GridPoint){0};
        attribution->rank = attribution->local_rank = attribution->world_size = (Value){0};
        attribution->cluster_job_id[0] = attribution->cluster_step[0] = '\0';
        text_format(attribution->step, sizeof attribution->step, "%d", subject->ppid);
    }
    if (!has_outer_job)
        text_format(attribution->job_id, sizeof attribution->job_id, "%s:%s", launcher,
                    attribution->step);
    attribution->launcher = launcher;
    attribution->is_member = attribution->has_lost_environment = true;
    if (read_place(title, &attribution->place)) {
        attribution->rank = grid_rank(attribution->grid_size, attribution->place);
        attribution->local_rank = attribution->world_size = value_unknown(VALUE_UNSUPPORTED);
    }
}

void servers_recognise(const JobSubject *subject, Attribution *attribution)
{
    TABLE_EACH (server, servers)
        if (text_starts_with(subject->command, server->title))
            join(subject, server->launcher, subject->command + strlen(server->title), attribution);
}
