#include "agent/monitor.h"

#include <poll.h>
#include <stdatomic.h>

#include "agent/bank.h"
#include "base/host.h"
#include "base/log.h"
#include "base/worker.h"

#define COUNT_EVERY_MS (5 * SECOND_MS)
/* Reading a process that is stuck in its driver can hang too. */
#define STALE_ROLL_MS (30 * SECOND_MS)
#define COUNT_PATIENCE_MS (3 * SECOND_MS)
/* Into each second, by when the GPUs have been read. */
enum { OFFSET_MS = 200, POLL_MS = 10 };

static const struct vendor *const vendors[] = {&nvidia_vendor, &amd_vendor};

struct monitor {
    struct monitor_options options;
    char *host;
    struct archive archive;
    struct bank *banks[COUNT_OF(vendors)];
    struct worker *counter, *teller;
    string_list told; /* The troubles that were logged. */

    _Atomic pid_t command;
    atomic_bool is_stopping;

    pthread_mutex_t counting; /* For these two. */
    struct census census;
    uint64_t counted; /* A hash of who was on the devices then. */

    pthread_mutex_t lock;
    struct census_roll roll;
};

static string_list find_troubles(struct monitor *m, const device_state_list *devices)
{
    string_list troubles = {0};
    for (size_t i = 0; i < COUNT_OF(vendors); i++) {
        struct bank_state state = bank_state(m->banks[i]);
        if (state.problem.text[0] && !state.is_absent)
            string_list_format(&troubles, "%s", state.problem.text);
    }
    for (size_t i = 0; i < devices->count; i++) {
        struct error trouble = device_state_trouble(&devices->items[i]);
        if (trouble.text[0])
            string_list_format(&troubles, "%s", trouble.text);
    }
    return troubles;
}

static bool is_among(const char *text, const string_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(text, list->items[i]) == 0)
            return true;
    return false;
}

static void log_changes(struct monitor *m, const device_state_list *devices)
{
    string_list now = find_troubles(m, devices);
    for (size_t i = 0; i < now.count; i++)
        if (!is_among(now.items[i], &m->told))
            log_say("warning: %s", now.items[i]);
    if (m->told.count && !now.count)
        log_say("every GPU is read again");
    string_list_release(&m->told);
    m->told = now;
}

static uint64_t hash_processes(const device_state_list *devices)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < devices->count; i++)
        for (size_t k = 0; k < devices->items[i].look.processes.count; k++)
            hash = (hash * 1000003 + i) * 1000003 +
                   (uint64_t)devices->items[i].look.processes.items[k].pid;
    return hash;
}

/* With `counting` held. */
static void count(struct monitor *m, const device_state_list *devices)
{
    m->census.command = m->command;
    census_take(&m->census, devices);
    m->counted = hash_processes(devices);
    struct census_roll roll = census_copy_roll(&m->census.roll);
    pthread_mutex_lock(&m->lock);
    census_release_roll(&m->roll);
    m->roll = roll;
    pthread_mutex_unlock(&m->lock);
}

static int64_t rest_of_second_ms(void)
{
    return SECOND_MS - (instant_monotonic() + SECOND_MS - OFFSET_MS) % SECOND_MS;
}

static int64_t tell(void *monitor)
{
    struct monitor *m = monitor;
    device_state_list devices = archive_read(&m->archive, 0);
    log_changes(m, &devices);
    device_states_release(&devices);
    return rest_of_second_ms();
}

static int64_t count_if_due(void *monitor)
{
    struct monitor *m = monitor;
    pthread_mutex_lock(&m->counting);
    device_state_list devices = archive_read(&m->archive, 0);
    int64_t age_ms = instant_monotonic() - m->census.roll.taken_ms;
    if (!m->is_stopping && (hash_processes(&devices) != m->counted || !m->census.roll.taken_ms ||
                            age_ms + SECOND_MS / 2 >= MIN(m->options.interval_ms, COUNT_EVERY_MS)))
        count(m, &devices);
    pthread_mutex_unlock(&m->counting);
    device_states_release(&devices);
    return rest_of_second_ms();
}

/* Takes the lock `counting`, unless whoever has it is stuck. */
static bool await_turn(struct monitor *m)
{
    for (int64_t until_ms = instant_monotonic() + COUNT_PATIENCE_MS;
         pthread_mutex_trylock(&m->counting) != 0; poll(NULL, 0, POLL_MS))
        if (instant_monotonic() >= until_ms)
            return false;
    return true;
}

static bool knows_holders(struct monitor *m)
{
    pthread_mutex_lock(&m->lock);
    bool knows = m->roll.taken_ms && instant_monotonic() - m->roll.taken_ms < STALE_ROLL_MS;
    pthread_mutex_unlock(&m->lock);
    return knows;
}

static bool is_starting(struct monitor *m)
{
    bool starts = false;
    for (size_t i = 0; i < COUNT_OF(vendors); i++)
        starts |= !bank_state(m->banks[i]).has_tried;
    device_state_list devices = archive_read(&m->archive, 0);
    for (size_t i = 0; i < devices.count; i++)
        starts |= devices.items[i].health == GPU_STARTING;
    device_states_release(&devices);
    return starts;
}

