#include "probe/kernels/contents.h"

#include "os/io.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define END_TEXT(text) ((text)[sizeof(text) - 1] = '\0')

static size_t size_of_file(size_t devices, size_t kernels, size_t name_bytes)
{
    return sizeof(TraceHeader) + devices * sizeof(TraceDevice) + kernels * sizeof(TraceKernel) +
           name_bytes;
}

static bool is_sound_header(const TraceHeader *header, size_t size)
{
    return memcmp(header->magic, TRACE_MAGIC, sizeof header->magic) == 0 && header->pid >= 0 &&
           header->pid <= INT32_MAX && header->device_count <= TRACE_MOST_DEVICES &&
           header->kernel_count <= TRACE_MOST_KERNELS &&
           size == size_of_file(header->device_count, header->kernel_count, header->name_bytes);
}

static bool is_sound_device(const TraceDevice *device)
{
    return device->device <= INT32_MAX && device->busy <= device->traced &&
           device->kernel <= device->busy && device->compute <= device->kernel &&
           device->communication <= device->kernel && device->short_gaps <= device->traced &&
           device->pageable_to_device_bytes <= device->to_device_bytes &&
           device->pageable_to_host_bytes <= device->to_host_bytes;
}

/* Names may not overlap, as a small file could then stand for a great deal of text. */
static bool are_sound_names(const TraceHeader *header, const TraceKernel *kernels)
{
    uint64_t total = 0;
    for (const TraceKernel *kernel = kernels; kernel < kernels + header->kernel_count; kernel++) {
        total += kernel->name_length;
        if (kernel->name_length > TRACE_LONGEST_NAME ||
            (uint64_t)kernel->name_offset + kernel->name_length > header->name_bytes)
            return false;
    }
    return total <= header->name_bytes;
}

int trace_contents_parse(TraceContents *contents)
{
    TraceHeader header;
    contents->header = (TraceHeader){0};
    if (contents->bytes.length < sizeof header)
        return EBADMSG;
    memcpy(&header, contents->bytes.data, sizeof header);
    if (!is_sound_header(&header, contents->bytes.length))
        return EBADMSG;

    TraceDevice *devices = (void *)(contents->bytes.data + sizeof header);
    contents->devices = devices;
    contents->kernels = (void *)(devices + header.device_count);
    contents->names = (const char *)(contents->kernels + header.kernel_count);
    for (size_t i = 0; i < header.device_count; i++)
        if (!is_sound_device(&devices[i]))
            return EBADMSG;
    if (!are_sound_names(&header, contents->kernels))
        return EBADMSG;

    END_TEXT(header.program);
    END_TEXT(header.detail);
    END_TEXT(header.cupti_path);
    contents->header = header;
    return 0;
}

int trace_contents_read(TraceContents *contents, int folder, const char *name)
{
    contents->header = (TraceHeader){0};
    contents->owner = geteuid();
    int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    struct stat info = {0};
    size_t largest = size_of_file(TRACE_MOST_DEVICES, TRACE_MOST_KERNELS, TRACE_MOST_NAME_BYTES);
    int failure = fstat(fd, &info) == 0 && S_ISREG(info.st_mode) && (size_t)info.st_size <= largest
                      ? io_read_all(fd, &contents->bytes, largest)
                      : EBADMSG;
    close(fd);
    contents->owner = info.st_uid;
    return failure ? failure : trace_contents_parse(contents);
}

Span trace_contents_name(const TraceContents *contents, const TraceKernel *kernel)
{
    return (Span){contents->names + kernel->name_offset, kernel->name_length};
}
