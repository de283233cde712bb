/* channel_terminal.c - writes on the terminals that an owner has open on this machine. */
#include <fcntl.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/host.h"
#include "base/number.h"
#include "notify/channel.h"

/* A program may have the terminal in raw mode, so each line brings its own return. */
static void add_lines(struct buffer *body, const char *text)
{
    for (struct text rest = text_of(text); rest.length;) {
        struct text line = text_cut(&rest, '\n');
        char *copy = alloc_string(line.at, line.length);
        escape_terminal(body, copy);
        buffer_add_string(body, "\r\n");
        free(copy);
    }
}

static void compose(const struct channel *c, const struct digest *d, struct buffer *body)
{
    (void)c;
    char *subject = digest_subject(d), *text = digest_text(d);
    buffer_format(body, "\r\n\aMessage from gpureap at %s UTC\r\n", instant_phrase(d->now_ms).text);
    add_lines(body, subject);
    buffer_add_string(body, "\r\n");
    add_lines(body, text);
    free(subject);
    free(text);
}

/* The agent gives the number where it finds no name. -1 if there is no such user. */
static int64_t find_uid(const char *name)
{
    char room[4096];
    struct passwd entry, *found = NULL;
    int64_t uid;
    if (getpwnam_r(name, &entry, room, sizeof room, &found) == 0 && found)
        return found->pw_uid;
    return number_parse_whole(text_of(name), UINT32_MAX, &uid) ? uid : -1;
}

static bool is_owned(const struct stat *status, int64_t uid)
{
    return S_ISCHR(status->st_mode) && status->st_uid == uid;
}

struct round {
    int64_t uid;
    const struct buffer *body;
    int owned, written;
};

/* It may pass to another user between the look and the opening. One that is held up, as by Ctrl-S,
 * is not waited for. */
static void write_on(struct round *r, struct host_path path)
{
    struct stat status;
    if (stat(path.text, &status) < 0 || !is_owned(&status, r->uid))
        return;
    int fd = open(path.text, O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    r->owned++;
    if (fd < 0)
        return;
    r->written += fstat(fd, &status) == 0 && is_owned(&status, r->uid) && isatty(fd) &&
                  write(fd, r->body->data, r->body->length) == (ssize_t)r->body->length;
    close(fd);
}

static void write_on_numbered(struct round *r, const char *folder, const char *prefix)
{
    string_list names = host_list(host_path("%s", folder), prefix);
    for (size_t i = 0; i < names.count; i++)
        if (is_digit(names.items[i][strlen(prefix)]))
            write_on(r, host_path("%s/%s", folder, names.items[i]));
    string_list_release(&names);
}

static enum sending deliver(const struct parcel *p, struct error *err)
{
    struct round r = {.uid = find_uid(p->recipient + strlen(TERMINAL_PREFIX)), .body = &p->body};
    if (r.uid < 0) {
        error_write(err, "this machine has no such user");
        return REFUSED;
    }
    write_on_numbered(&r, "/dev/pts", "");
    /* Root owns every console that nobody has logged in on. */
    if (r.uid != 0)
        write_on_numbered(&r, "/dev", "tty");
    if (r.written)
        return SENT;
    error_write(err, "%s",
                r.owned ? "none can be written on; run the service as root" : "none is open");
    return NOT_SENT_YET;
}

const struct channel_ops terminal_channel = {
    .kind = "terminal",
    .noun = "terminal",
    .most_full = 1,
    .most_listed = 10,
    .most_at_once = 1,
    .compose = compose,
    .deliver = deliver,
    .patience_ms = 7 * DAY_MS,
};
