/* channel_alertmanager.c - alerts, by Alertmanager's API v2. An alert is known by its labels, and
 * ends by itself unless it is sent again. */
#include "base/escape.h"
#include "notify/channel.h"

/* An alert outlasts this many missed resends, so that a restart resolves nothing. */
enum { RESENDS_PER_LIFE = 12 };

/* These stand in a queued body for times that depend on when it is sent. JSON never holds them. */
#define ALERT_ENDS_LATER "\x01"
#define ALERT_ENDS_NOW "\x02"

static void add_label(struct buffer *out, const char *name, const char *value)
{
    if (!value)
        return;
    buffer_format(out, "%s\"%s\": ", out->length ? ", " : "{", name);
    escape_json(out, value);
}

static char *make_labels(const struct digest *d, const struct item *item)
{
    static const char *const names[] = {
        [LEVEL_STARVED] = "GpuStarved",    [LEVEL_SPARE_SUSPECT] = "GpuSpareSuspect",
        [LEVEL_SPARE_ZOMBIE] = "GpuSpare", [LEVEL_SUSPECT] = "GpuSuspect",
        [LEVEL_IDLE] = "GpuIdle",          [LEVEL_ZOMBIE] = "GpuZombie",
    };
    struct buffer out = {0};
    char id[24];
    snprintf(id, sizeof id, "%lld", (long long)item->workload);
    bool is_waste = item->level == LEVEL_ZOMBIE || item->level == LEVEL_SPARE_ZOMBIE;
    const struct bulletin *b = &item->bulletin;
    add_label(&out, "alertname",
              d->is_test ? "GpureapTest"
              : b->kind  ? bulletin_names[b->kind].alert
                         : names[item->level]);
    add_label(&out, "severity", is_waste ? "warning" : "info");
    add_label(&out, "workload_id", id);
    if (b->kind) {
        snprintf(id, sizeof id, "%lld", (long long)b->subject);
        add_label(&out, "subject_id", id);
    }
    add_label(&out, "workload", item->text[ITEM_NAME]);
    for (int field = ITEM_CLUSTER; field <= ITEM_TEAM; field++)
        add_label(&out, item_field_names[field], item->text[field]);
    buffer_add_char(&out, '}');
    return buffer_take(&out);
}

static void write_alert(struct json_writer *w, const struct digest *d, const struct item *item,
                        const char *labels, const char *end)
{
    char *text = digest_item_text(d, item);
    struct buffer summary = {0};
    escape_terminal(&summary, item->text[ITEM_HEADLINE]);
    json_open_object(w, NULL);
    json_literal(w, "labels", labels);
    json_open_object(w, "annotations");
    json_string(w, "summary", buffer_string(&summary));
    json_string(w, "description", text);
    json_close(w);
    /* Without a start, Alertmanager takes the end for it, and keeps the earlier that it knows. */
    json_time(w, "startsAt", item->since_ms == TIME_NONE ? d->now_ms - SECOND_MS : item->since_ms);
    json_literal(w, "endsAt", end);
    json_close(w);
    buffer_release(&summary);
    free(text);
}

/* Gives labels to the items that have none. */
static void compose(const struct channel *c, const struct digest *d, struct buffer *body)
{
    (void)c;
    struct channel_json json;
    struct json_writer *w = channel_json_begin(&json);
    json_open_array(w, NULL);
    for (struct item *item = d->items; item && item < d->items + d->count; item++) {
        bool fires = item->level || item->bulletin.kind;
        if (fires && !item->labels)
            item->labels = make_labels(d, item);
        if (item->old_labels && !text_equal(text_of(item->old_labels), text_of(item->labels)))
            write_alert(w, d, item, item->old_labels, ALERT_ENDS_NOW);
        if (fires)
            write_alert(w, d, item, item->labels, ALERT_ENDS_LATER);
    }
    json_close(w);
    channel_json_end(&json, body);
}

static void prepare(const struct channel *c, struct parcel *p, CURL *curl, int64_t now_ms)
{
    struct buffer body = {0};
    struct phrase now = instant_rfc3339(now_ms),
                  later = instant_rfc3339(now_ms + RESENDS_PER_LIFE * c->resend_ms);
    for (const char *at = buffer_string(&p->body); *at; at += *at != 0) {
        size_t length = strcspn(at, ALERT_ENDS_LATER ALERT_ENDS_NOW);
        buffer_add(&body, at, length);
        at += length;
        if (*at)
            escape_json(&body, *at == ALERT_ENDS_NOW[0] ? now.text : later.text);
    }
    buffer_release(&p->body);
    p->body = body;
    channel_prepare_post(c, p, curl, now_ms);
}

const struct channel_ops alertmanager_channel = {
    .kind = "alertmanager",
    .noun = "Alertmanager",
    .most_full = 200,
    .most_listed = 200,
    .is_paged = true,
    .mirrors = true,
    .most_at_once = 1,
    .compose = compose,
    .prepare = prepare,
    .explain = channel_explain_http,
};
