/* read_stacks PID python|native [forever]
 *
 * For each line of input, reads the process's stacks and prints them as a line of JSON. With
 * "forever", it follows the first by reading them as fast as it can. */
#include "probe/stacks/reader.h"
#include "probe/system/procfs.h"

#include <jansson.h>
#include <stdio.h>

static json_t *threads_of(const ProcessStacks *stacks)
{
    json_t *threads = json_array();
    ARRAY_EACH (thread, stacks->threads) {
        json_t *frames = json_array();
        for (size_t i = 0; i < thread->count; i++) {
            const ThreadFrame *frame = &stacks->frames.items[thread->first + i];
            json_array_append_new(frames, json_pack("[ssib]", frame->function, frame->file,
                                                    frame->line, frame->is_library));
        }
        json_array_append_new(threads, json_pack("{si sb so}", "id", thread->thread_id, "is_main",
                                                 thread->is_main, "frames", frames));
    }
    return threads;
}

int main(int count, char **words)
{
    Procfs procfs;
    int pid;
    if (count < 3 || !parse_index(span_of(words[1]), &pid) || procfs_open(&procfs, procfs_path()))
        return 2;
    StackReader *reader = stack_reader_open(procfs.root, pid, text_equal(words[2], "native"));
    ProcessStacks stacks = {0};
    Error error;
    while (getchar() == '\n') {
        json_t *result = stack_reader_read(reader, &stacks, &error)
                             ? json_pack("{so}", "threads", threads_of(&stacks))
                             : json_pack("{ss ss}", "problem", error.problem, "cure", error.cure);
        json_dumpf(result, stdout, 0);
        json_decref(result);
        puts("");
        fflush(stdout);
        if (count > 3)
            for (;;)
                stack_reader_read(reader, &stacks, &error);
    }
    process_stacks_free(&stacks);
    stack_reader_close(reader);
    procfs_close(&procfs);
    return 0;
}
