#include "server/window.h"

#include "base/log.h"
#include "engine/engine.h"
#include "ledger/queue_history.h"
#include "ledger/record.h"
#include "model/chronicle_store.h"
#include "model/roster_store.h"
#include "progress/logs.h"
#include "progress/series.h"
#include "report/details.h"
#include "scheduler/schedulers.h"
#include "server/demo.h"
#include "server/feeder.h"
#include "server/followed.h"
#include "server/ids.h"

/* The head and the followers have what a shorter window needs. */
#define LONG_WINDOW_MS (15 * MINUTE_MS)
#define ROSTER_PAST_MS HOUR_MS
enum { HISTORY_ATTEMPTS = 3, MOST_WARNINGS = 1000 };

struct window {
    struct stream *stream;
    const struct setup *setup;
    struct docket docket;
    struct ids ids;
    struct audit audit;
    struct roster roster;
    int64_t filled_ms;
    struct chronicle chronicle;
    struct buffer chronicle_after;
    bool is_preview, sees_queue;
};

static struct text text_in(const struct buffer *b)
{
    return (struct text){b->data, b->length};
}

static int restore_chronicle(struct window *w, struct error *err)
{
    struct buffer saved = streams_load_state(w->stream->db, w->stream->id, STATE_CHRONICLE);
    struct unpacker in = {.packed = text_in(&saved)};
    w->chronicle.settings = &w->setup->settings;
    chronicle_restore(&w->chronicle, &in);
    bool is_whole = unpack_finish(&in) || !saved.length;
    buffer_release(&saved);
    if (db_check(w->stream->db, err) == 0)
        return is_whole ? 0 : error_set(err, "the saved state is damaged");
    if (!w->is_preview)
        w->stream->cannot_commit = true;
    return error_prefix(err, "cannot read the ledger");
}

/* What cannot be read after a few tries stays unknown. */
static int read_history(struct window *w, struct sink **sinks, struct error *err)
{
    struct stream *s = w->stream;
    struct error cause = {""};
    if (feeders_read_history(&w->setup->settings, s, w->docket.time, sinks, &w->audit.input,
                             &cause) < 0) {
        if (worker_is_dismissed() || ++s->history_failures < HISTORY_ATTEMPTS)
            return error_set(err, "cannot fill in history: %s", cause.text);
        string_list_format(&w->audit.input.warnings, "some history stays unknown: %s", cause.text);
    }
    s->history_failures = 0;
    return 0;
}

static void add_leases(struct window *w)
{
    const struct stream *s = w->stream;
    const struct roster *leases = &w->setup->leases;
    for (size_t i = 0; i < leases->claims.count; i++) {
        const struct claim *c = leases->claims.items[i];
        if (s->tenant[0] ? strcmp(c->tenant, s->tenant) == 0
                         : service_routes_to(s->service, c->cluster, s))
            roster_add_claim(&w->roster, roster_copy_claim(&w->roster, c));
    }
}

static void read_progress(struct window *w)
{
    const struct settings *settings = &w->setup->settings;
    series_read_progress(&w->chronicle, &w->roster);
    if (!settings->reads_job_logs || w->stream->tenant[0])
        return;
    struct logs logs = {settings, &w->setup->settings.zone,
                        patterns_compile(settings, &(struct error){""}), &w->roster};
    logs_read_jobs(&logs);
    logs_read_pods(&logs);
    patterns_destroy(logs.patterns);
}

/* Its followers know of all that was deleted after this instance took the stream up. */
static void recall_pods(struct window *w, struct span time)
{
    const struct stream *s = w->stream;
    if (time.from_ms >= s->loaded_ms)
        return;
    struct buffer saved = streams_load_state(s->db, s->id, STATE_PODS);
    struct unpacker in = {.packed = text_in(&saved)};
    if (saved.length && unpack_is_whole(in.packed))
        roster_recall_pods(&w->roster, s->loaded_ms, &in);
    unpack_finish(&in);
    buffer_release(&saved);
}

