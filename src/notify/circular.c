#include "notify/circular.h"

#include "base/log.h"
#include "books/books.h"
#include "ledger/ledger.h"
#include "notify/letter.h"
#include "notify/outbox.h"

/* So that warnings of a stop do not wait behind a hundred teams' reports. */
enum { MOST_REPORTS_A_PASS = 8 };
/* After a start, one cluster's history may be filled in before another's. */
#define PATIENCE_MS HOUR_MS

static const enum calendar_unit units[REGULAR_REPORT_COUNT] = {CALENDAR_WEEK, CALENDAR_MONTH,
                                                               CALENDAR_QUARTER};

struct round {
    struct db *db;
    const struct routing *routing;
    const struct zone *zone;
    int64_t now_ms, judged_ms;
    struct span ready; /* A period must end within this. */
    bool is_trial;
    int made, queued;
    struct error *err;
};

/* One report for one reader. */
struct issue {
    enum regular_report kind;
    const struct report_reader *reader;
    struct phrase period;
    bool is_latest;
};

struct copy {
    const struct addressee *to;
    struct notice_key key;
};

typedef ARRAY(struct copy) copy_list;

#define COPY_VALUES(i, to)                                                                         \
    db_text(regular_report_names[(i)->kind]), db_text((i)->reader->name),                          \
        db_text((to)->recipient), db_text((i)->period.text)

struct span circular_latest(const struct zone *z, enum calendar_unit unit, int64_t at_ms,
                            int64_t now_ms, int64_t judged_ms)
{
    struct span last = calendar_span(z, unit, MIN(now_ms, judged_ms), -1);
    bool is_due =
        calendar_wall(z, now_ms) >= instant_floor(calendar_wall(z, last.to_ms), DAY_MS) + at_ms;
    return is_due ? last : calendar_span(z, unit, last.from_ms, -1);
}

/* A new recipient starts with the latest period, and misses none from then on. One that was given
 * up is offered again while it is the latest. It keeps its key, since it may have arrived after
 * all. */
static bool is_owed(const struct round *r, const struct issue *i, struct copy *copy)
{
    struct db_rows *row = db_query(
        r->db,
        "SELECT period = $4, key, notice IS NULL AND delivered_ms IS NULL, queued_ms FROM "
        "circulars "
        "WHERE kind = $1 AND reader = $2 AND recipient = $3 AND period <= $4 ORDER BY period DESC "
        "LIMIT 1",
        DB_VALUES(COPY_VALUES(i, copy->to)));
    bool owed = i->is_latest;
    while (db_next(row)) {
        int64_t queued_ms = db_integer_at(row, 3);
        bool may_repeat =
            i->is_latest && queued_ms <= r->now_ms - r->routing->settings->repeat_after_ms;
        owed = !db_integer_at(row, 0) || (db_integer_at(row, 2) && (!queued_ms || may_repeat));
        if (db_integer_at(row, 0))
            snprintf(copy->key.text, sizeof copy->key.text, "%s", db_text_at(row, 1));
    }
    return owed;
}

static copy_list find_copies(const struct round *r, const struct issue *i)
{
    const addressee_list *routes = r->is_trial
                                       ? &r->routing->operators
                                       : map_get(&r->routing->readers, text_of(i->reader->name));
    copy_list copies = {0};
    for (size_t k = 0; routes && k < routes->count; k++) {
        struct copy copy = {.to = &routes->items[k]};
        if (!copy.to->channel->ops->compose_letter || !is_owed(r, i, &copy))
            continue;
        copy.key = copy.key.text[0] ? copy.key : notice_key_create();
        ARRAY_PUSH(copies, copy);
    }
    return copies;
}

/* A report that cannot be made leaves the letter empty. Fails only if the ledger does. */
static int make_letter(struct round *r, const struct issue *i, struct letter *letter)
{
    struct error why = {""};
    struct document d = {0};
    const struct book *book = books_find(regular_report_names[i->kind], &why);
    struct brief b = {r->db, &r->routing->setup->settings, r->zone,
                      .words = {[BRIEF_PERIOD] = i->period.text, [BRIEF_TEAM] = i->reader->team},
                      .own_tenant = i->reader->tenant};
    db_begin(r->db, DB_READ);
    bool is_made = book && books_make(book, &b, &d, &why) == 0;
    int rc = db_commit(r->db, r->err);
    if (rc == 0 && is_made)
        *letter = letter_write(&d, i->period.text, r->is_trial ? i->reader->name : NULL);
    else if (rc == 0)
        log_say("warning: cannot make the %s report of %s for %s: %s",
                regular_report_names[i->kind], i->period.text, i->reader->name, why.text);
    document_release(&d);
    r->made++;
    return rc;
}

