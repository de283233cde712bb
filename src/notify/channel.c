#include "notify/channel.h"

#include <sodium.h>

#include "notify/address.h"

enum { USUAL_TIMEOUT_MS = 30000 };

static const struct channel_ops *const kinds[CHANNEL_KIND_COUNT] = {
    [CHANNEL_EMAIL] = &email_channel,
    [CHANNEL_SLACK] = &slack_channel,
    [CHANNEL_WEBHOOK] = &webhook_channel,
    [CHANNEL_ALERTMANAGER] = &alertmanager_channel,
};

static char *copy_of(const char *text)
{
    return text ? alloc_string(text, strlen(text)) : NULL;
}

static bool has_part(CURLU *url, CURLUPart part)
{
    char *text = NULL;
    bool has = curl_url_get(url, part, &text, 0) == CURLUE_OK;
    curl_free(text);
    return has;
}

/* `scheme` is the one without TLS. */
static int check_url(const char *text, const char *scheme, bool is_secret, struct error *err)
{
    struct text t = text_of(text), rest = text_after(t, MIN(t.length, strlen(scheme)));
    CURLU *url = curl_url();
    int rc = 0;
    if (!text_starts(t, scheme) || !(text_starts(rest, "://") || text_starts(rest, "s://")) ||
        strchr(text, ' ') || curl_url_set(url, CURLUPART_URL, text, 0) != CURLUE_OK)
        rc = error_set(err, "expected a URL that starts with %s:// or %ss://", scheme, scheme);
    else if (!is_secret && (has_part(url, CURLUPART_USER) || has_part(url, CURLUPART_QUERY)))
        rc = error_set(err, "a URL with a user or a query may hold a secret, which does not belong "
                            "in the configuration; use username and password_file, or "
                            "webhook_file");
    curl_url_cleanup(url);
    return rc;
}

static int load_access(struct channel *c, const struct access *access, struct error *err)
{
    int rc = access_load(access, NULL, &c->server, err);
    if (!c->server.timeout_ms)
        c->server.timeout_ms = USUAL_TIMEOUT_MS;
    return rc;
}

static void make_key(struct channel *c, const char *reader)
{
    unsigned char hash[crypto_hash_sha256_BYTES];
    char hex[17];
    struct buffer key = {0};
    crypto_hash_sha256(hash, (const unsigned char *)c->server.url, strlen(c->server.url));
    buffer_format(&key, "%s:%s:%s", c->ops->kind, c->tenant ? c->tenant : "",
                  sodium_bin2hex(hex, sizeof hex, hash, sizeof hex / 2));
    if (reader)
        buffer_format(&key, ":%s", reader);
    c->key = buffer_take(&key);
}

static void add_alerts_path(char **url)
{
    static const char path[] = "/api/v2/alerts";
    struct buffer whole = {0};
    size_t length = strlen(*url);
    buffer_add(&whole, *url, length - ((*url)[length - 1] == '/'));
    if (!strstr(*url, path))
        buffer_add_string(&whole, path);
    free(*url);
    *url = buffer_take(&whole);
}

int channel_open(struct channel *c, const struct channel_settings *s, struct error *err)
{
    struct buffer title = {0};
    c->ops = kinds[s->kind];
    c->tenant = copy_of(s->tenant);
    c->resend_ms = s->resend_ms;
    buffer_format(&title, "%s's %s (line %zu)",
                  s->reader   ? s->reader
                  : s->tenant ? s->tenant
                              : "the operator",
                  c->ops->noun, s->line);
    c->title = buffer_take(&title);
    c->server.url = copy_of(s->access.url);
    if (access_find_secret(s->url_file, s->url_env, &c->server.url, err) < 0 ||
        check_url(c->server.url, "http", !s->access.url, err) < 0 ||
        access_find_secret(s->secret_file, s->secret_env, &c->secret, err) < 0 ||
        load_access(c, &s->access, err) < 0)
        return error_prefix(err, "%s", c->title);
    if (s->kind == CHANNEL_ALERTMANAGER)
        add_alerts_path(&c->server.url);
    make_key(c, s->reader);
    return 0;
}

int channel_open_mail(struct channel *c, const struct mail_settings *s, struct error *err)
{
    struct text rest = text_of(s->from), from = address_take(&rest);
    c->ops = kinds[CHANNEL_EMAIL];
    c->key = copy_of(c->ops->kind);
    c->title = copy_of("the mail server");
    c->server.url = copy_of(s->access.url);
    c->needs_tls = s->starttls || text_starts(text_of(s->access.url), "smtps:");
    if (check_url(c->server.url, "smtp", false, err) < 0)
        return error_prefix(err, "server");
    if (rest.length || !address_is_valid(from))
        return error_set(err, "from: expected the sender's address, such as gpureap@example.org");
    c->from = alloc_string(from.at, from.length);
    if (s->access.username && !c->needs_tls)
        return error_set(err, "a password is never sent without TLS; remove \"starttls: false\"");
    return load_access(c, &s->access, err);
}

void channel_open_terminals(struct channel *c)
{
    c->ops = &terminal_channel;
    c->key = copy_of(c->ops->kind);
    c->title = copy_of("this machine's terminals");
}

void channel_release(struct channel *c)
{
    char *owned[] = {c->key, c->title, c->tenant, c->secret, c->from};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
    http_server_release(&c->server);
}

static size_t discard(char *bytes, size_t size, size_t count, void *context)
{
    (void)bytes, (void)context;
    return size * count;
}

static void explain_transport(CURL *curl, CURLcode code, struct error *err)
{
    long cause = 0;
    curl_easy_getinfo(curl, CURLINFO_OS_ERRNO, &cause);
    if (code == CURLE_PEER_FAILED_VERIFICATION)
        error_write(err, "its certificate is not trusted, or is another name's; give its ca_file");
    else if (code == CURLE_COULDNT_CONNECT && cause)
        error_write(err, "cannot reach it: %s", strerror((int)cause));
    else
        error_write(err, "%s", curl_easy_strerror(code));
}

enum sending channel_send(const struct channel *c, struct parcel *p, struct error *err)
{
    if (c->ops->deliver)
        return c->ops->deliver(p, err);
    struct http *http = http_open(&c->server);
    CURL *curl = http_curl(http);
    long status = 0;
    curl_easy_setopt(curl, CURLOPT_URL, c->server.url);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, discard);
    c->ops->prepare(c, p, curl, instant_now());
    CURLcode code = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    enum sending result = SENT;
    if (code != CURLE_OK || status / 100 != 2) {
        result = c->ops->explain(code, status, err) ? REFUSED : NOT_SENT_YET;
        explain_transport(curl, code, err);
    }
    http_close(http);
    return result;
}

void parcel_release(struct parcel *p)
{
    free(p->recipient);
    buffer_release(&p->body);
    curl_slist_free_all(p->list);
}
