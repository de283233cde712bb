#include "agent/bank.h"

#include <string.h>
#include <time.h>

#define CHECK_MS (30 * SECOND_MS) /* For GPUs that were added, and a driver that was installed. */
#define RETRY_MS (2 * SECOND_MS)
enum { MOST_THREADS = 256 }; /* With those that were left behind. */

/* One opening of the driver. The last thread to leave closes it. */
struct session {
    struct bank *bank;
    void *driver;
    int users, count;
    bool is_over;
    enum gpu_health *healths; /* Of each card. */
};

struct probe {
    struct session *session;
    size_t index;
};

/* It lasts until its owner and all its threads have let go. */
struct bank {
    const struct vendor *vendor;
    pthread_mutex_t lock; /* For the rest, and the sessions. */
    pthread_cond_t changed;
    struct archive *archive; /* NULL once it is stopped. */
    int users;
    int64_t calling_since_ms; /* Of the keeper's call to the driver; or 0. */
    struct bank_state state;
};

/* The functions from here to bank_start are called with the lock held. */

static void wait_until(struct bank *b, int64_t until_ms)
{
    struct timespec until = {until_ms / SECOND_MS, until_ms % SECOND_MS * 1000000};
    pthread_cond_timedwait(&b->changed, &b->lock, &until);
}

/* All wake on the same second, so that the machine is disturbed once. */
static void rest(struct bank *b, const bool *is_over, int64_t least_ms)
{
    int64_t until_ms = instant_floor(instant_monotonic() + least_ms, SECOND_MS) + SECOND_MS;
    while (b->archive && !*is_over && instant_monotonic() < until_ms)
        wait_until(b, until_ms);
}

static void leave_and_unlock(struct bank *b)
{
    bool is_last = --b->users == 0;
    pthread_cond_broadcast(&b->changed);
    pthread_mutex_unlock(&b->lock);
    if (!is_last)
        return;
    pthread_cond_destroy(&b->changed);
    pthread_mutex_destroy(&b->lock);
    free(b);
}

static void leave_session(struct session *s)
{
    struct bank *b = s->bank;
    if (--s->users > 0)
        return;
    pthread_mutex_unlock(&b->lock);
    b->vendor->close(s->driver);
    free(s->healths);
    free(s);
    pthread_mutex_lock(&b->lock);
}

static int start_thread(struct bank *b, void *(*run)(void *), void *context, struct error *err)
{
    pthread_t thread;
    int cause = b->users < MOST_THREADS ? pthread_create(&thread, NULL, run, context) : -1;
    if (cause)
        return error_set(err, "cannot start a thread: %s",
                         cause < 0 ? "too many are stuck in the driver" : strerror(cause));
    pthread_detach(thread);
    b->users++;
    return 0;
}

static void *sample(void *context)
{
    struct probe p = *(struct probe *)context;
    struct session *s = p.session;
    struct bank *b = s->bank;
    void *card = b->vendor->attach(s->driver, p.index);
    free(context);
    pthread_mutex_lock(&b->lock);
    while (b->archive && !s->is_over) {
        const gpu_look_list *looks;
        struct error err = {""};
        pthread_mutex_unlock(&b->lock);
        enum gpu_health health = b->vendor->read(card, &looks, &err);
        pthread_mutex_lock(&b->lock);
        s->healths[p.index] = health;
        if (b->archive && !s->is_over)
            archive_post(b->archive, looks, health, err.text);
        rest(b, &s->is_over, SECOND_MS / 4);
    }
    pthread_mutex_unlock(&b->lock);
    b->vendor->detach(card);
    pthread_mutex_lock(&b->lock);
    leave_session(s);
    leave_and_unlock(b);
    return NULL;
}

static void start_probe(struct session *s, size_t index)
{
    struct bank *b = s->bank;
    struct gpu_look look = {gpu_unnamed(index), .readings = readings_missing()};
    struct probe *p = alloc_zeroed(1, sizeof *p);
    struct error err = {""};
    *p = (struct probe){s, index};
    look.name.is_amd = b->vendor == &amd_vendor;
    bool has_started = start_thread(b, sample, p, &err) == 0;
    s->users += has_started;
    s->healths[index] = has_started ? GPU_STARTING : GPU_FAILING;
    archive_post(b->archive, &(gpu_look_list){&look, 1, 1}, s->healths[index], err.text);
    if (!has_started)
        free(p);
}

static void begin_call(struct bank *b)
{
    b->calling_since_ms = instant_monotonic();
    pthread_mutex_unlock(&b->lock);
}

static void end_call(struct bank *b)
{
    pthread_mutex_lock(&b->lock);
    b->calling_since_ms = 0;
}

