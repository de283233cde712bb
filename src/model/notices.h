/* notices.h - what the configuration says of who is told, and how. The strings are owned. */
#ifndef GPUREAP_MODEL_NOTICES_H
#define GPUREAP_MODEL_NOTICES_H

#include "base/instant.h"
#include "model/verdict.h"
#include "net/access.h"

enum tenant_mode { MODE_NOT_GIVEN, MODE_OBSERVE, MODE_NOTIFY, MODE_ENFORCE };

struct tenant_policy {
    char *name;
    enum tenant_mode mode;
    int64_t idle_alert_ms;  /* 0 for none. */
    int64_t needs_approval; /* Of each action. */
};

enum channel_kind {
    CHANNEL_EMAIL,
    CHANNEL_SLACK,
    CHANNEL_WEBHOOK,
    CHANNEL_ALERTMANAGER,
    CHANNEL_KIND_COUNT
};

/* One item of a `notify` list. */
struct channel_settings {
    enum channel_kind kind;
    char *tenant;       /* NULL for the operator's. */
    const char *reader; /* If it takes reports and not notices: the name of whose it is. */
    char *addresses;    /* For e-mail, parted by commas. */
    struct access access;
    char *url_file, *url_env, *secret_file, *secret_env;
    int64_t resend_ms;
    size_t line;
};

struct mail_settings {
    struct access access;
    char *from;
    int64_t starttls;
};

struct address_settings {
    char *template, *file;
    char *domains, *fallback; /* Parted by commas. */
};

enum template_kind {
    TEMPLATE_SUBJECT,
    TEMPLATE_DIGEST,
    TEMPLATE_FINDING,
    TEMPLATE_IDLE,
    TEMPLATE_CLEARED,
    TEMPLATE_COUNT
};

/* Who gets the regular reports. With neither a team nor a tenant, it is the organisation. */
struct report_reader {
    char *name; /* For people, and no other has it. */
    char *team, *tenant;
};

enum regular_report { REPORT_WEEKLY, REPORT_MONTHLY, REPORT_QUARTERLY, REGULAR_REPORT_COUNT };

extern const char *const regular_report_names[REGULAR_REPORT_COUNT];

struct report_settings {
    ARRAY(struct report_reader) readers;
    unsigned sent;     /* A bit for each regular report. */
    int64_t at_ms;     /* By the site's clocks, on the day after its period. */
    int64_t saving_ms; /* How long a saving counts. */
};

struct notice_settings {
    bool is_given;         /* The file has a "notices" key. */
    enum tenant_mode mode; /* Of tenants that give none. */
    ARRAY(struct tenant_policy) tenants;
    ARRAY(struct channel_settings) channels;
    struct mail_settings mail;
    struct address_settings addresses;
    struct report_settings reports;
    char *templates[TEMPLATE_COUNT]; /* Paths. */
    unsigned verdicts;               /* A bit for each that gets a notice. */
    int64_t is_trial;
    int64_t terminals; /* Whether owners are told there too; -1 if that is not given. */
    int64_t gather_ms, digest_ms, clear_after_ms, repeat_after_ms, retry_after_ms, attempts;
};

struct notice_settings notice_settings_default(void);
void notice_settings_release(struct notice_settings *s);

#endif
