#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/instant.h"
#include "base/text.h"
#include "base/worker.h"

enum { READ_BYTES = 64 << 10 };

typedef ARRAY(const char *) word_list;

static bool is_overridden(const char *entry, const char *const *changes)
{
    size_t length = strcspn(entry, "=");
    for (; changes && *changes; changes++)
        if (strcspn(*changes, "=") == length && memcmp(*changes, entry, length) == 0)
            return true;
    return false;
}

static word_list make_environment(const char *const *changes)
{
    word_list all = {0};
    for (char **entry = environ; *entry; entry++)
        if (!is_overridden(*entry, changes))
            ARRAY_PUSH(all, *entry);
    for (; changes && *changes; changes++)
        if (strchr(*changes, '='))
            ARRAY_PUSH(all, *changes);
    ARRAY_PUSH(all, NULL);
    return all;
}

/* 0, or an errno. */
static int start(const struct process *p, int output, int errors, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    word_list environment = make_environment(p->environment);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    /* A service blocks and ignores signals, which a child would inherit. */
    posix_spawnattr_t attributes;
    sigset_t signals;
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    int failure = posix_spawnp(child, p->arguments[0], &actions, &attributes,
                               (char *const *)p->arguments, (char *const *)environment.items);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    free(environment.items);
    return failure;
}

static int drain(const struct process *p, struct pollfd pipes[2], struct buffer *into[2],
                 int64_t deadline_ms, struct error *err)
{
    while (pipes[0].fd >= 0 || pipes[1].fd >= 0) {
        int64_t left_ms = deadline_ms - instant_monotonic();
        if (left_ms <= 0)
            return error_set(err, "%s gave no answer in %s", p->arguments[0],
                             duration_phrase(p->timeout_ms).text);
        if (worker_is_dismissed())
            return error_set(err, "%s was interrupted", p->arguments[0]);
        if (poll(pipes, 2, (int)MIN(left_ms, 200)) < 0)
            continue;
        for (int i = 0; i < 2; i++) {
            if (!pipes[i].revents)
                continue;
            ssize_t got = read(pipes[i].fd, buffer_reserve(into[i], READ_BYTES), READ_BYTES);
            into[i]->length += (size_t)MAX(got, 0);
            if (got == 0 || (got < 0 && errno != EINTR))
                pipes[i].fd = -1;
            if (into[i]->length > LIMIT_PROCESS_OUTPUT_BYTES)
                return error_set(err, "%s printed more than the limit of 1 GiB", p->arguments[0]);
        }
    }
    return 0;
}

/* Its wait status. One that outlasts the deadline is killed. */
static int reap(pid_t child, int64_t deadline_ms)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (instant_monotonic() >= deadline_ms)
            kill(child, SIGKILL);
        poll(NULL, 0, 1);
    }
    return status;
}

static int finish(const struct process *p, pid_t child, int output_fd, int errors_fd,
                  struct buffer *output, struct error *err)
{
    struct buffer errors = {0};
    int64_t deadline_ms = instant_monotonic() + p->timeout_ms;
    int rc = drain(p, (struct pollfd[]){{output_fd, POLLIN, 0}, {errors_fd, POLLIN, 0}},
                   (struct buffer *[]){output, &errors}, deadline_ms, err);
    int status = reap(child, rc < 0 ? 0 : deadline_ms);
    if (rc == 0 && status != 0) {
        struct text rest = text_trim(text_of(buffer_string(&errors))), line = text_cut(&rest, '\n');
        if (!line.length)
            line = text_of(WIFEXITED(status) ? "it gave no reason" : "it was killed");
        rc =
            error_set(err, "%s failed: %.*s", p->arguments[0], (int)MIN(line.length, 300), line.at);
    }
    buffer_release(&errors);
    return rc;
}

int process_run(const struct process *p, struct buffer *output, struct error *err)
{
    int out[2] = {-1, -1}, errors[2] = {-1, -1};
    pid_t child = -1;
    if (worker_is_dismissed())
        return error_set(err, "%s was interrupted", p->arguments[0]);
    int failure = pipe2(out, O_CLOEXEC) < 0 || pipe2(errors, O_CLOEXEC) < 0
                      ? errno
                      : start(p, out[1], errors[1], &child);
    close(out[1]);
    close(errors[1]);
    int rc = failure ? error_set(err, "cannot run %s: %s", p->arguments[0],
                                 failure == ENOENT ? "it was not found on PATH" : strerror(failure))
                     : finish(p, child, out[0], errors[0], output, err);
    close(out[0]);
    close(errors[0]);
    return rc;
}

bool process_is_on_path(const char *program)
{
    struct buffer path = {0};
    bool found = false;
    for (struct text rest = text_of(getenv("PATH")); rest.length && !found;) {
        struct text folder = text_cut(&rest, ':');
        path.length = 0;
        buffer_format(&path, "%.*s/%s", (int)folder.length, folder.at, program);
        found = access(buffer_string(&path), X_OK) == 0;
    }
    buffer_release(&path);
    return found;
}
