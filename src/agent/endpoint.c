#include "agent/endpoint.h"

#include <microhttpd.h>
#include <unistd.h>

#include "agent/exposition.h"
#include "base/log.h"
#include "net/web_socket.h"

enum {
    MOST_SCRAPERS = 16,
    GAPS = 4,
    MOST_CONNECTIONS = 64,
    MOST_CONNECTIONS_A_HOST = 8,
    CONNECTION_BYTES = 16 << 10,
    IDLE_SECONDS = 10
};

struct scraper {
    struct in6_addr host;
    int64_t last_ms, gaps_ms[GAPS];
    unsigned visits;
};

/* Only the daemon's one thread uses the scrapers. */
struct endpoint {
    struct monitor *monitor;
    int64_t first_window_ms;
    struct MHD_Daemon *daemon;
    struct scraper scrapers[MOST_SCRAPERS];
};

static struct scraper *find_scraper(struct endpoint *e, struct in6_addr host)
{
    struct scraper *oldest = e->scrapers;
    for (struct scraper *s = e->scrapers; s < e->scrapers + MOST_SCRAPERS; s++) {
        if (s->visits && IN6_ARE_ADDR_EQUAL(&s->host, &host))
            return s;
        oldest = s->last_ms < oldest->last_ms ? s : oldest;
    }
    *oldest = (struct scraper){.host = host};
    return oldest;
}

/* The longest of its last gaps, since a look by hand from the same host shortens one. */
static int64_t find_window_ms(struct endpoint *e, struct MHD_Connection *connection)
{
    struct scraper *s = find_scraper(
        e,
        web_socket_host(
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr));
    int64_t now_ms = instant_monotonic(), window_ms = SECOND_MS;
    s->gaps_ms[s->visits % GAPS] = s->visits ? now_ms - s->last_ms : e->first_window_ms;
    s->visits++;
    s->last_ms = now_ms;
    for (int i = 0; i < GAPS; i++)
        window_ms = MAX(window_ms, s->gaps_ms[i]);
    return MIN(window_ms, ARCHIVE_SPAN_MS);
}

static unsigned write_page(struct endpoint *e, struct MHD_Connection *connection,
                           struct buffer *body)
{
    const char *asked = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "window");
    int64_t window_ms = asked ? 0 : find_window_ms(e, connection);
    if (asked && (!duration_parse(text_of(asked), &window_ms) || window_ms < SECOND_MS ||
                  window_ms > ARCHIVE_SPAN_MS)) {
        buffer_add_string(body, "window: expected a time from 1s to 2m\n");
        return MHD_HTTP_BAD_REQUEST;
    }
    struct snapshot s = monitor_snapshot(e->monitor, window_ms);
    exposition_write(&s, EXPOSE_PAGE, body);
    snapshot_release(&s);
    return MHD_HTTP_OK;
}

static unsigned route(struct endpoint *e, struct MHD_Connection *connection, const char *path,
                      const char *method, struct buffer *body)
{
    bool reads = strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0;
    if (reads && strcmp(path, "/metrics") == 0)
        return write_page(e, connection, body);
    if (reads && strcmp(path, "/health") == 0) {
        buffer_add_string(body, "ok\n");
        return MHD_HTTP_OK;
    }
    buffer_add_string(body, "gpureap's agent answers GET /metrics and GET /health\n");
    return reads ? MHD_HTTP_NOT_FOUND : MHD_HTTP_METHOD_NOT_ALLOWED;
}

/* NOLINTBEGIN(readability-non-const-parameter): the library sets the type. */
static enum MHD_Result answer(void *endpoint, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_length, void **state)
/* NOLINTEND(readability-non-const-parameter) */
{
    (void)version, (void)upload, (void)upload_length, (void)state;
    struct buffer body = {0};
    unsigned status = route(endpoint, connection, path, method, &body);
    struct MHD_Response *response =
        MHD_create_response_from_buffer(body.length, body.data, MHD_RESPMEM_MUST_FREE);
    if (!response) {
        buffer_release(&body);
        return MHD_NO;
    }
    MHD_add_response_header(response, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

struct endpoint *endpoint_start(struct monitor *m, const char *address, int64_t first_window_ms,
                                struct error *err)
{
    int fd = web_socket_open(address, true, err);
    if (fd < 0)
        return NULL;
    struct endpoint *e = alloc_zeroed(1, sizeof *e);
    e->monitor = m;
    e->first_window_ms = first_window_ms;
    e->daemon = MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, e,
        MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
        MHD_OPTION_PER_IP_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS_A_HOST,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_BYTES, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (!e->daemon) {
        error_write(err, "cannot serve on %.80s", address);
        close(fd);
        free(e);
        return NULL;
    }
    log_say("listening on http://%s", web_socket_name(fd).text);
    return e;
}

void endpoint_stop(struct endpoint *e)
{
    if (e)
        MHD_stop_daemon(e->daemon);
    free(e);
}
