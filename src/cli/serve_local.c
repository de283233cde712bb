#include "cli/serve_local.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ledger/tokens.h"

/* Its own samples are never late, so its verdicts need not wait for minutes. */
#define OWN_LATENESS_MS (20 * SECOND_MS)

char *serve_local_folder(struct error *err)
{
    const char *given = getenv("STATE_DIRECTORY"), *state = getenv("XDG_STATE_HOME"),
               *home = getenv("HOME");
    struct buffer path = {0};
    if (given && given[0])
        buffer_format(&path, "%.*s", (int)strcspn(given, ":"), given);
    else if (state && state[0])
        buffer_format(&path, "%s/gpureap", state);
    else if (geteuid() == 0)
        buffer_add_string(&path, "/var/lib/gpureap");
    else if (home && home[0])
        buffer_format(&path, "%s/.local/state/gpureap", home);
    if (!path.length) {
        error_write(err, "HOME is not set; give --data DIR, the folder for the ledger");
        return NULL;
    }
    char *folder = buffer_take(&path);
    for (char *slash = folder; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        mkdir(folder, 0700);
    }
    return folder;
}

void serve_local_prepare(struct settings *s)
{
    s->lateness_ms = 0;
    s->notices.mode = MODE_NOTIFY;
}

void serve_local_settle(struct settings *s)
{
    struct settings usual;
    settings_init(&usual);
    if (!s->lateness_ms)
        s->lateness_ms = s->servers.count || s->scrapes.count || s->schedulers.count
                             ? usual.lateness_ms
                             : MAX(OWN_LATENESS_MS, s->poll_interval_ms / 4);
    if (s->notices.terminals < 0)
        s->notices.terminals = !s->notices.mail.access.url;
    settings_release(&usual);
}

struct monitor *serve_local_watch(const struct settings *s, struct error *err)
{
    int64_t interval_ms = MIN(MONITOR_USUAL_INTERVAL_MS, MIN(s->slot_ms, s->lateness_ms / 2));
    return monitor_start(
        (struct monitor_options){.interval_ms =
                                     MAX(instant_floor(interval_ms, SECOND_MS), SECOND_MS)},
        err);
}

int serve_local_welcome(struct db *db, const char *url, struct error *err)
{
    token_list tokens = {0};
    struct token token = {.grant.role = ROLE_ADMIN,
                          .label = "first start",
                          .expires_ms = instant_now() + 30 * DAY_MS};
    struct secret secret;
    int rc = tokens_list(db, &tokens, err);
    free(tokens.items);
    /* A journal is no place for a token. */
    if (rc < 0 || tokens.count || !isatty(STDOUT_FILENO))
        return rc;
    if (tokens_create(db, &token, "gpureap", instant_now(), &secret, err) < 0)
        return -1;
    printf("Open the dashboard with this link, which is shown only once:\n\n  %s/#token=%s\n\n",
           url, secret.text);
    fflush(stdout);
    return 0;
}
