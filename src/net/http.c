#include "net/http.h"

#include <curl/curl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>

#include "base/instant.h"
#include "base/tree.h"
#include "base/worker.h"

enum {
    ATTEMPTS = 4,
    FIRST_WAIT_MS = 200,
    MOST_WAIT_MS = 30000,
    CONNECT_TIMEOUT_MS = 10000,
    USUAL_TIMEOUT_MS = 150000, /* Past Prometheus's own two minutes. */
    MOST_REFUSAL_BYTES = 64 << 10,
};

struct http {
    const struct http_server *server;
    CURL *curl;
    struct buffer base; /* The server's URL, with the certificate's name if that differs. */
    struct curl_slist *route;
    char problem[CURL_ERROR_SIZE];
    const struct http_request *request;
    struct http_reply *reply;
};

static void start_curl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

static void note_head(struct http *h)
{
    const char *type = NULL;
    curl_easy_getinfo(h->curl, CURLINFO_RESPONSE_CODE, &h->reply->status);
    curl_easy_getinfo(h->curl, CURLINFO_CONTENT_TYPE, &type);
    snprintf(h->reply->content_type, sizeof h->reply->content_type, "%s", type ? type : "");
}

static size_t on_body(char *bytes, size_t size, size_t count, void *context)
{
    struct http *h = context;
    struct http_reply *r = h->reply;
    size_t length = size * count;
    if (!r->status)
        note_head(h);
    bool success = r->status / 100 == 2;
    if (success && h->request->receive)
        return h->request->receive(h->request->context, (struct text){bytes, length}) ? length : 0;
    if (r->body.length + length > (success ? LIMIT_HTTP_BODY_BYTES : MOST_REFUSAL_BYTES))
        return 0;
    buffer_add(&r->body, bytes, length);
    return length;
}

static void set_pem(CURL *curl, CURLoption option, const struct buffer *pem)
{
    struct curl_blob blob = {pem->data, pem->length, CURL_BLOB_COPY};
    if (pem->length)
        curl_easy_setopt(curl, option, &blob);
}

/* curl checks the URL's name, so the URL takes the certificate's and is routed to the real host. */
static void use_tls_name(struct http *h)
{
    CURLU *url = curl_url();
    char *host = NULL, *renamed = NULL;
    if (!curl_url_set(url, CURLUPART_URL, h->server->url, 0) &&
        !curl_url_get(url, CURLUPART_HOST, &host, 0) &&
        !curl_url_set(url, CURLUPART_HOST, h->server->tls_name, 0) &&
        !curl_url_get(url, CURLUPART_URL, &renamed, 0)) {
        h->base.length = 0;
        buffer_format(&h->base, "::%s:", host);
        h->route = curl_slist_append(NULL, buffer_string(&h->base));
        curl_easy_setopt(h->curl, CURLOPT_CONNECT_TO, h->route);
        h->base.length = 0;
        buffer_add(&h->base, renamed, strlen(renamed) - (renamed[strlen(renamed) - 1] == '/'));
    }
    curl_free(host);
    curl_free(renamed);
    curl_url_cleanup(url);
}

static int on_progress(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                       curl_off_t sent)
{
    (void)context, (void)to_get, (void)got, (void)to_send, (void)sent;
    return worker_is_dismissed();
}

struct http *http_open(const struct http_server *server)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_curl);
    struct http *h = alloc_zeroed(1, sizeof *h);
    CURL *curl = h->curl = curl_easy_init();
    if (!curl)
        abort();
    h->server = server;
    buffer_add_string(&h->base, server->url);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "gpureap/" GPUREAP_VERSION);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, h->problem);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, h);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 256L << 10);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(curl, CURLOPT_USERNAME, server->username);
    curl_easy_setopt(curl, CURLOPT_PASSWORD, server->password);
    curl_easy_setopt(curl, CURLOPT_PROXY, server->proxy);
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, server->insecure ? 0L : 1L);
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, server->insecure ? 0L : 2L);
    if (server->ca.length)
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    set_pem(curl, CURLOPT_CAINFO_BLOB, &server->ca);
    set_pem(curl, CURLOPT_SSLCERT_BLOB, &server->cert);
    set_pem(curl, CURLOPT_SSLKEY_BLOB, &server->key);
    if (server->tls_name)
        use_tls_name(h);
    return h;
}

void *http_curl(struct http *h)
{
    return h->curl;
}