static void save_pods(struct window *w)
{
    struct packer out = {0};
    roster_save_pods(&w->roster, (struct span){w->docket.time.to_ms - ROSTER_PAST_MS, w->filled_ms},
                     &out);
    struct buffer pods = pack_finish(&out);
    streams_save_state(w->stream->db, w->stream->id, STATE_PODS, &pods);
    buffer_release(&pods);
}

static void fill_roster(struct window *w, bool is_long)
{
    struct span time = {w->docket.time.from_ms - ROSTER_PAST_MS, w->docket.time.to_ms};
    w->filled_ms = instant_now();
    add_leases(w);
    demo_fill_roster(w->stream->service->demo, time, &w->roster);
    followed_fill(w->stream->service, w->stream, time, is_long, &w->roster);
    chronicle_seal(&w->chronicle);
    w->roster.sampled_until_ms = time.to_ms;
    schedulers_finish(&w->chronicle, &w->roster);
    recall_pods(w, time);
    read_progress(w);
}

static void take_doubts(struct window *w)
{
    struct stream *s = w->stream;
    span_list *own = &w->audit.input.partly_read;
    pthread_mutex_lock(&s->lock);
    spans_subtract(&s->partly_read,
                   &(span_list){&(struct span){TIME_NONE, w->docket.time.from_ms}, 1, 1});
    for (size_t i = 0; i < s->partly_read.count; i++)
        spans_add(own, s->partly_read.items[i]);
    pthread_mutex_unlock(&s->lock);
    spans_tidy(own);
}

/* What a GPU's memory does just after a job starts or ends helps to link the two. */
static int64_t find_horizon_ms(const struct window *w)
{
    bool has_jobs = false;
    for (size_t i = 0; i < w->roster.claims.count; i++)
        has_jobs |= w->roster.claims.items[i]->kind == CLAIM_JOB;
    return w->docket.time.to_ms + (has_jobs ? w->setup->settings.lateness_ms : 0);
}

/* Another leader has judged it only if the database has lost a handover, or a commit came late.
 * Then this instance lets go of it, and it is taken up anew. */
static int check_not_overtaken(struct stream *s, int64_t ledgers_ms, struct error *err)
{
    if (db_check(s->db, err) < 0)
        return -1;
    if (!s->service->options.member || ledgers_ms == s->judged_until_ms)
        return 0;
    stream_part(s);
    return error_set(err, "another instance has judged this time");
}

static int run_engine(struct window *w, struct engine *engine, struct error *err)
{
    struct stream *s = w->stream;
    struct sink **sinks = engine_sinks(engine);
    bool is_long = !w->is_preview && span_ms(w->docket.time) > LONG_WINDOW_MS;
    if (w->is_preview) {
        head_peek(s->head, w->docket.time.to_ms, &w->chronicle);
    } else {
        s->inbox->ops->seal(s->inbox);
        head_begin_window(s->head, w->docket.time.to_ms, &w->chronicle);
    }
    if (is_long && read_history(w, sinks, err) < 0)
        return -1;
    fill_roster(w, is_long);
    if (head_give(s->head, find_horizon_ms(w), sinks[0], err) < 0)
        return -1;
    take_doubts(w);
    struct buffer before = streams_load_state(s->db, s->id, STATE_ENGINE);
    w->docket.state_before = text_in(&before);
    int rc = check_not_overtaken(s, streams_judged_until_ms(s->db, s->id), err) < 0 ||
                     worker_is_dismissed()
                 ? -1
                 : engine_judge(engine, &w->roster, &w->audit, err);
    buffer_release(&before);
    return rc;
}

static int judge(struct window *w, struct error *err)
{
    struct engine_options options = {.threads = 1,
                                     .budget_bytes = 8 * (size_t)ENGINE_BUDGET_BYTES,
                                     .from_ms = w->docket.time.from_ms,
                                     .to_ms = w->docket.time.to_ms,
                                     .is_window = true,
                                     .chronicle = &w->chronicle};
    struct engine *engine = engine_create(&w->setup->settings, &options);
    int rc = restore_chronicle(w, err) < 0 ? -1 : run_engine(w, engine, err);
    engine_destroy(engine);
    struct packer out = {0};
    if (rc == 0)
        chronicle_save(&w->chronicle, options.to_ms, &out);
    w->chronicle_after = pack_finish(&out);
    chronicle_release(&w->chronicle);
    return rc;
}

