#include "cli/remote.h"

#include <poll.h>

#include "cli/console.h"
#include "net/door.h"
#include "server/web.h"

#define TOKEN_VARIABLE "GPUREAP_TOKEN"
#define AT(member) offsetof(struct remote, member)

const struct flag remote_flags[] = {
    {"--server", "URL", value_copy, AT(access.url), "the service, as in http://" WEB_USUAL_ADDRESS},
    {"--token-file", "FILE", value_copy, AT(access.token_file),
     "holds the token; by default it is in " TOKEN_VARIABLE},
    {"--ca-file", "FILE", value_copy, AT(access.ca_file), "trust these certificates, in PEM"},
    {"--json", NULL, NULL, AT(json), "print it as JSON"},
    {0},
};

int remote_open(struct remote *r, struct error *err)
{
    struct access *a = &r->access;
    const char *url = getenv("GPUREAP_SERVER");
    if (!a->url && value_copy(url && url[0] ? url : "http://" WEB_USUAL_ADDRESS, &a->url, err) < 0)
        return -1;
    bool has_token = a->token_file || getenv(TOKEN_VARIABLE);
    char *own = has_token ? NULL : door_knock(a->url);
    if (!has_token && !own)
        return error_set(err, "give --token-file FILE, or set " TOKEN_VARIABLE
                              "; \"gpureap token create\" makes a token");
    a->token_env = own ? NULL : alloc_string(TOKEN_VARIABLE, strlen(TOKEN_VARIABLE));
    a->timeout_ms = 15 * SECOND_MS;
    int rc = access_open(a, NULL, &r->server, err);
    if (rc == 0 && own)
        http_set_token(&r->server, NULL, own);
    free(own);
    r->http = rc == 0 ? http_open(&r->server) : NULL;
    return rc;
}

void remote_release(struct remote *r)
{
    http_close(r->http);
    http_server_release(&r->server);
    access_release(&r->access);
    buffer_release(&r->reply.body);
}

static yajl_val ask(struct remote *r, const struct http_request *request, const char *expected,
                    struct error *err)
{
    if (http_fetch(r->http, request, &r->reply, err) == 0) {
        yajl_val root = tree_parse(text_of(buffer_string(&r->reply.body)), &(struct error){""});
        if (tree_member(root, expected))
            return root;
        yajl_tree_free(root);
        error_write(err, "it does not answer as \"gpureap serve\" does");
    }
    error_write_prefix(err, "%s", r->server.url);
    return NULL;
}

yajl_val remote_get(struct remote *r, const char *path, const char *expected, struct error *err)
{
    return ask(r, &(struct http_request){.path = path}, expected, err);
}

yajl_val remote_post(struct remote *r, const char *path, const char *json, const char *expected,
                     struct error *err)
{
    enum { ATTEMPTS = 10, REST_MS = 500 };
    const char *const headers[] = {"Content-Type: application/json", NULL};
    const struct http_request request = {path, headers, text_of(json), .is_once = true};
    for (int attempt = 1;; attempt++) {
        yajl_val root = ask(r, &request, expected, err);
        /* A proxy's 503 is not JSON of ours, and may come after the service has acted. */
        if (root || attempt == ATTEMPTS || r->reply.status != 503 ||
            !text_starts(text_of(buffer_string(&r->reply.body)), "{\"error\": "))
            return root;
        err->text[0] = 0;
        poll(NULL, 0, REST_MS);
    }
}

struct page remote_page(void)
{
    return (struct page){.style = {console_has_colour(stdout), console_width(stdout), 0}};
}
