#include "model/notices.h"

const char *const regular_report_names[REGULAR_REPORT_COUNT] = {"weekly", "monthly", "quarterly"};

struct notice_settings notice_settings_default(void)
{
    return (struct notice_settings){
        .mode = MODE_OBSERVE,
        .mail.starttls = 1,
        .reports = {.sent = (1U << REGULAR_REPORT_COUNT) - 1,
                    .at_ms = 8 * HOUR_MS,
                    .saving_ms = 30 * DAY_MS},
        .verdicts = 1U << VERDICT_SUSPECT | 1U << VERDICT_ZOMBIE,
        .terminals = -1,
        .gather_ms = MINUTE_MS,
        .digest_ms = HOUR_MS,
        .clear_after_ms = 30 * MINUTE_MS,
        .repeat_after_ms = DAY_MS,
        .retry_after_ms = MINUTE_MS,
        .attempts = 20,
    };
}

static void release_channel(struct channel_settings *c)
{
    char *owned[] = {c->tenant,  c->addresses,   c->url_file,
                     c->url_env, c->secret_file, c->secret_env};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
    access_release(&c->access);
}

void notice_settings_release(struct notice_settings *s)
{
    char *owned[] = {s->mail.from, s->addresses.template, s->addresses.file, s->addresses.domains,
                     s->addresses.fallback};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
    for (size_t i = 0; i < s->tenants.count; i++)
        free(s->tenants.items[i].name);
    for (size_t i = 0; i < s->channels.count; i++)
        release_channel(&s->channels.items[i]);
    for (int i = 0; i < TEMPLATE_COUNT; i++)
        free(s->templates[i]);
    for (size_t i = 0; i < s->reports.readers.count; i++) {
        free(s->reports.readers.items[i].name);
        free(s->reports.readers.items[i].team);
        free(s->reports.readers.items[i].tenant);
    }
    free(s->reports.readers.items);
    free(s->tenants.items);
    free(s->channels.items);
    access_release(&s->mail.access);
}
