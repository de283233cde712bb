/* top.c - gpureap top: a live view of each GPU, who holds it, and its verdict. */
#include <poll.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/screen.h"
#include "cli/top_sources.h"

#define REMOTE_REST_MS (5 * SECOND_MS)
/* One look would show neither a rate nor who is at work. */
enum { LOOKS_FOR_ONCE = 3 };

static const char usage[] =
    "Usage: gpureap top [FLAG...]\n"
    "\n"
    "Shows each GPU of this machine, who holds it, its verdict, for how long, and the cost so "
    "far.\n"
    "With --service or --server it shows a service's GPUs instead, with their history. q quits.\n";

struct viewing {
    bool is_once, uses_service;
    const char *host;
    struct auditing auditing;
    struct remote remote;
    struct top_local local;
};

#define AT(member) offsetof(struct viewing, member)

static const struct flag flags[] = {
    {"--once", NULL, NULL, AT(is_once),
     "print one view and end, as when the output is no terminal"},
    {"--service", NULL, NULL, AT(uses_service),
     "ask the service in GPUREAP_SERVER, else the one on this machine"},
    {"--host", "NAME", options_text, AT(host), "only this host of the service's"},
    {0},
};

static int fill(struct viewing *v, struct top *view, struct error *err)
{
    top_release(view);
    return v->uses_service ? top_remote_fill(&v->remote, v->host, view, err)
                           : top_local_fill(&v->local, view, err);
}

static int64_t rest_ms(const struct viewing *v)
{
    return v->uses_service ? REMOTE_REST_MS : monitor_rest_ms(v->local.monitor);
}

static int print_once(struct viewing *v, struct top *view, struct error *err)
{
    for (int i = 1; !v->uses_service && i < LOOKS_FOR_ONCE; i++) {
        poll(NULL, 0, (int)rest_ms(v));
        if (fill(v, view, err) < 0)
            return -1;
    }
    struct page page = remote_page();
    if (v->remote.json)
        top_write_json(stdout, view);
    else
        top_draw(&page, view, 0);
    page_finish(&page, stdout);
    return 0;
}

/* A service that goes away may come back, so that only says so. */
static void show_live(struct viewing *v, struct top *view, const sigset_t *signals)
{
    struct screen screen;
    int64_t due_ms = instant_monotonic() + rest_ms(v);
    screen_open(&screen, signals);
    do {
        struct error problem = {""};
        struct page page = remote_page();
        if (instant_monotonic() >= due_ms) {
            if (fill(v, view, &problem) < 0)
                string_list_format(&view->troubles, "%s", problem.text);
            due_ms = instant_monotonic() + rest_ms(v);
        }
        top_draw(&page, view, screen_lines());
        screen_show(buffer_string(&page.out));
        buffer_release(&page.out);
    } while (screen_wait(&screen, MAX(due_ms - instant_monotonic(), 0)));
    screen_close(&screen);
}

static int open_source(struct viewing *v, struct error *err)
{
    const struct auditing *a = &v->auditing;
    const struct access *access = &v->remote.access;
    v->uses_service |= access->url || access->token_file || access->ca_file || v->host;
    if (v->uses_service)
        return a->config || a->class != CLASS_COUNT || a->prices.every_gpu_hour != UNPRICED
                   ? error_set(err, "a service has its own configuration, classes and prices")
                   : remote_open(&v->remote, err);
    if (auditing_prepare(&v->auditing, err) < 0)
        return -1;
    v->local.watch.auditing = &v->auditing;
    v->local.monitor = monitor_start((struct monitor_options){SECOND_MS, .is_quiet = true}, err);
    return v->local.monitor ? 0 : -1;
}

static int run(struct viewing *v, struct error *err)
{
    bool is_live = !v->is_once && !v->remote.json && isatty(STDOUT_FILENO) &&
                   !text_is(text_of(getenv("TERM")), "dumb");
    sigset_t signals;
    struct top view = {0};
    if (is_live)
        signals = screen_block_signals();
    int rc = open_source(v, err) < 0 ? -1 : fill(v, &view, err);
    if (rc == 0 && is_live)
        show_live(v, &view, &signals);
    else if (rc == 0)
        rc = print_once(v, &view, err);
    top_release(&view);
    return rc;
}

int command_top(int argc, char **argv, struct error *err)
{
    struct viewing v = {0};
    auditing_init(&v.auditing);
    const struct flag_group groups[] = {{"Flags", flags, &v},
                                        {"For this machine", watch_flags, &v.auditing},
                                        {"For a service, and for JSON", remote_flags, &v.remote},
                                        {0}};
    int rc = options_parse(groups, usage, argc, argv, NULL, err);
    if (rc > 0)
        rc = run(&v, err);
    top_local_release(&v.local);
    remote_release(&v.remote);
    auditing_release(&v.auditing);
    return rc;
}
