#include "net/web_socket.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/number.h"

struct in6_addr web_socket_host(const struct sockaddr *address)
{
    struct in6_addr host = {.s6_addr = {[10] = 0xFF, [11] = 0xFF}};
    if (address->sa_family == AF_INET6)
        return ((const struct sockaddr_in6 *)address)->sin6_addr;
    memcpy(host.s6_addr + 12, &((const struct sockaddr_in *)address)->sin_addr, 4);
    return host;
}

static bool is_loopback(const struct sockaddr *address)
{
    struct in6_addr host = web_socket_host(address);
    return IN6_IS_ADDR_LOOPBACK(&host) || (IN6_IS_ADDR_V4MAPPED(&host) && host.s6_addr[12] == 127);
}

static struct addrinfo *resolve(const char *address, struct error *err)
{
    const char *colon = strrchr(address, ':');
    int64_t port;
    if (!colon || strchr(address, '/') || !number_parse_whole(text_of(colon + 1), 65535, &port)) {
        error_write(err, "expected HOST:PORT, as in 127.0.0.1:9477 or [::1]:9477");
        return NULL;
    }
    size_t brackets = address[0] == '[' && colon[-1] == ']';
    char *host = alloc_string(address + brackets, (size_t)(colon - address) - 2 * brackets);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found = NULL;
    int rc = getaddrinfo(host[0] ? host : "0.0.0.0", colon + 1, &hints, &found);
    if (rc != 0)
        error_write(err, "%s", gai_strerror(rc));
    free(host);
    return rc == 0 ? found : NULL;
}

static int listen_on(const struct addrinfo *a, bool is_protected, struct error *err)
{
    if (!is_protected && !is_loopback(a->ai_addr))
        return error_set(err, "tokens would cross the network in the clear; give --tls-cert and "
                              "--tls-key, or --behind-proxy if a proxy does the TLS");
    int fd = socket(a->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, a->ai_addr, a->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;
    error_write(err, "%s", strerror(errno));
    if (fd >= 0)
        close(fd);
    return -1;
}

int web_socket_open(const char *address, bool is_protected, struct error *err)
{
    struct addrinfo *found = resolve(address, err);
    int fd = found ? listen_on(found, is_protected, err) : -1;
    if (found)
        freeaddrinfo(found);
    return fd < 0 ? error_prefix(err, "cannot listen on %.80s", address) : fd;
}

struct socket_name web_socket_name(int fd)
{
    struct sockaddr_in6 address = {0};
    socklen_t length = sizeof address;
    char host[48] = "", port[8] = "";
    struct socket_name name;
    getsockname(fd, (struct sockaddr *)&address, &length);
    getnameinfo((struct sockaddr *)&address, length, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(name.text, sizeof name.text, strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
    return name;
}
