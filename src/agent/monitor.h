/* monitor.h - watches this machine's GPUs and who holds them, until it is stopped. Thread-safe. */
#ifndef GPUREAP_AGENT_MONITOR_H
#define GPUREAP_AGENT_MONITOR_H

#include "agent/census.h"

#define MONITOR_USUAL_INTERVAL_MS (10 * SECOND_MS)

struct monitor;

struct monitor_options {
    int64_t interval_ms; /* Between reports. The holders are counted at least as often. */
    bool is_quiet;       /* It logs nothing. */
};

/* Returns once each GPU has been read, or is hung. Fails if there is none, and no driver either. */
struct monitor *monitor_start(struct monitor_options options, struct error *err);
void monitor_stop(struct monitor *m); /* Accepts NULL. */

/* From now on, all that descends from this program is one workload, named after that child. */
void monitor_follow_command(struct monitor *m, pid_t child);
/* Until the next report is due: half-way between two samples, so that each is in one report. */
int64_t monitor_rest_ms(const struct monitor *m);
int64_t monitor_interval_ms(const struct monitor *m);
const char *monitor_host(const struct monitor *m);

/* The machine over the last while. */
struct snapshot {
    const char *host; /* The monitor's. */
    int64_t time_ms;
    device_state_list devices;
    struct census_roll roll; /* With only the seats that were held in that while. */
    bool knows_holders;
    string_list troubles; /* With a driver or a device, each in a line. */
};

struct snapshot monitor_snapshot(struct monitor *m, int64_t window_ms);
void snapshot_release(struct snapshot *s);

/* Counts afresh, and shows the result to `visit`, which must not call the monitor. False if
 * counting has hung. */
typedef void census_visitor(void *context, const struct census *c,
                            const device_state_list *devices);
bool monitor_visit(struct monitor *m, census_visitor *visit, void *context);

/* For a flag: from a second to a minute. */
int monitor_parse_interval(const char *text, void *into_ms, struct error *err);

#endif
