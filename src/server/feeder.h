/* feeder.h - the sources that the service asks for samples, each on threads of its own. */
#ifndef GPUREAP_SERVER_FEEDER_H
#define GPUREAP_SERVER_FEEDER_H

#include "model/input.h"
#include "server/service_state.h"

struct feeder {
    struct service *service;
    struct setup *setup;
    struct stream *stream;
    struct source_news source;
    ARRAY(struct worker *) workers;
    void (*release)(struct feeder *f); /* Optional. Frees what its kind adds to this. */
};

/* Reads their secrets and lists of hosts, and contacts nothing. */
int feeders_check(const struct settings *settings, struct error *err);
int feeders_start(struct service *s, struct setup *setup, struct error *err);
/* `next` is the configuration that follows; or NULL. */
void feeders_stop(struct service *s, const struct settings *next);

/* Whether some Prometheus server feeds the stream. */
bool feeders_have_history(const struct settings *settings, const struct stream *stream);
/* Reads that time from those servers. Fails if any of it is lost, and keeps the rest. */
int feeders_read_history(const struct settings *settings, const struct stream *stream,
                         struct span time, struct sink **sinks, struct input_report *report,
                         struct error *err);

/* For each kind. `size` is that of its own struct, which starts with a feeder. */
void *feeder_add(struct service *s, struct setup *setup, size_t size, struct source_news source,
                 struct error *err);
int feeder_hire(struct feeder *f, worker_job *job, struct error *err); /* Its context is `f`. */
int feeder_start_poller(struct service *s, struct setup *setup,
                        const struct prometheus_source *source, struct error *err);
int feeder_start_scraper(struct service *s, struct setup *setup, const struct scrape_source *source,
                         struct error *err);
#define FEEDER_LOCAL_KIND "local"
int feeder_start_local(struct service *s, struct setup *setup, struct error *err);
int feeder_start_demo(struct service *s, struct setup *setup, struct error *err);

#endif