static int64_t queue_letter(struct round *r, const struct issue *i, const struct copy *copy,
                            struct letter letter)
{
    const struct channel *c = copy->to->channel;
    struct buffer body = {0};
    letter.key = copy->key;
    letter.recipient = copy->to->recipient;
    letter.now_ms = r->now_ms;
    c->ops->compose_letter(c, &letter, &body);
    int64_t notice =
        outbox_queue_letter(r->db, r->routing, c, &letter, (struct text){body.data, body.length});
    body.length = 0;
    buffer_format(&body, "Message %lld is %s for %s", (long long)notice, letter.name,
                  i->reader->name);
    ledger_add_event(r->db, &(struct event){.at_ms = r->now_ms,
                                            .actor = "gpureap",
                                            .action = "report.queued",
                                            .text = buffer_string(&body)});
    buffer_release(&body);
    r->queued++;
    return notice;
}

/* The notices and the record of them are committed together. One that could not be made counts as
 * given up. */
static int queue_copies(struct round *r, const struct issue *i, const copy_list *copies)
{
    struct letter letter = {0};
    if (make_letter(r, i, &letter) < 0)
        return -1;
    db_begin(r->db, DB_WRITE);
    for (const struct copy *c = copies->items; c && c < copies->items + copies->count; c++) {
        int64_t notice = letter.text ? queue_letter(r, i, c, letter) : 0;
        db_run(r->db,
               "INSERT INTO circulars (kind, reader, recipient, period, key, notice, queued_ms) "
               "VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (kind, reader, recipient, period) "
               "DO UPDATE SET notice = $6, queued_ms = $7",
               DB_VALUES(COPY_VALUES(i, c->to), db_text(c->key.text), db_known(notice, notice),
                         db_integer(r->now_ms)));
    }
    letter_release(&letter);
    return db_commit(r->db, r->err);
}

static int queue_period(struct round *r, struct issue i)
{
    const struct report_settings *s = &r->routing->settings->reports;
    int rc = 0;
    for (size_t k = 0; rc == 0 && k < s->readers.count && r->made < MOST_REPORTS_A_PASS; k++) {
        i.reader = &s->readers.items[k];
        bool is_lead = i.reader->team || i.reader->tenant;
        if (is_lead != (i.kind == REPORT_WEEKLY))
            continue;
        copy_list copies = find_copies(r, &i);
        rc = copies.count ? queue_copies(r, &i, &copies) : 0;
        free(copies.items);
    }
    return rc;
}

/* The oldest first. */
static int queue_kind(struct round *r, enum regular_report kind)
{
    struct span latest = circular_latest(r->zone, units[kind], r->routing->settings->reports.at_ms,
                                         r->now_ms, r->judged_ms);
    int rc = 0;
    for (int later = 1 - CIRCULAR_MOST_PERIODS; rc == 0 && later <= 0; later++) {
        struct span period = calendar_span(r->zone, units[kind], latest.from_ms, later);
        if (span_has(r->ready, period.to_ms - 1))
            rc = queue_period(
                r, (struct issue){.kind = kind,
                                  .period = calendar_name(r->zone, units[kind], period.from_ms),
                                  .is_latest = later == 0});
    }
    return rc;
}

static struct span find_ready(const struct round *r, int64_t started_ms)
{
    int64_t first_ms =
                db_number(r->db, "SELECT min(from_ms) FROM totals WHERE period = 'day'", NULL, 0),
            slowest_ms = db_number(r->db, "SELECT min(judged_until_ms) FROM streams", NULL, 0);
    return (struct span){first_ms ? first_ms : TIME_NEVER,
                         r->now_ms < started_ms + PATIENCE_MS ? slowest_ms : r->judged_ms};
}

int circulars_queue(struct db *db, const struct routing *routing, int64_t now_ms,
                    int64_t started_ms, struct error *err)
{
    const struct report_settings *s = &routing->settings->reports;
    if (!s->readers.count)
        return 0;
    struct round r = {.db = db,
                      .routing = routing,
                      .zone = &routing->setup->settings.zone,
                      .now_ms = now_ms,
                      .judged_ms =
                          db_number(db, "SELECT max(judged_until_ms) FROM streams", NULL, 0),
                      .is_trial = routing->settings->is_trial || ledger_is_simulated(db),
                      .err = err};
    r.ready = find_ready(&r, started_ms);
    for (enum regular_report kind = 0; span_ms(r.ready) > 0 && kind < REGULAR_REPORT_COUNT; kind++)
        if (s->sent & 1U << kind && queue_kind(&r, kind) < 0)
            return -1;
    return db_check(db, err) < 0 ? -1 : r.queued;
}
