#include "server/web_clients.h"

#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/map.h"
#include "net/web_socket.h"

enum {
    USUAL_CONNECTIONS = 512,
    USUAL_PER_CLIENT = 128,
    TOLD_OF_LIMIT = 32,
    USUAL_TIMEOUT_MS = 30000,
    IDLE_TIMEOUTS = 4,
    BRIEF_MS = 2000,
    ROUND_MS = 250,
};

struct client {
    struct clients *all;
    int fd, refusal;
    struct in6_addr address;
    enum client_phase phase;
    bool is_cut_off;
    int64_t timeout_ms, deadline_ms;
    uint64_t tenant; /* A hash; 0 for the operator. */
    size_t held_bytes;
};

struct clients {
    struct service *service;
    bool has_tls;
    int stop_fd;
    pthread_t watcher;
    pthread_mutex_t lock;
    ARRAY(struct client *) open;
};

static void cut_off(struct client *c)
{
    static const char late[] = "HTTP/1.1 408 Request Timeout\r\nConnection: close\r\n"
                               "Content-Type: application/json\r\nContent-Length: 48\r\n\r\n"
                               "{\"error\": \"the request took too long to arrive\"}";
    if (c->phase == CLIENT_SENDING && !c->all->has_tls)
        send(c->fd, late, sizeof late - 1, MSG_DONTWAIT | MSG_NOSIGNAL);
    shutdown(c->fd, SHUT_RDWR);
    c->is_cut_off = true;
}

static void *watch(void *clients)
{
    struct clients *all = clients;
    while (poll(&(struct pollfd){all->stop_fd, POLLIN, 0}, 1, ROUND_MS) <= 0) {
        int64_t now_ms = instant_monotonic();
        pthread_mutex_lock(&all->lock);
        for (size_t i = 0; i < all->open.count; i++)
            if (!all->open.items[i]->is_cut_off && all->open.items[i]->deadline_ms < now_ms)
                cut_off(all->open.items[i]);
        pthread_mutex_unlock(&all->lock);
    }
    return NULL;
}

struct clients *clients_start(struct service *service, bool has_tls, struct error *err)
{
    struct clients *all = alloc_zeroed(1, sizeof *all);
    *all = (struct clients){service, has_tls, eventfd(0, EFD_CLOEXEC),
                            .lock = PTHREAD_MUTEX_INITIALIZER};
    if (all->stop_fd >= 0 && pthread_create(&all->watcher, NULL, watch, all) == 0)
        return all;
    error_write(err, "cannot start a thread for the HTTP server");
    if (all->stop_fd >= 0)
        close(all->stop_fd);
    free(all);
    return NULL;
}

void clients_stop(struct clients *all)
{
    if (!all)
        return;
    eventfd_write(all->stop_fd, 1);
    pthread_join(all->watcher, NULL);
    close(all->stop_fd);
    free(all->open.items);
    free(all);
}

/* What one more connection from an address would meet. */
struct room {
    int64_t in_all, for_client; /* 0 or less: none. */
    int64_t timeout_ms;
};

static struct room find_room(struct clients *all, struct in6_addr address)
{
    struct setup *setup = service_setup(all->service);
    const struct server_settings *s = &setup->settings.server;
    struct room room = {s->connections ? s->connections : USUAL_CONNECTIONS,
                        s->connections_per_client ? s->connections_per_client : USUAL_PER_CLIENT,
                        s->request_timeout_ms ? s->request_timeout_ms : USUAL_TIMEOUT_MS};
    setup_release(setup);
    pthread_mutex_lock(&all->lock);
    room.in_all -= (int64_t)all->open.count;
    for (size_t i = 0; i < all->open.count; i++)
        room.for_client -= IN6_ARE_ADDR_EQUAL(&all->open.items[i]->address, &address);
    pthread_mutex_unlock(&all->lock);
    return room;
}

bool clients_admit(struct clients *all, const struct sockaddr *address)
{
    struct room room = find_room(all, web_socket_host(address));
    return MIN(room.in_all, room.for_client) > -TOLD_OF_LIMIT;
}

struct client *clients_add(struct clients *all, int fd, const struct sockaddr *address)
{
    struct client *c = alloc_zeroed(1, sizeof *c);
    *c = (struct client){all, fd, .address = web_socket_host(address)};
    struct room room = find_room(all, c->address);
    c->refusal = room.for_client <= 0 ? 429 : room.in_all <= 0 ? 503 : 0;
    c->timeout_ms = c->refusal ? MIN(room.timeout_ms, BRIEF_MS) : room.timeout_ms;
    c->deadline_ms = instant_monotonic() + c->timeout_ms;
    pthread_mutex_lock(&all->lock);
    ARRAY_PUSH(all->open, c);
    pthread_mutex_unlock(&all->lock);
    return c;
}

void clients_remove(struct client *c)
{
    struct clients *all = c->all;
    pthread_mutex_lock(&all->lock);
    for (size_t i = 0; i < all->open.count; i++)
        if (all->open.items[i] == c)
            all->open.items[i] = all->open.items[--all->open.count];
    pthread_mutex_unlock(&all->lock);
    free(c);
}

const struct in6_addr *client_address(const struct client *c)
{
    return &c->address;
}

int client_refusal(const struct client *c, struct error *err)
{
    if (c->refusal)
        error_write(err, "too many connections%s",
                    c->refusal == 429 ? " from this address (server.connections_per_client)"
                                      : " to this service (server.connections)");
    return c->refusal;
}

bool client_enter(struct client *c, enum client_phase phase)
{
    int64_t now_ms = instant_monotonic();
    pthread_mutex_lock(&c->all->lock);
    if (phase == CLIENT_SERVED)
        c->deadline_ms = TIME_NEVER;
    else if (phase != c->phase)
        c->deadline_ms = now_ms + c->timeout_ms * (phase == CLIENT_IDLE ? IDLE_TIMEOUTS : 1);
    if (phase >= CLIENT_RECEIVING)
        c->held_bytes = 0;
    c->phase = phase;
    bool is_open = !c->is_cut_off;
    pthread_mutex_unlock(&c->all->lock);
    return is_open;
}

bool client_hold(struct client *c, const char *tenant, size_t bytes)
{
    struct clients *all = c->all;
    size_t in_all = bytes, by_tenant = bytes;
    pthread_mutex_lock(&all->lock);
    c->tenant = tenant[0] ? map_hash(text_of(tenant)) | 1 : 0;
    for (size_t i = 0; i < all->open.count; i++) {
        in_all += all->open.items[i]->held_bytes;
        by_tenant += all->open.items[i]->tenant == c->tenant ? all->open.items[i]->held_bytes : 0;
    }
    bool fits = in_all <= LIMIT_HELD_BYTES && (!c->tenant || by_tenant <= LIMIT_TENANT_HELD_BYTES);
    c->held_bytes += fits ? bytes : 0;
    pthread_mutex_unlock(&all->lock);
    return fits;
}

void client_linger(const struct client *c)
{
    char waste[16384];
    int64_t until_ms = instant_monotonic() + BRIEF_MS;
    for (int64_t left_ms = BRIEF_MS; left_ms > 0; left_ms = until_ms - instant_monotonic())
        if (poll(&(struct pollfd){c->fd, POLLIN, 0}, 1, (int)left_ms) <= 0 ||
            recv(c->fd, waste, sizeof waste, MSG_DONTWAIT) <= 0)
            return;
}
