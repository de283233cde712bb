/* Reads a live cluster from slurmrestd. */
#include "scheduler/slurm_json.h"
#include "scheduler/slurm_live.h"

/* From this version of the API on, times in a query are plain numbers. */
enum { PLAIN_TIMES_VERSION = 40 };

struct rest {
    struct slurm_live *live;
    struct http_server server;
    struct http *http;
    struct http_reply reply;
    struct slurm_setup *setup;
};

static void decode_base64url(struct text t, struct buffer *out)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    unsigned bits = 0, count = 0;
    for (const char *digit; t.length && (digit = strchr(digits, t.at[0])); t = text_after(t, 1)) {
        bits = (bits << 6 | (unsigned)(digit - digits)) & 0xFFFF;
        count += 6;
        if (count >= 8) {
            count -= 8;
            buffer_add_char(out, (char)(bits >> count & 0xFF));
        }
    }
}

/* Older servers want the user's name beside the token, though the token has it. */
static int add_user(struct http_server *server, const char *given, struct error *err)
{
    struct text token = text_of(server->token);
    struct buffer claims = {0};
    text_cut(&token, '.');
    decode_base64url(text_cut(&token, '.'), &claims);
    yajl_val root = tree_parse(text_of(buffer_string(&claims)), &(struct error){""});
    const char *user = given ? given : tree_text_at(root, "sun");
    user = user ? user : tree_text_at(root, "username");
    int rc = user && !http_fits_header(text_of(user))
                 ? error_set(err, "the user name must be plain text")
                 : 0;
    if (user && rc == 0)
        string_list_format(&server->headers, "X-SLURM-USER-NAME: %s", user);
    yajl_tree_free(root);
    buffer_release(&claims);
    return rc;
}

static int connect_to(struct rest *rest, struct error *err)
{
    struct access access = rest->live->source->access;
    char variable[] = "SLURM_JWT";
    /* With a password the name is for a proxy in front of the server. */
    bool is_basic = access.password_file || access.password_env;
    const char *user = is_basic ? NULL : access.username;
    access.username = is_basic ? access.username : NULL;
    if (!access.token_file && !access.token_env && getenv(variable))
        access.token_env = variable;
    if (access_open(&access, "X-SLURM-USER-TOKEN", &rest->server, err) < 0 ||
        add_user(&rest->server, user, err) < 0)
        return -1;
    rest->http = http_open(&rest->server);
    return 0;
}

static int fetch(struct rest *rest, const char *path, struct error *err)
{
    struct http_request request = {
        .path = path, .headers = (const char *const[]){"Accept: application/json", NULL}};
    return http_fetch(rest->http, &request, &rest->reply, err);
}

static struct text text_in(const struct buffer *body)
{
    return (struct text){body->data, body->length};
}

/* N, if the path is PREFIX N "/jobs". */
static int version_of(const char *path, const char *prefix)
{
    struct text rest = text_of(path);
    if (!text_starts(rest, prefix))
        return 0;
    rest = text_after(rest, strlen(prefix));
    int version = slurm_parse_count(text_cut(&rest, '/'));
    return text_is_any(rest, "jobs|jobs/") ? version : 0;
}

/* A server refuses a parameter that it does not know. */
static void choose_history_options(struct rest *rest, yajl_val path)
{
    yajl_val parameters = tree_at(path, "get.parameters");
    rest->setup->history_options.length = 0;
    for (size_t i = 0; i < tree_length(parameters); i++) {
        const char *name = tree_text_at(tree_item(parameters, i), "name");
        if (name &&
            text_is_any(text_of(name), "skip_steps|show_duplicates|disable_truncate_usage_time"))
            buffer_format(&rest->setup->history_options, "&%s=true", name);
    }
}

static int find_versions(struct rest *rest, struct error *err)
{
    if (rest->setup->version)
        return 0;
    yajl_val root =
        fetch(rest, "/openapi/v3", err) < 0 ? NULL : tree_parse(text_in(&rest->reply.body), err);
    yajl_val paths = tree_member(root, "paths");
    for (size_t i = 0; YAJL_IS_OBJECT(paths) && i < paths->u.object.len; i++) {
        const char *path = paths->u.object.keys[i];
        int accounting = version_of(path, "/slurmdb/v0.0.");
        rest->setup->version = MAX(rest->setup->version, version_of(path, "/slurm/v0.0."));
        if (accounting > rest->setup->accounting_version) {
            rest->setup->accounting_version = accounting;
            choose_history_options(rest, paths->u.object.values[i]);
        }
    }
    yajl_tree_free(root);
    return rest->setup->version ? 0 : error_set(err, "it does not serve Slurm's API");
}

/* A document, and the text that it borrows. */
struct answer {
    struct buffer body;
    struct slurm_document document;
};

static void release_answer(struct answer *a)
{
    yajl_tree_free(a->document.root);
    buffer_release(&a->body);
}