void http_close(struct http *h)
{
    if (!h)
        return;
    curl_easy_cleanup(h->curl);
    curl_slist_free_all(h->route);
    buffer_release(&h->base);
    free(h);
}

static CURLcode attempt(struct http *h)
{
    if (h->request->restart)
        h->request->restart(h->request->context);
    h->reply->status = 0;
    h->reply->body.length = 0;
    h->problem[0] = 0;
    h->reply->timed_out = false;
    if (worker_is_dismissed())
        return CURLE_ABORTED_BY_CALLBACK;
    CURLcode code = curl_easy_perform(h->curl);
    note_head(h);
    curl_off_t connected_us = 0;
    curl_easy_getinfo(h->curl, CURLINFO_PRETRANSFER_TIME_T, &connected_us);
    h->reply->timed_out = (code == CURLE_OPERATION_TIMEDOUT && connected_us > 0) ||
                          h->reply->status == 504 ||
                          (h->reply->status == 503 &&
                           text_has(text_of(buffer_string(&h->reply->body)), "\"timeout\""));
    return code;
}

static bool may_pass(const struct http *h, CURLcode code)
{
    long status = h->reply->status;
    if (h->request->is_once)
        return false;
    if (h->reply->timed_out)
        return !h->request->is_too_slow_final && code == CURLE_OK;
    if (status >= 300)
        return status == 429 || (status >= 500 && status != 501);
    return code == CURLE_COULDNT_CONNECT || code == CURLE_GOT_NOTHING || code == CURLE_SEND_ERROR ||
           code == CURLE_RECV_ERROR || code == CURLE_PARTIAL_FILE || code == CURLE_HTTP2_STREAM;
}

static void wait_before_retry(const struct http *h, int attempts)
{
    curl_off_t asked_s = 0;
    curl_easy_getinfo(h->curl, CURLINFO_RETRY_AFTER, &asked_s);
    int64_t wait_ms = (int64_t)FIRST_WAIT_MS << (attempts - 1);
    wait_ms += instant_monotonic() % (wait_ms / 2); /* Keeps threads from coming back together. */
    wait_ms = MAX(wait_ms, MIN(asked_s, MOST_WAIT_MS / SECOND_MS) * SECOND_MS);
    for (; wait_ms > 0 && !worker_is_dismissed(); wait_ms -= 200)
        poll(NULL, 0, (int)MIN(wait_ms, 200));
}

/* A server may quote the request in its refusal. */
static void blot_out(struct buffer *text, const char *secret)
{
    size_t length = secret ? strlen(secret) : 0;
    for (char *at; length && (at = memmem(text->data, text->length, secret, length));) {
        memset(at, '*', length);
        if (strspn(secret, "*") == length)
            return;
    }
}

void http_blot_out_secrets(const struct http *h, struct error *err)
{
    struct buffer text = {err->text, strlen(err->text), sizeof err->text};
    char *basic = strstr(err->text, "Basic ");
    blot_out(&text, h->server->token);
    blot_out(&text, h->server->password);
    if (basic && h->server->password)
        *basic = 0;
}

/* Servers put the cause last, after quoting the query. */
static void shorten(struct buffer *text)
{
    enum { HEAD_BYTES = 100, TAIL_BYTES = 400 };
    if (text->length <= HEAD_BYTES + TAIL_BYTES)
        return;
    memset(text->data + HEAD_BYTES - 3, '.', 3);
    memmove(text->data + HEAD_BYTES, text->data + text->length - TAIL_BYTES, TAIL_BYTES);
    text->length = HEAD_BYTES + TAIL_BYTES;
}

/* The reason that the server gave, if it is plain text or JSON of a usual shape. */
static void add_reason(const struct http *h, struct buffer *out)
{
    struct text body = text_trim(text_of(buffer_string(&h->reply->body)));
    yajl_val root = text_starts(body, "{") ? tree_parse(body, &(struct error){""}) : NULL;
    yajl_val first = tree_item(tree_member(root, "errors"), 0);
    const char *reasons[] = {tree_text_at(root, "error"), tree_text_at(root, "message"),
                             tree_text_at(first, "description"), tree_text_at(first, "error")};
    for (size_t i = COUNT_OF(reasons); i-- > 0;)
        body = reasons[i] ? text_of(reasons[i]) : body;
    /* The header of basic authentication is the password in disguise. */
    if (body.length && !text_starts(body, "<") && !text_has(body, "Basic ")) {
        struct text line = text_cut(&body, '\n');
        buffer_format(out, ": %.*s", (int)line.length, line.at);
        blot_out(out, h->server->token);
        blot_out(out, h->server->password);
        shorten(out);
    }
    yajl_tree_free(root);
}

