#include "notify/courier.h"

#include <poll.h>

#include "base/log.h"
#include "notify/outbox.h"
#include "notify/resend.h"

enum {
    MOST_FLIGHTS = 256,
    MOST_DOUBLINGS = 6,
    POLL_MS = 10,
    LOOK_MS = 200,
    PARTING_MS = 2000,
    MOST_REST_MS = 60000,
};

static int64_t retry_at(const struct flight *f, int64_t now_ms)
{
    int64_t doublings = f->channel->ops->patience_ms ? 0 : MIN(f->attempt - 1, MOST_DOUBLINGS);
    return now_ms + (f->routing->settings->retry_after_ms << doublings);
}

static int64_t most_attempts(const struct flight *f)
{
    const struct notice_settings *s = f->routing->settings;
    return MAX(s->attempts, f->channel->ops->patience_ms / s->retry_after_ms);
}

static bool is_over(const struct flight *f)
{
    return f->result != NOT_SENT_YET || f->attempt >= most_attempts(f);
}

static void record(struct courier *c, const struct flight *f, int64_t now_ms)
{
    const char *title = addressee_title(f->channel, f->parcel.recipient);
    if (f->result == SENT)
        outbox_deliver(c->db, f->notice, title, now_ms);
    else if (is_over(f))
        outbox_give_up(c->db, f->notice, title, f->problem.text, now_ms);
    else
        outbox_put_off(c->db, f->notice, f->problem.text, retry_at(f, now_ms));
}

static struct resend *resend_of(struct courier *c, const struct channel *channel)
{
    struct map_entry *entry = map_put(&c->resends, text_of(channel->key));
    if (!entry->value)
        entry->value = alloc_zeroed(1, sizeof(struct resend));
    return entry->value;
}

/* A failure is logged when it starts, and when it is final. */
static void take_note(struct courier *c, const struct flight *f, int64_t now_ms)
{
    const char *title = addressee_title(f->channel, f->parcel.recipient);
    if (f->notice) {
        c->has_ended_notices = c->has_ended_notices || is_over(f);
        if (f->result != SENT && (is_over(f) || f->attempt == 1))
            log_say("a notice to %s failed, %s: %s", title,
                    is_over(f) ? "and is given up" : "and will be tried again", f->problem.text);
        return;
    }
    struct resend *resend = resend_of(c, f->channel);
    if (f->result != SENT && !resend->is_failing)
        log_say("cannot send the alerts again to %s: %s", title, f->problem.text);
    resend->is_failing = f->result != SENT;
    if (f->result == NOT_SENT_YET)
        resend_end_round(resend, f->channel, now_ms);
}

/* Returns how many had landed. After a failure they stay, to be recorded later. */
static int settle(struct courier *c, struct error *err)
{
    struct flight **flights = c->flights.items;
    size_t flying = c->flights.count, all = flying;
    bool has_notice = false;
    int64_t now_ms = instant_now();
    for (size_t i = all; i-- > 0;) {
        struct flight *f = flights[i];
        if (f->has_landed) {
            flights[i] = flights[--flying];
            flights[flying] = f;
            has_notice = has_notice || f->notice;
        }
    }
    if (has_notice) {
        db_begin(c->db, DB_WRITE);
        for (size_t i = flying; i < all; i++)
            if (flights[i]->notice)
                record(c, flights[i], now_ms);
        if (db_commit(c->db, err) < 0)
            return -1;
    }
    for (size_t i = flying; i < all; i++) {
        take_note(c, flights[i], now_ms);
        flight_destroy(flights[i]);
    }
    c->flights.count = flying;
    return (int)(all - flying);
}

static bool is_flying(const struct courier *c, int64_t notice)
{
    for (size_t i = 0; i < c->flights.count; i++)
        if (c->flights.items[i]->notice == notice)
            return true;
    return false;
}

/* Each row is a notice. Returns how many had to stay because they are on their way, or -1. */
static int withdraw(struct courier *c, struct db_rows *rows, struct error *err)
{
    ARRAY(int64_t) notices = {0};
    int flying = 0;
    while (db_next(rows)) {
        if (is_flying(c, db_integer_at(rows, 0)))
            flying++;
        else
            ARRAY_PUSH(notices, db_integer_at(rows, 0));
    }
    db_begin(c->db, notices.count ? DB_WRITE : DB_READ);
    for (size_t i = 0; i < notices.count; i++)
        outbox_withdraw(c->db, notices.items[i], instant_now());
    free(notices.items);
    if (db_commit(c->db, err) < 0)
        return -1;
    c->has_ended_notices = c->has_ended_notices || notices.count;
    return flying;
}

/* Other settings addressed them, and these may not allow it. */
static int withdraw_outdated(struct courier *c, const struct routing *r, struct error *err)
{
    if (strcmp(c->hash.text, r->hash.text) == 0)
        return 0;
    int flying =
        withdraw(c,
                 db_query(c->db, "SELECT id FROM notices WHERE state = 'waiting' AND routing <> $1",
                          DB_VALUES(db_text(r->hash.text))),
                 err);
    if (flying >= 0)
        c->hash = flying ? (struct phrase){""} : r->hash;
    return flying;
}

