/* site.h - the map of hosts to racks, and their meters. */
#ifndef GPUREAP_POWER_SITE_H
#define GPUREAP_POWER_SITE_H

#include "base/map.h"
#include "model/power_settings.h"
#include "power/curve.h"

struct rack {
    char *name;
    size_t place;                                    /* Among the site's. */
    double budget_watts, cooling_watts, other_watts; /* 0 if not given. */
    string_list pdus;
    struct curve meter;
    int feeds; /* That its meter is the sum of. */
};

struct host {
    char *name, *cluster, *model;
    size_t place;
    struct rack *rack;     /* NULL only if there is no map. */
    int64_t gpus;          /* -1 if not given. */
    double idle_watts;     /* 0 if not given. */
    struct host *namesake; /* The next with the same short name. */
    struct curve meter;
};

/* All zeros is empty. */
struct site {
    ARRAY(struct rack *) racks;
    ARRAY(struct host *) hosts;
    struct map racks_by_name, racks_by_pdu, hosts_by_name, hosts_by_bmc;
    size_t names_listed;
};

/* Release it even after a failure. The error names the file and the line. */
int site_read(struct site *s, const struct power_settings *settings, struct error *err);
void site_release(struct site *s);
/* Reads the map, only to find its mistakes. `settings` may be NULL. */
int site_check(const struct power_settings *settings, struct error *err);

struct host *site_add_host(struct site *s, struct text name);

/* Names are matched whatever their case, and these give NULL for one that is not on the map. */
struct rack *site_find_rack(const struct site *s, struct text name);
/* The rack that lists the PDU, whose name as it is listed goes to *listed. */
struct rack *site_find_pdu(const struct site *s, struct text name, const char **listed);
/* `cluster` may be NULL. */
struct host *site_find_host(const struct site *s, const char *name, const char *cluster);
/* By a host's name, its BMC's address on the map, or a name such as "node1-bmc". */
struct host *site_find_bmc(const struct site *s, struct text name, const char *cluster);
/* "node1" of "node1-bmc.example.org". Borrowed from `name`. */
struct text site_host_of_bmc(const char *name);

#endif
