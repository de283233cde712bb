/* channel.h - a server that takes notices. Each kind is a table of functions, in its own file. */
#ifndef GPUREAP_NOTIFY_CHANNEL_H
#define GPUREAP_NOTIFY_CHANNEL_H

#include <curl/curl.h>

#include "base/json_writer.h"
#include "notify/digest.h"

/* It does not change once it is open, and owns all that it holds. */
struct channel {
    const struct channel_ops *ops;
    char *key;                 /* For the ledger. Another URL or tenant makes another key. */
    char *title;               /* For people: "acme's webhook (line 12)". */
    char *tenant;              /* NULL if it is the operator's. */
    struct http_server server; /* Its URL may be a secret. */
    char *secret;              /* A webhook's. */
    char *from;                /* These two are the mail server's. */
    bool needs_tls;
    int64_t resend_ms;
};

/* A message on its way. */
struct parcel {
    struct notice_key key;
    char *recipient;
    struct buffer body;

    /* Set by `prepare`, to last as long as the transfer. */
    struct curl_slist *list;
    size_t sent_bytes;
};

struct letter;

enum sending { SENT, NOT_SENT_YET, REFUSED };

struct channel_ops {
    const char *kind, *noun;
    size_t most_full, most_listed; /* Items in a message. */
    bool is_paged; /* What does not fit goes in the next, and is not just counted. */
    bool mirrors;  /* It keeps alerts, and does its own grouping. */
    size_t most_at_once;
    /* Once, when the notice is queued. */
    void (*compose)(const struct channel *c, const struct digest *d, struct buffer *body);
    /* The same for a report. NULL if it takes none. */
    void (*compose_letter)(const struct channel *c, const struct letter *l, struct buffer *body);
    /* Before each attempt. */
    void (*prepare)(const struct channel *c, struct parcel *p, CURL *curl, int64_t now_ms);
    /* Says what a status means, and returns whether another attempt is of no use. */
    bool (*explain)(CURLcode code, long status, struct error *err);
    /* In place of those two, for a kind that has no server. */
    enum sending (*deliver)(const struct parcel *p, struct error *err);
    int64_t patience_ms; /* If not 0: it is tried for so long, at an even pace. */
};

extern const struct channel_ops email_channel, slack_channel, webhook_channel, alertmanager_channel,
    terminal_channel;

/* Before a user's name, this makes the recipient for their terminals. */
#define TERMINAL_PREFIX "the terminals of "

/* These read the secrets. *c starts as zeros, and is to be released even after a failure. */
int channel_open(struct channel *c, const struct channel_settings *s, struct error *err);
int channel_open_mail(struct channel *c, const struct mail_settings *s, struct error *err);
void channel_open_terminals(struct channel *c);
void channel_release(struct channel *c);

/* Makes one attempt, which ends early if the thread's worker is dismissed. No error quotes the
 * server or the URL, and so none holds a secret. */
enum sending channel_send(const struct channel *c, struct parcel *p, struct error *err);
void parcel_release(struct parcel *p);

/* For the kinds that post JSON. channel_json_end appends what was written to `body`. */
struct channel_json {
    struct json_writer writer;
    char *bytes;
    size_t length;
};

struct json_writer *channel_json_begin(struct channel_json *j);
void channel_json_end(struct channel_json *j, struct buffer *body);
void channel_prepare_post(const struct channel *c, struct parcel *p, CURL *curl, int64_t now_ms);
bool channel_explain_http(CURLcode code, long status, struct error *err);

#endif
