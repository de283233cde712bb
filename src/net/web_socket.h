/* web_socket.h - the listening socket, and the addresses of its clients. */
#ifndef GPUREAP_NET_WEB_SOCKET_H
#define GPUREAP_NET_WEB_SOCKET_H

#include <netinet/in.h>
#include <stdbool.h>

#include "base/error.h"

/* Listens on HOST:PORT, [IPV6]:PORT, or :PORT for every IPv4 address. Unless `is_protected` by
 * TLS, here or in a proxy, it refuses all but loopback. */
int web_socket_open(const char *address, bool is_protected, struct error *err);

struct socket_name {
    char text[64];
};

struct socket_name web_socket_name(int fd);
/* With IPv4 mapped into IPv6. */
struct in6_addr web_socket_host(const struct sockaddr *address);

#endif
