#include "probe/gpu/drm/amd_ras.h"

#include "probe/system/attribute.h"

#include <errno.h>

#define COUNT_SUFFIX "_err_count"
#define MEMORY_BLOCK "umc" COUNT_SUFFIX

static Value count_or_stale(double count)
{
    return count >= 0 ? value_number(count) : value_unknown(VALUE_STALE);
}

RasCounts amd_ras_parse_counts(const char *text)
{
    double deferred = procfs_labelled_number(text, "de:");
    return (RasCounts){
        count_or_stale(procfs_labelled_number(text, "ce:")),
        count_or_stale(procfs_labelled_number(text, "ue:") + (deferred > 0 ? deferred : 0)),
    };
}

/* Lines end in R for retired, P for pending or F for failed. */
bool amd_ras_has_pending_page(const char *text)
{
    return strstr(text, ": P") || strstr(text, ": F");
}

static RasCounts read_block(Procfs *ras, const char *file)
{
    const char *text = procfs_read(ras, file);
    Value failure = value_unknown(attribute_status(errno));
    return text ? amd_ras_parse_counts(text) : (RasCounts){failure, failure};
}

static bool is_other_block(const char *file)
{
    const char *rest = text_after(file, COUNT_SUFFIX);
    return rest && !*rest && !text_equal(file, MEMORY_BLOCK);
}

void amd_ras_read(const Procfs *device, Gpu *record)
{
    Procfs ras;
    DIR *listing = procfs_open_under(&ras, device, "ras") ? NULL : procfs_list(&ras, ".");
    if (listing) {
        RasCounts memory = read_block(&ras, MEMORY_BLOCK);
        RasCounts others = {0};
        for (const struct dirent *entry; (entry = readdir(listing));) {
            RasCounts block =
                is_other_block(entry->d_name) ? read_block(&ras, entry->d_name) : (RasCounts){0};
            value_accumulate(&others.corrected, block.corrected);
            value_accumulate(&others.uncorrected, block.uncorrected);
        }
        closedir(listing);
        record->ecc_corrected_count = memory.corrected;
        record->ecc_uncorrected_count = memory.uncorrected;
        record->ras_corrected_count = others.corrected;
        record->ras_uncorrected_count = others.uncorrected;

        const char *pages = procfs_read(&ras, "gpu_vram_bad_pages");
        record->page_retirement_pending = pages ? value_number(amd_ras_has_pending_page(pages))
                                                : value_unknown(attribute_status(errno));
    }
    procfs_close(&ras);
}