/* After a failure the document has no root. */
static struct answer get_from(struct rest *rest, bool accounting, const char *what,
                              struct error *err)
{
    struct buffer path = {0};
    struct answer a = {0};
    buffer_format(&path, "/%s/v0.0.%d/%s", accounting ? "slurmdb" : "slurm",
                  accounting ? rest->setup->accounting_version : rest->setup->version, what);
    if (fetch(rest, buffer_string(&path), err) == 0 &&
        slurm_json_open(&a.document, text_in(&rest->reply.body), err) == 0) {
        a.body = rest->reply.body;
        rest->reply.body = (struct buffer){0};
    }
    buffer_release(&path);
    return a;
}

/* Takes over the answer. */
static int read_document(struct rest *rest, struct answer a, struct error *err)
{
    int rc = a.document.root ? slurm_json_read(&rest->live->reading, &a.document, err) : -1;
    release_answer(&a);
    return rc;
}

static bool read_optional(struct rest *rest, const char *what)
{
    struct error err = {""};
    if (read_document(rest, get_from(rest, false, what, &err), &err) == 0)
        return true;
    slurm_lacks(rest->live, NULL, "its %s are not known: %s", what, err.text);
    return false;
}

static int ask_accounting(void *context, struct span piece, struct error *err)
{
    struct rest *rest = context;
    struct buffer query = {0};
    const char *unit = rest->setup->accounting_version < PLAIN_TIMES_VERSION ? "uts" : "";
    buffer_format(&query, "jobs?start_time=%s%lld&end_time=%s%lld%s", unit,
                  (long long)(piece.from_ms / SECOND_MS), unit,
                  (long long)(piece.to_ms / SECOND_MS),
                  buffer_string(&rest->setup->history_options));
    int rc = read_document(rest, get_from(rest, true, buffer_string(&query), err), err);
    buffer_release(&query);
    return rc;
}

static void read_accounting(struct rest *rest)
{
    struct error err = {""};
    struct answer tres =
        rest->setup->accounting_version ? get_from(rest, true, "tres", &err) : (struct answer){0};
    yajl_val root = tres.document.root;
    if (!root) {
        slurm_lacks(rest->live, SLURM_ACCOUNTING_REMEDY, "past jobs are not known: %s",
                    rest->setup->accounting_version ? err.text : "it does not serve accounting");
        return;
    }
    yajl_val list =
        tree_member(root, "TRES") ? tree_member(root, "TRES") : tree_member(root, "tres");
    struct buffer names = {0};
    for (size_t i = 0; i < tree_length(list); i++) {
        const char *type = tree_text_at(tree_item(list, i), "type");
        const char *name = tree_text_at(tree_item(list, i), "name");
        if (type && name)
            buffer_format(&names, "%s/%s,", type, name);
    }
    slurm_note_tres(rest->live, text_of(buffer_string(&names)));
    buffer_release(&names);
    release_answer(&tres);
    slurm_ask_history(rest->live, DAY_MS, ask_accounting, rest);
}

static int explain_refusal(const struct rest *rest, struct error *err)
{
    struct error cause = *err;
    const char *hint = !rest->server.token && rest->reply.status == 401
                           ? "; set SLURM_JWT, as `scontrol token` prints it"
                       : rest->reply.status == 500 || rest->reply.status == 511
                           ? "; the token may be wrong or expired, or slurmctld may be down"
                           : "";
    *err = (struct error){""};
    return error_set(err, "%.900s%s", cause.text, hint);
}

static int read_all(struct rest *rest, struct error *err)
{
    struct slurm_reading *r = &rest->live->reading;
    struct answer jobs =
        find_versions(rest, err) < 0 ? (struct answer){0} : get_from(rest, false, "jobs", err);
    if (!jobs.document.root)
        return explain_refusal(rest, err);
    r->cluster = slurm_json_cluster(&jobs.document, r->roster);
    checks_add(&r->roster->checks, CHECK_OK, rest->live->subject, NULL,
               "it answers, with version 0.0.%d of the API", rest->setup->version);
    rest->live->knows_nodes = read_optional(rest, "nodes");
    slurm_note_nodes(rest->live);
    if (read_document(rest, jobs, err) < 0)
        return -1;
    r->controller_is_complete = true;
    rest->live->knows_reservations = read_optional(rest, "reservations");
    read_accounting(rest);
    return 0;
}

int slurm_ask_rest(struct slurm_live *live, struct error *err)
{
    struct rest rest = {.live = live, .setup = live->setup};
    struct buffer subject = {0};
    int rc = connect_to(&rest, err);
    buffer_format(&subject, "slurmrestd%s%s", rest.server.url ? " " : "",
                  rest.server.url ? rest.server.url : "");
    live->subject = roster_keep(live->reading.roster, text_of(buffer_string(&subject)));
    if (rc == 0)
        rc = read_all(&rest, err);
    http_close(rest.http);
    http_server_release(&rest.server);
    buffer_release(&rest.reply.body);
    buffer_release(&subject);
    return rc;
}
