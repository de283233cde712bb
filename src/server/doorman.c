#include "server/doorman.h"

#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/host.h"
#include "base/map.h"
#include "base/worker.h"
#include "ledger/ledger.h"
#include "ledger/tokens.h"
#include "net/door.h"

#define TOKEN_LIFE_MS (7 * DAY_MS)
enum { POLL_MS = 500, MOST_USERS = 4096 };

struct pass {
    struct secret secret;
    int64_t renew_ms;
};

struct doorman {
    int fd;
    struct db *db;
    struct worker *worker;
    struct map passes; /* By UID. */
};

/* NULL if none can be made. One that an admin has revoked stays so until it is due anyway. */
static const struct pass *find_pass(struct doorman *d, uid_t uid)
{
    struct text key = {(const char *)&uid, sizeof uid};
    struct pass *pass = map_get(&d->passes, key);
    int64_t now_ms = instant_now();
    if (pass ? now_ms < pass->renew_ms : d->passes.count >= MOST_USERS)
        return pass;
    struct token token = {.grant.role = uid == 0 || uid == geteuid() ? ROLE_ADMIN : ROLE_USER,
                          .expires_ms = now_ms + TOKEN_LIFE_MS};
    struct user_name user = host_user_name(uid);
    struct pass fresh = {.renew_ms = now_ms + TOKEN_LIFE_MS / 2};
    snprintf(token.label, sizeof token.label, "%s, on this machine", user.text);
    if (token.grant.role == ROLE_USER)
        snprintf(token.grant.user, sizeof token.grant.user, "%s", user.text);
    if (tokens_create(d->db, &token, "gpureap", now_ms, &fresh.secret, &(struct error){""}) < 0)
        return NULL;
    pass = map_put(&d->passes, key)->value = pass ? pass : alloc_zeroed(1, sizeof *pass);
    *pass = fresh;
    return pass;
}

static int64_t answer(void *doorman)
{
    struct doorman *d = doorman;
    if (poll(&(struct pollfd){d->fd, POLLIN, 0}, 1, POLL_MS) <= 0)
        return 0;
    int fd = accept4(d->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0)
        return POLL_MS;
    struct ucred caller;
    const struct pass *pass =
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &caller, &(socklen_t){sizeof caller}) == 0
            ? find_pass(d, caller.uid)
            : NULL;
    if (pass)
        send(fd, pass->secret.text, strlen(pass->secret.text), MSG_NOSIGNAL);
    close(fd);
    return 0;
}

struct doorman *doorman_start(const char *folder, const char *url, struct error *err)
{
    struct doorman *d = alloc_zeroed(1, sizeof *d);
    d->fd = door_listen(url, err);
    if (d->fd >= 0 && (d->db = ledger_open(folder, DB_WRITE, err)) &&
        (d->worker = worker_start(answer, d, err)))
        return d;
    doorman_stop(d);
    return NULL;
}

void doorman_stop(struct doorman *d)
{
    if (!d)
        return;
    worker_stop(d->worker);
    db_close(d->db);
    if (d->fd >= 0)
        close(d->fd);
    map_release(&d->passes, free);
    free(d);
}
