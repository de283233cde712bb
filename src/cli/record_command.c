#include "cli/record_command.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/watch.h"
#include "report/receipt.h"

/* The statuses are a shell's. */
enum { NOT_RUN_STATUS = 126, NOT_FOUND_STATUS = 127, KILLED_STATUS = 128, LEAST_SLOTS = 60 };

struct running {
    pid_t child;
    struct monitor *monitor; /* NULL if there are no GPUs to watch. */
    const struct record_log *log;
    int64_t interval_ms;
    struct watch watch;
    struct gpu_holder holder; /* Its id is empty until it is seen on a GPU. */
    struct receipt receipt;
};

static struct vitals vitals_of(const double *of)
{
    const double known[] = {
        [VITAL_UTIL] = isnan(of[READING_UTIL]) ? of[READING_GRAPHICS] : of[READING_UTIL],
        [VITAL_SM] = of[READING_SM],
        [VITAL_OCCUPANCY] = of[READING_OCCUPANCY],
        [VITAL_TENSOR] = of[READING_TENSOR],
        [VITAL_DRAM] = of[READING_DRAM],
        [VITAL_MEMORY_BUSY] = of[READING_MEMORY_BUSY],
        [VITAL_WATTS] = of[READING_WATTS],
        [VITAL_MHZ] = of[READING_SM_MHZ],
        [VITAL_LINK_MB] = fmax(of[READING_NVLINK_TX], of[READING_PCIE_TX]) / 1e6,
        [VITAL_MEMORY_MIB] = of[READING_USED_MIB],
        [VITAL_POWER_SHARE] = 100 * of[READING_WATTS] / of[READING_LIMIT_WATTS]};
    struct vitals v = vitals_unknown();
    for (size_t i = 0; i < COUNT_OF(known); i++)
        v.of[i] = isfinite(known[i]) ? (float)known[i] : v.of[i];
    return v;
}

static void tally_device(struct receipt *r, const struct device_state *d, int64_t bytes, int32_t ms)
{
    const double *of = d->look.readings.of;
    struct vitals v = vitals_of(of);
    if (vitals_have(&v, VITAL_UTIL))
        moments_add(&r->held, &v, ms);
    if (v.of[VITAL_UTIL] > 1)
        moments_add(&r->at_work, &v, ms);
    r->most_mib = fmax(r->most_mib, bytes < 0 ? of[READING_USED_MIB] : (double)(bytes >> 20));
    r->total_mib = fmax(r->total_mib, of[READING_TOTAL_MIB]);
}

static void tally(struct running *r, const struct snapshot *s, int64_t window_ms)
{
    r->receipt.is_guessed = s->roll.has_guessed;
    for (size_t i = 0; i < s->roll.seats.count; i++) {
        const struct census_seat *seat = &s->roll.seats.items[i];
        if (seat->holder == CENSUS_NOBODY || s->roll.holders.items[seat->holder].head != r->child)
            continue;
        r->holder = s->roll.holders.items[seat->holder];
        for (size_t k = 0; k < s->devices.count; k++)
            if (census_seat_is_on(seat, &s->devices.items[k].look.name))
                tally_device(&r->receipt, &s->devices.items[k], seat->bytes, (int32_t)window_ms);
    }
}

static void sample(struct running *r, int64_t interval_ms)
{
    int64_t window_ms = r->monitor ? watch_due_ms(&r->watch, interval_ms) : 0;
    if (!window_ms)
        return;
    struct snapshot s = monitor_snapshot(r->monitor, window_ms);
    struct error cause = {""};
    watch_add(&r->watch, &s);
    tally(r, &s, window_ms);
    if (r->log && record_log_add(r->log, &s, &cause) < 0) {
        console_say("warning: the log ends here: ", cause.text);
        r->log = NULL;
    }
    snapshot_release(&s);
}

