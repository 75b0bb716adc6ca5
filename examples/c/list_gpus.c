/* Prints each GPU's load: cc list_gpus.c $(pkg-config --cflags --libs warptop) */
#include <stdio.h>
#include <warptop.h>

int main(void)
{
    warptop_source *source = NULL;
    warptop_snapshot *snapshot = NULL;
    warptop_code code = warptop_source_open(&source);
    if (code == WARPTOP_OK)
        code = warptop_source_read(source, 0, &snapshot);
    if (code != WARPTOP_OK)
        fprintf(stderr, "%s\n", warptop_error_message());

    for (size_t gpu = 0; gpu < warptop_snapshot_count(snapshot, WARPTOP_GPUS); gpu++) {
        warptop_value name = warptop_snapshot_get(snapshot, WARPTOP_GPUS, gpu, "name");
        warptop_value util = warptop_snapshot_get(snapshot, WARPTOP_GPUS, gpu, "util_percent");
        printf("GPU %zu, %s: ", gpu, name.text ? name.text : "unnamed");
        if (util.status == WARPTOP_KNOWN)
            printf("%.0f%% busy\n", util.number);
        else
            puts("load unknown");
    }
    warptop_snapshot_free(snapshot);
    warptop_source_close(source);
    return (int)code;
}