static struct session *open_session(struct bank *b)
{
    struct bank_state state = {.has_tried = true};
    begin_call(b);
    void *driver = b->vendor->open(&state.is_absent, &state.problem);
    int count = driver ? b->vendor->count(driver, &state.problem) : -1;
    if (driver && count < 0)
        b->vendor->close(driver);
    end_call(b);
    b->state = state;
    if (b->archive)
        archive_doubt(b->archive, b->vendor == &amd_vendor, count < 0 ? GPU_NO_DRIVER : GPU_LOST,
                      count < 0 ? state.problem.text : "its driver does not list it");
    if (count < 0)
        return NULL;
    struct session *s = alloc_zeroed(1, sizeof *s);
    *s = (struct session){.bank = b, .driver = driver, .users = 1, .count = count};
    s->healths = alloc_zeroed((size_t)count, sizeof *s->healths);
    for (int i = 0; b->archive && i < count; i++)
        start_probe(s, (size_t)i);
    return s;
}

/* One card's trouble is no reason to disturb the others: a fresh start might fail on it. */
static bool is_spent(struct session *s, bool is_due)
{
    struct bank *b = s->bank;
    int troubled = 0, driverless = 0;
    for (int i = 0; i < s->count; i++) {
        troubled += s->healths[i] > GPU_STARTING;
        driverless += s->healths[i] == GPU_NO_DRIVER;
    }
    if (troubled == s->count && (is_due || driverless))
        return true;
    if (!is_due && !driverless)
        return false;
    begin_call(b);
    int count = b->vendor->count(s->driver, &(struct error){""});
    end_call(b);
    return count != s->count;
}

/* The library is unloaded only once all have left it, so they get a moment to. */
static void close_session(struct session *s)
{
    struct bank *b = s->bank;
    int64_t until_ms = instant_monotonic() + SECOND_MS / 2;
    s->is_over = true;
    pthread_cond_broadcast(&b->changed);
    while (s->users > 1 && instant_monotonic() < until_ms)
        wait_until(b, until_ms);
    b->calling_since_ms = instant_monotonic();
    leave_session(s);
    b->calling_since_ms = 0;
}

static void run_session(struct session *s)
{
    int64_t due_ms = instant_monotonic() + CHECK_MS;
    for (bool is_due = false; s->bank->archive && !is_spent(s, is_due);) {
        rest(s->bank, &s->is_over, RETRY_MS - SECOND_MS);
        is_due = instant_monotonic() >= due_ms;
        due_ms = is_due ? instant_monotonic() + CHECK_MS : due_ms;
    }
    close_session(s);
}

static void *keep(void *bank)
{
    struct bank *b = bank;
    pthread_mutex_lock(&b->lock);
    while (b->archive) {
        struct session *s = open_session(b);
        if (s)
            run_session(s);
        else
            rest(b, &(bool){false}, b->state.is_absent ? CHECK_MS : RETRY_MS);
    }
    leave_and_unlock(b);
    return NULL;
}

struct bank *bank_start(const struct vendor *vendor, struct archive *archive, struct error *err)
{
    struct bank *b = alloc_zeroed(1, sizeof *b);
    pthread_condattr_t monotonic;
    *b = (struct bank){.vendor = vendor, .archive = archive, .users = 1};
    pthread_mutex_init(&b->lock, NULL);
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&b->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_lock(&b->lock);
    if (start_thread(b, keep, b, err) < 0) {
        leave_and_unlock(b);
        return NULL;
    }
    pthread_mutex_unlock(&b->lock);
    return b;
}

void bank_stop(struct bank *b)
{
    if (!b)
        return;
    int64_t until_ms = instant_monotonic() + SECOND_MS;
    pthread_mutex_lock(&b->lock);
    b->archive = NULL;
    pthread_cond_broadcast(&b->changed);
    while (b->users > 1 && instant_monotonic() < until_ms)
        wait_until(b, until_ms);
    leave_and_unlock(b);
}

/* Without persistence mode, a driver takes a second or two to start each GPU. */
struct bank_state bank_state(struct bank *b)
{
    pthread_mutex_lock(&b->lock);
    struct bank_state state = b->state;
    if (b->calling_since_ms && instant_monotonic() - b->calling_since_ms > 4 * ARCHIVE_SILENCE_MS) {
        state = (struct bank_state){.has_tried = true};
        error_write(&state.problem, "a call to the driver has not returned");
    }
    pthread_mutex_unlock(&b->lock);
    if (state.problem.text[0])
        error_write_prefix(&state.problem, "%s", b->vendor->name);
    return state;
}
