#include "os/descriptor.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

Descriptor descriptor_note(int fd)
{
    struct stat file = {0};
    fstat(fd, &file);
    return (Descriptor){fd, file.st_dev, file.st_ino, fcntl(fd, F_GETSIG)};
}

Descriptor descriptor_note_event(int fd)
{
    fcntl(fd, F_SETSIG, SIGWINCH); /* it is never sent, as the file lacks O_ASYNC */
    return descriptor_note(fd);
}

bool descriptor_is_intact(const Descriptor *descriptor)
{
    Descriptor now = descriptor_note(descriptor->fd);
    return now.device == descriptor->device && now.inode == descriptor->inode &&
           now.mark == descriptor->mark;
}
