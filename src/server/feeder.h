/* feeder.h - the sources that the service asks for samples, each on threads of its own. */
#ifndef GPUREAP_SERVER_FEEDER_H
#define GPUREAP_SERVER_FEEDER_H

#include "model/input.h"
#include "server/service_state.h"

struct feeder {
    struct service *service;
    struct setup *setup;
    struct stream *stream; /* Entered. */
    const void *origin;    /* What the setup says of it. */
    struct source_news source;
    ARRAY(struct worker *) workers;
    void (*release)(struct feeder *f); /* Optional. Frees what its kind adds to this. */
};

/* Reads their secrets and lists of hosts, and contacts nothing. */
int feeders_check(const struct settings *settings, struct error *err);
/* Starts those of the streams that this instance leads, and stops those of one that is parting. */
int feeders_update(struct service *s, struct error *err);
/* `next` is the configuration that follows; or NULL. */
void feeders_stop(struct service *s, const struct settings *next);

/* Whether some Prometheus server feeds the stream. */
bool feeders_have_history(const struct settings *settings, const struct stream *stream);
/* Reads that time from those servers. Fails if any of it is lost, and keeps the rest. */
int feeders_read_history(const struct settings *settings, const struct stream *stream,
                         struct span time, struct sink **sinks, struct input_report *report,
                         struct error *err);

/* For each kind. `size` is that of its own struct, which starts with a copy of `like`. */
void *feeder_add(const struct feeder *like, size_t size, struct source_news source);
int feeder_hire(struct feeder *f, worker_job *job, struct error *err); /* Its context is `f`. */

#define FEEDER_LOCAL_KIND "local"
typedef int feeder_starter(const struct feeder *like, struct error *err);
feeder_starter feeder_start_poller, feeder_start_scraper, feeder_start_local, feeder_start_demo;

#endif
