#include "agent/pidfd.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/procs.h"

int pidfd_signal(int fd, int signal)
{
    return (int)syscall(SYS_pidfd_send_signal, fd, signal, NULL, 0);
}

bool pidfd_lives(int fd, int wait_ms)
{
    return poll(&(struct pollfd){fd, POLLIN, 0}, 1, wait_ms) <= 0;
}

/* The start is read after the descriptor is had, and from our own /proc, whose numbers it goes by.
 * If the process still lives then, the two are of the same one. */
static int check(int fd, struct process_mark mark, struct error *err)
{
    struct host_path path;
    struct proc_stat stat;
    snprintf(path.text, sizeof path.text, "/proc/%d/stat", mark.pid);
    bool is_read = proc_read_stat(path, &stat);
    int cause = pidfd_signal(fd, 0) < 0 ? errno : 0;
    if (!pidfd_lives(fd, 0) || (is_read && stat.start != mark.start))
        return PIDFD_GONE;
    if (cause == EPERM)
        return error_set(err, "process %d is another user's, and the service is not root",
                         mark.pid);
    return cause || !is_read ? error_set(err, "process %d cannot be looked at", mark.pid) : fd;
}

int pidfd_take(struct process_mark mark, struct error *err)
{
    int fd = mark.pid > 1 ? (int)syscall(SYS_pidfd_open, mark.pid, 0) : -1;
    if (mark.pid <= 1)
        return error_set(err, "process %d is the machine's own", mark.pid);
    /* The latter two are for a number that is now a thread's. */
    if (fd < 0 && errno != ESRCH && errno != EINVAL && errno != ENOENT)
        return error_set(err, "cannot take hold of process %d: %s", mark.pid,
                         errno == ENOSYS ? "that needs Linux 5.3 or later" : strerror(errno));
    int result = fd < 0 ? PIDFD_GONE : check(fd, mark, err);
    if (fd >= 0 && result < 0)
        close(fd);
    if (result == PIDFD_GONE)
        error_write(err, "process %d has ended", mark.pid);
    return result;
}
