#include "net/door.h"

#include <errno.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/alloc.h"
#include "net/http.h"

enum { PATIENCE_S = 10, MOST_TOKEN_BYTES = 200 };

/* Named by the whole URL, so that a token is only ever sent to the service that gave it. */
static socklen_t name_door(const char *url, struct sockaddr_un *address)
{
    size_t length = strlen(url);
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "gpureap %.*s",
             (int)MIN(length - (length && url[length - 1] == '/'), 90), url);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address->sun_path + 1));
}

int door_listen(const char *url, struct error *err)
{
    struct sockaddr_un address;
    socklen_t length = name_door(url, &address);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && bind(fd, (struct sockaddr *)&address, length) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;
    error_write(err, "%s", strerror(errno));
    if (fd >= 0)
        close(fd);
    return -1;
}

char *door_knock(const char *url)
{
    struct sockaddr_un address;
    const struct timeval patience = {PATIENCE_S, 0};
    socklen_t length = name_door(url, &address);
    char token[MOST_TOKEN_BYTES];
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return NULL;
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    ssize_t got = connect(fd, (struct sockaddr *)&address, length) < 0
                      ? -1
                      : recv(fd, token, sizeof token, 0);
    close(fd);
    return got > 0 && http_fits_header((struct text){token, (size_t)got})
               ? alloc_string(token, (size_t)got)
               : NULL;
}