static int start_banks(struct monitor *m, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(vendors); i++)
        if (!(m->banks[i] = bank_start(vendors[i], &m->archive, err)))
            return -1;
    while (is_starting(m))
        poll(NULL, 0, POLL_MS);
    struct bank_state first = bank_state(m->banks[0]), second = bank_state(m->banks[1]);
    return first.is_absent && second.is_absent
               ? error_set(err, "this machine has no GPU that can be read (%s; %s)",
                           first.problem.text, second.problem.text)
               : 0;
}

struct monitor *monitor_start(struct monitor_options options, struct error *err)
{
    struct monitor *m = alloc_zeroed(1, sizeof *m);
    m->options = options;
    m->host = host_name();
    pthread_mutex_init(&m->archive.lock, NULL);
    pthread_mutex_init(&m->counting, NULL);
    pthread_mutex_init(&m->lock, NULL);
    if (start_banks(m, err) < 0 || !(m->counter = worker_start(count_if_due, m, err)) ||
        (!options.is_quiet && !(m->teller = worker_start(tell, m, err)))) {
        monitor_stop(m);
        return NULL;
    }
    for (int64_t until_ms = instant_monotonic() + COUNT_PATIENCE_MS;
         !knows_holders(m) && instant_monotonic() < until_ms;)
        poll(NULL, 0, POLL_MS);
    return m;
}

/* A counter that is stuck is left behind, with the memory that it will use if it ever goes on. */
void monitor_stop(struct monitor *m)
{
    if (!m)
        return;
    m->is_stopping = true;
    worker_dismiss(m->counter);
    worker_stop(m->teller);
    for (size_t i = 0; i < COUNT_OF(vendors); i++)
        bank_stop(m->banks[i]);
    if (!await_turn(m))
        return;
    pthread_mutex_unlock(&m->counting);
    worker_stop(m->counter);
    archive_release(&m->archive);
    census_release(&m->census);
    census_release_roll(&m->roll);
    string_list_release(&m->told);
    pthread_mutex_destroy(&m->counting);
    pthread_mutex_destroy(&m->lock);
    free(m->host);
    free(m);
}

void monitor_follow_command(struct monitor *m, pid_t child)
{
    m->command = child;
}

int64_t monitor_rest_ms(const struct monitor *m)
{
    int64_t interval_ms = m->options.interval_ms;
    return interval_ms - (instant_monotonic() + interval_ms - SECOND_MS / 2) % interval_ms;
}

int64_t monitor_interval_ms(const struct monitor *m)
{
    return m->options.interval_ms;
}

const char *monitor_host(const struct monitor *m)
{
    return m->host;
}

/* One who has left stays while the readings still cover its work, so that the work is not taken for
 * somebody else's. */
static void keep_recent_seats(struct census_roll *roll, int64_t since_ms)
{
    size_t kept = 0;
    for (size_t i = 0; i < roll->seats.count; i++) {
        const struct census_seat *s = &roll->seats.items[i];
        if (!s->left_ms || s->left_ms >= since_ms)
            roll->seats.items[kept++] = *s;
    }
    roll->seats.count = kept;
}

struct snapshot monitor_snapshot(struct monitor *m, int64_t window_ms)
{
    struct snapshot s = {
        .host = m->host, .time_ms = instant_now(), .devices = archive_read(&m->archive, window_ms)};
    s.troubles = find_troubles(m, &s.devices);
    s.knows_holders = knows_holders(m);
    pthread_mutex_lock(&m->lock);
    s.roll = census_copy_roll(&m->roll);
    pthread_mutex_unlock(&m->lock);
    keep_recent_seats(&s.roll, instant_monotonic() - window_ms - SECOND_MS);
    if (!s.knows_holders) {
        s.roll.seats.count = 0;
        string_list_format(&s.troubles,
                           "it is not known who holds the GPUs: reading a process or a "
                           "user's name has hung");
    }
    return s;
}

void snapshot_release(struct snapshot *s)
{
    device_states_release(&s->devices);
    census_release_roll(&s->roll);
    string_list_release(&s->troubles);
}

bool monitor_visit(struct monitor *m, census_visitor *visit, void *context)
{
    if (!await_turn(m))
        return false;
    device_state_list devices = archive_read(&m->archive, 0);
    count(m, &devices);
    visit(context, &m->census, &devices);
    pthread_mutex_unlock(&m->counting);
    device_states_release(&devices);
    return true;
}

int monitor_parse_interval(const char *text, void *into_ms, struct error *err)
{
    int64_t *interval_ms = into_ms;
    return duration_parse(text_of(text), interval_ms) && *interval_ms >= SECOND_MS &&
                   *interval_ms <= MINUTE_MS && *interval_ms % SECOND_MS == 0
               ? 0
               : error_set(err, "expected whole seconds from 1s to 1m, not \"%.80s\"", text);
}