/* The exit status once the command has ended, else -1. Its orphans come to us too. */
static int collect(pid_t child)
{
    int status;
    for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
        if (ended == child)
            return WIFEXITED(status) ? WEXITSTATUS(status) : KILLED_STATUS + WTERMSIG(status);
    return -1;
}

/* A terminal sends its signals to the command itself. Any other is passed on. */
static int await_end(struct running *r, const sigset_t *signals)
{
    int status;
    while ((status = collect(r->child)) < 0) {
        siginfo_t info;
        int64_t rest_ms = r->monitor ? monitor_rest_ms(r->monitor) : SECOND_MS;
        int caught = sigtimedwait(
            signals, &info, &(struct timespec){rest_ms / SECOND_MS, rest_ms % SECOND_MS * 1000000});
        if (caught < 0)
            sample(r, r->interval_ms);
        else if (caught != SIGCHLD && caught != SIGPIPE && caught != SIGXFSZ && info.si_code <= 0)
            kill(r->child, caught);
    }
    return status;
}

/* Blocked and not ignored, so that the command inherits what we were given. */
static sigset_t block_signals(sigset_t *before)
{
    static const int numbers[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                  SIGUSR1, SIGUSR2, SIGPIPE, SIGXFSZ};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&signals, numbers[i]);
    signal(SIGCHLD, SIG_DFL);
    pthread_sigmask(SIG_BLOCK, &signals, before);
    return signals;
}

/* 0, or the status to exit with. */
static int start(struct running *r, char *const *arguments, const sigset_t *mask)
{
    posix_spawnattr_t attributes;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int cause = posix_spawnp(&r->child, arguments[0], NULL, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    if (cause) {
        struct error why = {""};
        error_write(&why, "cannot run %.200s: %s", arguments[0], strerror(cause));
        console_say("", why.text);
        return cause == ENOENT ? NOT_FOUND_STATUS : NOT_RUN_STATUS;
    }
    if (r->monitor)
        monitor_follow_command(r->monitor, r->child);
    return 0;
}

/* Standard output is the command's. */
static void report(struct running *r)
{
    struct auditing *a = r->watch.auditing;
    struct audit audit = {0};
    struct error cause = {""};
    if (r->receipt.ran_ms < LEAST_SLOTS * a->settings.slot_ms)
        a->settings.slot_ms =
            MIN(a->settings.slot_ms,
                r->receipt.ran_ms < LEAST_SLOTS * r->interval_ms ? SECOND_MS : 10 * SECOND_MS);
    if (r->holder.id[0] && watch_judge(&r->watch, &audit, &cause) < 0) {
        console_say("warning: ", cause.text);
    } else {
        struct page page = {&audit, auditing_style(a), .has_no_html = true};
        page.style.colour = console_has_colour(stderr);
        page.style.width = console_width(stderr);
        r->receipt.workload = r->holder.id[0] ? watch_find(&audit, &r->holder) : NULL;
        receipt_write(&page, &r->receipt);
        page_finish(&page, stderr);
    }
    audit_release(&audit);
}

int record_command(char *const *arguments, struct auditing *a, const struct record_log *log,
                   int64_t interval_ms)
{
    sigset_t before, signals = block_signals(&before);
    struct error cause = {""};
    struct running r = {
        .monitor = monitor_start((struct monitor_options){.interval_ms = SECOND_MS}, &cause),
        .log = log,
        .interval_ms = interval_ms,
        .watch.auditing = a,
        .receipt = {arguments[0], .most_mib = NAN, .total_mib = NAN}};
    if (!r.monitor)
        console_say("warning: the command is not measured: ", cause.text);
    int64_t began_ms = instant_monotonic();
    int failure = start(&r, arguments, &before),
        status = failure ? failure : await_end(&r, &signals);
    r.receipt.ran_ms = instant_monotonic() - began_ms;
    if (!failure && r.monitor) {
        sample(&r, SECOND_MS);
        report(&r);
    }
    monitor_stop(r.monitor);
    watch_release(&r.watch);
    return status;
}
