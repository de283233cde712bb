#include "telemetry/scrape.h"

#include "base/hostlist.h"
#include "base/number.h"
#include "net/remote_write.h"
#include "telemetry/metric.h"

struct conversion {
    const struct settings *settings;
    struct text instance;
    int64_t now_ms;
    struct series_key key;
    struct buffer unescaped, whole_key, scratch, unpacked;
};

/* "node1:9400" of "http://node1:9400/metrics". */
static struct text address_of(const char *url)
{
    const char *start = strstr(url, "//") + 2;
    return (struct text){start, strcspn(start, "/")};
}

int scrape_expand(const char *pattern, string_list *urls, struct error *err)
{
    if (!http_is_url(pattern) || strpbrk(pattern, "@?#"))
        return error_set(
            err,
            "expected a URL such as http://node[1-64]:9400/metrics, with no password or query");
    struct text host = address_of(pattern);
    const char *colon = memrchr(host.at, ':', host.length);
    if (colon && text_all_digits(text_between(colon + 1, host.at + host.length)))
        host = text_between(host.at, colon);
    string_list hosts = {0};
    bool is_list = !memchr(host.at, ':', host.length);
    int rc = is_list ? hostlist_expand(host, &hosts, err) : 0;
    if (!is_list)
        string_list_format(&hosts, "%.*s", (int)host.length, host.at);
    const char *rest = host.at + host.length;
    for (size_t i = 0; rc == 0 && i < hosts.count; i++)
        string_list_format(urls, "%.*s%s%s%s", (int)(host.at - pattern), pattern, hosts.items[i],
                           rest, strchr(rest, '/') ? "" : "/metrics");
    rc = rc == 0 && !hosts.count ? error_set(err, "the URL names no host") : rc;
    string_list_release(&hosts);
    return rc;
}

/* strtod reads "NaN" and "+Inf" too. The line is followed by a line end or a NUL. */
static bool read_point(struct text rest, int64_t now_ms, struct point *point)
{
    struct text value = text_word(&rest), time = text_word(&rest);
    char *end;
    if (!value.length)
        return false;
    *point = (struct point){now_ms, strtod(value.at, &end)};
    return end == value.at + value.length &&
           (!time.length || time.at[0] == '#' ||
            number_parse_whole(time, INT64_MAX / 16, &point->time_ms));
}

static void convert_line(struct conversion *c, struct text line)
{
    struct text name = {line.at, strcspn(line.at, "{ \t\n")};
    if (!metric_is_of_gpu(name) && !metric_is_noted(c->settings, name))
        return;
    size_t length = metric_series_length(line);
    struct point point;
    if (!length || !read_point(text_after(line, length), c->now_ms, &point))
        return;
    struct text key = metric_series_key((struct text){line.at, length}, &c->key, &c->unescaped);
    c->whole_key.length = 0;
    buffer_add(&c->whole_key, key.at, key.length);
    if (!series_key_find(key, "instance").length)
        buffer_format(&c->whole_key, "instance%c%.*s%c", 0, (int)c->instance.length, c->instance.at,
                      0);
    remote_write_add(&c->unpacked, (struct text){c->whole_key.data, c->whole_key.length}, point,
                     &c->scratch);
}

int scrape_convert(struct buffer *page, const char *url, const struct settings *settings,
                   int64_t now_ms, struct buffer *body, struct error *err)
{
    struct conversion c = {.settings = settings, .instance = address_of(url), .now_ms = now_ms};
    for (struct text rest = text_of(buffer_string(page)); rest.length;) {
        struct text line = text_trim(text_cut(&rest, '\n'));
        if (line.length && line.at[0] != '#')
            convert_line(&c, line);
    }
    bool has_some = c.unpacked.length > 0;
    remote_write_pack(&c.unpacked, body);
    series_key_release(&c.key);
    buffer_release(&c.unescaped);
    buffer_release(&c.whole_key);
    buffer_release(&c.scratch);
    buffer_release(&c.unpacked);
    return has_some ? 0 : error_set(err, "it has no metric of a GPU, a server or a training job");
}

static bool receive(void *page, struct text bytes)
{
    buffer_add(page, bytes.at, bytes.length);
    return ((struct buffer *)page)->length <= LIMIT_SCRAPE_BYTES;
}

/* An answer after the lateness would be of no use. */
static int64_t find_timeout_ms(const struct scrape_source *source, const struct settings *settings)
{
    int64_t wanted_ms = source->access.timeout_ms
                            ? source->access.timeout_ms
                            : MIN(MAX(source->interval_ms, 2 * SECOND_MS), 10 * SECOND_MS);
    return MIN(wanted_ms, MAX(settings->lateness_ms, 2 * SECOND_MS));
}

static int fetch_page(const struct http_server *server, const char *path, struct buffer *page,
                      struct error *err)
{
    struct http_reply reply = {0};
    struct http *http = http_open(server);
    struct http_request request = {
        .path = path,
        .headers = (const char *const[]){"Accept: text/plain;version=0.0.4", NULL},
        .receive = receive,
        .context = page,
        .is_once = true};
    struct error cause = {""};
    int rc = http_fetch(http, &request, &reply, &cause);
    http_close(http);
    buffer_release(&reply.body);
    if (page->length > LIMIT_SCRAPE_BYTES)
        return error_set(err, "its page is past the limit of %d MiB", LIMIT_SCRAPE_BYTES >> 20);
    return rc < 0 ? error_set(err, "%s", cause.text) : 0;
}

int scrape_fetch(const struct scrape_source *source, const char *url,
                 const struct settings *settings, struct buffer *body, struct error *err)
{
    int64_t now_ms = instant_now();
    const char *path = address_of(url).at + address_of(url).length;
    struct access access = source->access;
    struct http_server server = {0};
    struct buffer page = {0};
    access.url = alloc_string(url, (size_t)(path - url));
    access.timeout_ms = find_timeout_ms(source, settings);
    int rc =
        access_open(&access, NULL, &server, err) < 0 || fetch_page(&server, path, &page, err) < 0
            ? -1
            : scrape_convert(&page, url, settings, now_ms, body, err);
    http_server_release(&server);
    free(access.url);
    buffer_release(&page);
    return rc;
}

static void check_pattern(const struct scrape_source *source, const char *pattern,
                          const struct settings *settings, check_list *checks)
{
    string_list urls = {0};
    struct buffer body = {0};
    struct error err = {""};
    if (scrape_expand(pattern, &urls, &err) < 0 || !urls.count)
        checks_add(checks, CHECK_FAILED, "Exporters", NULL, "%s", err.text);
    else if (scrape_fetch(source, urls.items[0], settings, &body, &err) < 0)
        checks_add(checks, CHECK_FAILED, "Exporters", NULL, "%s: %s", urls.items[0], err.text);
    else
        checks_add(checks, CHECK_OK, "Exporters", NULL, "%s, the first of %zu, has metrics of use.",
                   urls.items[0], urls.count);
    buffer_release(&body);
    string_list_release(&urls);
}

void scrape_check(const struct settings *settings, check_list *checks)
{
    for (size_t i = 0; i < settings->scrapes.count; i++) {
        const struct scrape_source *source = &settings->scrapes.items[i];
        for (size_t k = 0; k < source->urls.count; k++)
            check_pattern(source, source->urls.items[k], settings, checks);
    }
}