/* A lease goes to every stream that might have its GPUs, and most do not. */
static void hide_others_leases(struct window *w)
{
    if (!w->stream->tenant[0] && !service_has_several(w->stream->service))
        return;
    for (size_t i = 0; i < w->audit.workloads.count; i++)
        if (w->audit.workloads.items[i].hold == HOLD_LEASE &&
            !w->audit.workloads.items[i].stakes.count)
            w->audit.workloads.items[i].standing.id = 0;
}

/* In the transaction. */
static int write_window(struct window *w, struct recording_job *job, int64_t fresh_until_ms,
                        const struct buffer *samples, struct error *err)
{
    struct stream *s = w->stream;
    if (check_not_overtaken(s, streams_hold(s->db, s->id), err) < 0)
        return error_prefix(err, "cannot write the ledger");
    streams_save_state(s->db, s->id, STATE_ENGINE, &w->docket.state_after);
    streams_save_state(s->db, s->id, STATE_CHRONICLE, &w->chronicle_after);
    streams_save_state(s->db, s->id, STATE_SAMPLES, samples);
    save_pods(w);
    int rc = record_window(job, err);
    if (w->ids.failure.text[0])
        rc = error_set(err, "cannot write the ledger: %s", w->ids.failure.text);
    streams_save_state(s->db, s->id, STATE_OPEN_USAGE, &job->open_after);
    streams_save_waits(s->db, s->id, &w->roster);
    if (w->sees_queue)
        queue_history_add(s->db, &w->roster, w->docket.time, &w->setup->settings.zone);
    streams_advance(s->db, s->id, w->docket.time.to_ms, fresh_until_ms);
    return rc;
}

static int commit(struct window *w, int64_t fresh_until_ms, struct error *err)
{
    struct stream *s = w->stream;
    struct packer out = {0};
    head_save(s->head, w->docket.time.to_ms, &w->roster, &out);
    struct buffer samples = pack_finish(&out),
                  open = streams_load_state(s->db, s->id, STATE_OPEN_USAGE);
    struct recording_job job = {s->db,
                                s->id,
                                s->tenant[0] ? s->tenant : NULL,
                                &w->audit,
                                details_of_workload,
                                details_of_finding,
                                text_in(&open),
                                .has_leases = w->setup->leases.claims.count > 0};
    w->sees_queue = followed_are_in_sight(s->service, s, w->docket.time.to_ms);
    db_begin(s->db, DB_APART);
    int rc = write_window(w, &job, fresh_until_ms, &samples, err);
    if (rc < 0)
        db_undo(s->db);
    else if ((rc = db_commit(s->db, err)) < 0)
        error_write_prefix(err, "cannot write the ledger");
    s->cannot_commit = rc < 0;
    buffer_release(&samples);
    buffer_release(&open);
    buffer_release(&job.open_after);
    return rc;
}

/* Each window would repeat them, so each kind is logged once: a kind is the text less its digits.
 */
static void warn(struct stream *s, const string_list *warnings)
{
    struct buffer kind = {0};
    for (size_t i = 0; i < warnings->count && s->warned.count < MOST_WARNINGS; i++) {
        kind.length = 0;
        for (const char *c = warnings->items[i]; *c && kind.length < 60; c++)
            if (!is_digit(*c))
                buffer_add_char(&kind, *c);
        struct map_entry *entry = map_put(&s->warned, text_in(&kind));
        if (!entry->value)
            log_say("warning: %s%s%s", s->cluster, s->cluster[0] ? ": " : "", warnings->items[i]);
        entry->value = s;
    }
    buffer_release(&kind);
}

static void open_window(struct window *w, struct stream *s, struct setup *setup, struct span time)
{
    *w = (struct window){
        .stream = s, .setup = setup, .docket.time = time, .ids.service = s->service};
    w->audit.docket = &w->docket;
    w->audit.staff = setup->settings.staff ? &setup->staff : NULL;
}

