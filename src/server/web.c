#include "server/web.h"

#include <unistd.h>

#include "base/log.h"
#include "net/web_socket.h"
#include "server/sso.h"
#include "server/web_exchange.h"
#include "server/web_tls.h"

enum { TOKEN_READERS = 4, ROUTE_READERS = 16, ROUTE_WRITERS = 8, MOST_CONNECTIONS = 20000 };

struct web {
    struct site site;
    struct web_options options;
    struct web_tls *tls; /* NULL for plain HTTP. */
    struct MHD_Daemon *daemon;
    char url[96];
};

static struct web_options choose(const struct web_options *flags, const struct server_settings *s)
{
    const char *listen = s->listen ? s->listen : WEB_USUAL_ADDRESS;
    bool has_tls = flags->tls_cert || flags->tls_key;
    return (struct web_options){
        flags->listen ? flags->listen : listen, has_tls ? flags->tls_cert : s->tls_cert,
        has_tls ? flags->tls_key : s->tls_key, flags->behind_proxy || s->behind_proxy};
}

static enum MHD_Result on_knock(void *web, const struct sockaddr *address, socklen_t length)
{
    (void)length;
    return clients_admit(((struct web *)web)->site.clients, address) ? MHD_YES : MHD_NO;
}

static void on_connection(void *web, struct MHD_Connection *c, void **client,
                          enum MHD_ConnectionNotificationCode code)
{
    struct web *w = web;
    if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
        clients_remove(*client);
        return;
    }
    *client = clients_add(
        w->site.clients, MHD_get_connection_info(c, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        MHD_get_connection_info(c, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr);
    if (w->tls)
        web_tls_apply(w->tls,
                      MHD_get_connection_info(c, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session);
}

/* Takes over the socket. The limits and deadlines are kept by web_clients.c, not by the library. */
static int start_daemon(struct web *w, int fd, struct error *err)
{
    struct MHD_OptionItem tls[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, w->tls ? web_tls_first_cert(w->tls) : NULL},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, w->tls ? web_tls_first_key(w->tls) : NULL},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, NULL},
    };
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
                     (w->tls ? MHD_USE_TLS : 0);
    w->daemon = MHD_start_daemon(
        flags, 0, on_knock, w, exchange_continue, &w->site, MHD_OPTION_LISTEN_SOCKET, fd,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        (size_t)LIMIT_HEADER_BYTES, MHD_OPTION_NOTIFY_CONNECTION, on_connection, w,
        MHD_OPTION_URI_LOG_CALLBACK, exchange_begin, &w->site, MHD_OPTION_NOTIFY_COMPLETED,
        exchange_end, &w->site, MHD_OPTION_ARRAY, w->tls ? tls : tls + COUNT_OF(tls) - 1,
        MHD_OPTION_END);
    return w->daemon ? 0 : error_set(err, "cannot start the HTTP server on %s", w->url);
}

static int start(struct web *w, const struct server_settings *settings, struct error *err)
{
    struct web_options o = choose(&w->options, settings);
    const char *folder = service_folder(w->site.service);
    if (o.tls_key && !o.tls_cert)
        return error_set(err, "a TLS key needs its certificate: give --tls-cert");
    if (o.tls_cert && web_tls_load(w->tls = web_tls_create(), o.tls_cert, o.tls_key, err) < 0)
        return -1;
    if (sso_check(&settings->sso, err) < 0)
        return -1;
    w->site.token_readers = pool_create(folder, DB_READ, TOKEN_READERS);
    w->site.route_readers = pool_create(folder, DB_READ, ROUTE_READERS);
    w->site.route_writers = pool_create(folder, DB_WRITE, ROUTE_WRITERS);
    if (!(w->site.clients = clients_start(w->site.service, w->tls != NULL, err)))
        return -1;
    w->site.is_secure = w->tls || o.behind_proxy;
    int fd = web_socket_open(o.listen, w->site.is_secure, err);
    if (fd < 0)
        return -1;
    snprintf(w->url, sizeof w->url, "%s://%s", w->tls ? "https" : "http", web_socket_name(fd).text);
    return start_daemon(w, fd, err);
}

struct web *web_start(struct service *service, const struct web_options *options, struct error *err)
{
    struct web *w = alloc_zeroed(1, sizeof *w);
    struct setup *setup = service_setup(service);
    w->site.service = service;
    w->options = *options;
    int rc = start(w, &setup->settings.server, err);
    setup_release(setup);
    if (rc < 0) {
        web_stop(w);
        return NULL;
    }
    log_say("listening on %s", w->url);
    return w;
}

void web_stop(struct web *w)
{
    if (!w)
        return;
    if (w->daemon)
        MHD_stop_daemon(w->daemon);
    clients_stop(w->site.clients);
    pool_destroy(w->site.token_readers);
    pool_destroy(w->site.route_readers);
    pool_destroy(w->site.route_writers);
    web_tls_destroy(w->tls);
    free(w);
}

const char *web_url(const struct web *w)
{
    return w->url;
}

int web_reload(struct web *w, struct error *err)
{
    struct setup *setup = service_setup(w->site.service);
    struct web_options o = choose(&w->options, &setup->settings.server);
    int rc = 0;
    if (!w->tls != !o.tls_cert)
        rc = error_set(err, "turning TLS on or off takes a restart");
    else if (w->tls)
        rc = web_tls_load(w->tls, o.tls_cert, o.tls_key, err);
    setup_release(setup);
    return rc;
}