static int explain_status(const struct http *h, struct error *err)
{
    const struct http_server *s = h->server;
    long status = h->reply->status;
    const char *given = s->token ? "token" : s->username ? "user name and password" : NULL;
    struct buffer text = {0};
    if (status == 401 && given)
        buffer_format(&text, "it refused the %s (HTTP 401)", given);
    else if (status == 401)
        buffer_add_string(&text, "it wants credentials (HTTP 401)");
    else if (status == 403)
        buffer_add_string(&text, "permission denied (HTTP 403)");
    else if (status / 100 == 3)
        buffer_format(&text,
                      "it redirects (HTTP %ld), perhaps to a sign-in page; give the final "
                      "URL, since credentials are not sent on",
                      status);
    else
        buffer_format(&text, "HTTP %ld", status);
    if (status >= 400)
        add_reason(h, &text);
    error_set(err, "%.600s", buffer_string(&text));
    buffer_release(&text);
    return -1;
}

static int explain(const struct http *h, CURLcode code, struct error *err)
{
    const char *problem = h->problem[0] ? h->problem : curl_easy_strerror(code);
    if (h->reply->status >= 300)
        return explain_status(h, err);
    if (code == CURLE_OK)
        return 0;
    if (code == CURLE_WRITE_ERROR)
        return error_set(err, "the reply is too large or cannot be read");
    if (code == CURLE_PEER_FAILED_VERIFICATION)
        return error_set(err, "its certificate is not trusted (%s); give its CA's file", problem);
    if (text_has(text_of(problem), "alert") && text_has(text_of(problem), "certificate"))
        return error_set(err, "it wants a client certificate that it trusts (%s)", problem);
    /* TLS 1.3 refuses a client after the handshake, and the reset may overtake the alert. */
    if (!h->reply->status && text_starts(text_of(h->server->url), "https:") &&
        (code == CURLE_SEND_ERROR || code == CURLE_RECV_ERROR ||
         text_has(text_of(problem), "getpeername")))
        return error_set(err, "it hung up, and may want a client certificate that it trusts (%s)",
                         problem);
    return error_set(err, "%s: %s", h->reply->status ? "the reply broke off" : "cannot reach it",
                     problem);
}

int http_fetch(struct http *h, const struct http_request *request, struct http_reply *reply,
               struct error *err)
{
    struct buffer url = {0};
    struct curl_slist *headers = curl_slist_append(NULL, "Expect:");
    for (size_t i = 0; i < h->server->headers.count; i++)
        headers = curl_slist_append(headers, h->server->headers.items[i]);
    for (const char *const *header = request->headers; header && *header; header++)
        headers = curl_slist_append(headers, *header);
    buffer_format(&url, "%s%s", buffer_string(&h->base), request->path);
    curl_easy_setopt(h->curl, CURLOPT_URL, buffer_string(&url));
    curl_easy_setopt(h->curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(h->curl, CURLOPT_POSTFIELDSIZE, (long)request->body.length);
    curl_easy_setopt(h->curl, CURLOPT_POSTFIELDS, request->body.at);
    if (!request->body.length)
        curl_easy_setopt(h->curl, CURLOPT_HTTPGET, 1L);
    /* Compressing a stream of samples costs a server several times what making it does. */
    curl_easy_setopt(h->curl, CURLOPT_ACCEPT_ENCODING, request->receive ? NULL : "gzip");
    int64_t limit_ms = request->limit_ms ? request->limit_ms : h->server->timeout_ms;
    curl_easy_setopt(h->curl, CURLOPT_TIMEOUT_MS, (long)(limit_ms ? limit_ms : USUAL_TIMEOUT_MS));
    h->request = request;
    h->reply = reply;

    CURLcode code = attempt(h);
    for (int attempts = 1; attempts < ATTEMPTS && may_pass(h, code) && !worker_is_dismissed();
         attempts++) {
        wait_before_retry(h, attempts);
        code = attempt(h);
    }
    curl_slist_free_all(headers);
    buffer_release(&url);
    return explain(h, code, err);
}
