#include "os/poller.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

int poller_open(void)
{
    return epoll_create1(EPOLL_CLOEXEC);
}

int poller_watch(int poller, int fd, bool for_output_too, void *data)
{
    struct epoll_event event = {EPOLLIN | (for_output_too ? EPOLLOUT : 0), {data}};
    bool works = epoll_ctl(poller, EPOLL_CTL_ADD, fd, &event) == 0 ||
                 (errno == EEXIST && epoll_ctl(poller, EPOLL_CTL_MOD, fd, &event) == 0);
    return works ? 0 : errno;
}

void poller_forget(int poller, int fd)
{
    epoll_ctl(poller, EPOLL_CTL_DEL, fd, NULL);
}

size_t poller_take_ready(int poller, void *ready[POLLER_MOST_READY])
{
    struct epoll_event events[POLLER_MOST_READY];
    int count = epoll_wait(poller, events, POLLER_MOST_READY, 0);
    for (int i = 0; i < count; i++)
        ready[i] = events[i].data.ptr;
    return (size_t)MAX(count, 0);
}

int alarm_open(void)
{
    return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

void alarm_ring(int alarm)
{
    eventfd_write(alarm, 1);
}

void alarm_silence(int alarm)
{
    eventfd_read(alarm, &(eventfd_t){0});
}