static size_t room_for(const struct courier *c, const struct channel *channel)
{
    size_t room = channel->ops->most_at_once;
    for (size_t i = 0; i < c->flights.count && room; i++)
        room -= strcmp(c->flights.items[i]->channel->key, channel->key) == 0;
    return MIN(room, MOST_FLIGHTS - c->flights.count);
}

/* Adds flights that are not started yet. */
static void board(struct courier *c, struct routing *r, const struct channel *channel,
                  int64_t now_ms)
{
    size_t room = room_for(c, channel);
    struct db_rows *rows =
        db_query(c->db,
                 "SELECT id, attempts FROM notices WHERE state = 'waiting' AND channel = $1 AND "
                 "next_ms <= $2 AND routing = $3 ORDER BY next_ms, id",
                 DB_VALUES(db_text(channel->key), db_integer(now_ms), db_text(r->hash.text)));
    while (room && db_next(rows)) {
        if (is_flying(c, db_integer_at(rows, 0)))
            continue;
        struct flight *f = flight_create(r, channel);
        f->notice = db_integer_at(rows, 0);
        f->attempt = db_integer_at(rows, 1) + 1;
        outbox_load(c->db, f->notice, &f->parcel);
        ARRAY_PUSH(c->flights, f);
        room--;
    }
    db_end(rows);
    struct buffer body = {0};
    if (room && channel->ops->mirrors &&
        resend_next_page(resend_of(c, channel), c->db, r, channel, now_ms, &body)) {
        struct flight *f = flight_create(r, channel);
        f->parcel.body = body;
        ARRAY_PUSH(c->flights, f);
    }
}

static int count_attempts(struct courier *c, size_t first, int64_t now_ms, struct error *err)
{
    bool has_begun = false;
    for (size_t i = first; i < c->flights.count; i++) {
        struct flight *f = c->flights.items[i];
        if (f->notice && f->attempt > most_attempts(f)) {
            error_write(&f->problem, "its last attempt was cut short, and may have arrived");
            f->has_landed = true;
        } else if (f->notice) {
            if (!has_begun)
                db_begin(c->db, DB_WRITE);
            has_begun = true;
            outbox_count_attempt(c->db, f->notice, retry_at(f, now_ms));
        }
    }
    return has_begun ? db_commit(c->db, err) : db_check(c->db, err);
}

static int dispatch(struct courier *c, struct routing *r, int64_t now_ms, struct error *err)
{
    size_t first = c->flights.count;
    for (size_t i = 0; i < r->channels.count; i++)
        board(c, r, r->channels.items[i], now_ms);
    int rc = count_attempts(c, first, now_ms, err);
    for (size_t i = first; i < c->flights.count; i++) {
        if (rc < 0)
            flight_destroy(c->flights.items[i]);
        else if (!c->flights.items[i]->has_landed)
            flight_start(c->flights.items[i]);
    }
    if (rc < 0)
        c->flights.count = first;
    return rc;
}

static int64_t time_to_rest(struct courier *c, const struct routing *r, int64_t now_ms,
                            struct error *err)
{
    int64_t due_ms =
        db_number(c->db, "SELECT coalesce(min(next_ms), $1) FROM notices WHERE state = 'waiting'",
                  DB_VALUES(db_integer(TIME_NEVER)));
    for (size_t i = 0; i < r->channels.count; i++)
        if (r->channels.items[i]->ops->mirrors)
            due_ms = MIN(due_ms, resend_of(c, r->channels.items[i])->due_ms);
    /* One that is due was not taken: the planner queued it just now, perhaps across a reload. */
    if (due_ms <= now_ms)
        c->hash = (struct phrase){""};
    return db_check(c->db, err) < 0 ? -1 : MIN(MAX(due_ms - now_ms, POLL_MS), MOST_REST_MS);
}

int64_t courier_step(struct courier *c, struct routing *r, struct error *err)
{
    c->has_ended_notices = false;
    int landed = settle(c, err);
    if (landed < 0)
        return -1;
    if (!landed && c->flights.count && instant_monotonic() - c->looked_ms < LOOK_MS)
        return POLL_MS;
    c->looked_ms = instant_monotonic();
    int64_t now_ms = instant_now();
    if (withdraw_outdated(c, r, err) < 0 ||
        withdraw(c, bulletins_find_overtaken(c->db, now_ms), err) < 0 ||
        dispatch(c, r, now_ms, err) < 0)
        return -1;
    return c->flights.count ? POLL_MS : time_to_rest(c, r, now_ms, err);
}

void courier_release(struct courier *c)
{
    int64_t until_ms = instant_monotonic() + PARTING_MS;
    while (settle(c, &(struct error){""}) >= 0 && c->flights.count &&
           instant_monotonic() < until_ms)
        poll(NULL, 0, POLL_MS);
    for (size_t i = 0; i < c->flights.count; i++)
        worker_dismiss(c->flights.items[i]->worker);
    for (size_t i = 0; i < c->flights.count; i++)
        flight_destroy(c->flights.items[i]);
    free(c->flights.items);
    map_release(&c->resends, free);
}
