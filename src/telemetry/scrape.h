/* scrape.h - asks an exporter for its metrics, and turns those that we use into a remote write. */
#ifndef GPUREAP_TELEMETRY_SCRAPE_H
#define GPUREAP_TELEMETRY_SCRAPE_H

#include "model/checks.h"
#include "model/settings.h"

#define LIMIT_SCRAPE_BYTES (32 << 20)

/* The URLs of "http://node[1-64]:9400/metrics". */
int scrape_expand(const char *pattern, string_list *urls, struct error *err);

/* Reads the source's secrets each time, since they may be rotated. Samples with no time get the
 * present, and each series gets the label "instance", as from Prometheus. It fails if none is of
 * use. */
int scrape_fetch(const struct scrape_source *source, const char *url,
                 const struct settings *settings, struct buffer *body, struct error *err);
/* Its second half, for the page that came from the URL. */
int scrape_convert(struct buffer *page, const char *url, const struct settings *settings,
                   int64_t now_ms, struct buffer *body, struct error *err);

/* Tries the first target of each pattern. */
void scrape_check(const struct settings *settings, check_list *checks);

#endif