static void close_window(struct window *w)
{
    db_undo(w->stream->db);
    audit_release(&w->audit);
    docket_release(&w->docket);
    roster_release(&w->roster);
    buffer_release(&w->chronicle_after);
}

int window_judge(struct stream *s, struct setup *setup, struct span time, int64_t fresh_until_ms,
                 struct error *err)
{
    struct window w;
    pthread_mutex_lock(&s->judging);
    open_window(&w, s, setup, time);
    w.docket.take_ids = ids_take;
    w.docket.ids_context = &w.ids;
    w.docket.keeps_levels = !s->service->options.is_drill || s->service->demo;
    int rc = judge(&w, err);
    if (rc == 0) {
        hide_others_leases(&w);
        rc = commit(&w, fresh_until_ms, err);
    }
    if (rc == 0) {
        s->judged_until_ms = time.to_ms;
        head_end_window(s->head, time.to_ms);
        s->inbox->ops->discard(s->inbox, s->db, time.to_ms);
        warn(s, &w.roster.warnings);
        warn(s, &w.audit.input.warnings);
    }
    close_window(&w);
    pthread_mutex_unlock(&s->judging);
    return rc;
}

static void take_glimpses(const struct audit *a, struct preview *out)
{
    for (size_t i = 0; i < a->workloads.count; i++) {
        const struct workload *w = &a->workloads.items[i];
        ARRAY_PUSH(out->glimpses,
                   (struct glimpse){.workload = w->standing.id,
                                    .until_ms = w->until_ms,
                                    .exempt_until_ms = w->terms.exempt_until_ms,
                                    .estimate_ms = w->terms.estimate_ms,
                                    .is_known = w->standing.live && w->verdict != VERDICT_UNKNOWN &&
                                                link_is_certain(w->link),
                                    .is_working = w->verdict <= VERDICT_STARVED,
                                    .idle_since_ms = w->verdict <= VERDICT_STARVED
                                                         ? 0
                                                         : w->standing.idle_since_ms});
    }
    for (size_t i = a->docket->closed_findings; i < a->findings.count; i++) {
        const struct finding *f = &a->findings.items[i];
        struct glimpse *g = &out->glimpses.items[f->workload];
        if (!f->ongoing || f->episode.verdict != VERDICT_ZOMBIE)
            continue;
        if (f->key.part == PART_WHOLE &&
            (!g->zombie_since_ms || f->episode.since_ms < g->zombie_since_ms))
            g->zombie_since_ms = f->episode.since_ms;
        if (f->spare_units && (!g->spare_units || f->episode.since_ms < g->spare_since_ms)) {
            free(g->spare_units);
            g->spare_units = alloc_string(f->spare_units, strlen(f->spare_units));
            g->spare_since_ms = f->episode.since_ms;
        }
    }
}

void window_preview(struct stream *s, struct setup *setup, int64_t now_ms, struct preview *out)
{
    struct window w;
    struct error err = {""};
    int64_t slot_ms = setup->settings.slot_ms;
    pthread_mutex_lock(&s->judging);
    struct span time = {s->judged_until_ms, instant_floor(now_ms, slot_ms) + slot_ms};
    *out = (struct preview){.stream = s->id, .taken_ms = instant_monotonic()};
    open_window(&w, s, setup, time);
    w.is_preview = true;
    w.docket.next_id = IDS_UNREAL;
    if (time.from_ms != TIME_NONE && span_ms(time) > 0 && stream_collect(s, &err) == 0 &&
        judge(&w, &err) == 0)
        take_glimpses(&w.audit, out);
    close_window(&w);
    pthread_mutex_unlock(&s->judging);
}

struct glimpse preview_find(const struct preview *p, int64_t workload)
{
    for (size_t i = 0; i < p->glimpses.count; i++)
        if (p->glimpses.items[i].workload == workload)
            return p->glimpses.items[i];
    return (struct glimpse){0};
}

void preview_release(struct preview *p)
{
    for (size_t i = 0; i < p->glimpses.count; i++)
        free(p->glimpses.items[i].spare_units);
    free(p->glimpses.items);
    *p = (struct preview){0};
}
