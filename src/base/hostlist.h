/* hostlist.h - host names: lists in Slurm's notation, and short and full forms. */
#ifndef GPUREAP_BASE_HOSTLIST_H
#define GPUREAP_BASE_HOSTLIST_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"

#define LIMIT_HOSTS 100000
#define LIMIT_HOST_BYTES 255

/* Appends the hosts of "node[01-03,7],rack[1-2]n[1-4]", in order. */
int hostlist_expand(struct text list, string_list *hosts, struct error *err);
/* How many that would append, without making them; -1 if the list is damaged or has too many. */
int hostlist_count(struct text list);

/* For all the lists of one input, each of which may be a few bytes. */
#define LIMIT_LISTED_NAMES 500000

/* "node1" for "node1.example.org". An IP address stays whole. Compare it ignoring case. */
struct text host_short_name(const char *host);
/* Whether they may name one host: "node1" is "Node1.a.org", but that is not "node1.b.org". */
bool host_matches(const char *a, const char *b);

#endif
