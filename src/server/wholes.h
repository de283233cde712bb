/* wholes.h - a job that spans sites, as one workload. Its parts are rows of their own, and a caller
 * gets only those that it may see. */
#ifndef GPUREAP_SERVER_WHOLES_H
#define GPUREAP_SERVER_WHOLES_H

#include "server/api_parts.h"

/* The caller's parts of the job of the workload "?", which need not be one that spans sites. */
#define SQL_PARTS                                                                                  \
    "(SELECT ? UNION SELECT id FROM workloads WHERE whole_id = (SELECT whole_id FROM workloads "   \
    "WHERE "                                                                                       \
    "id = ?) AND {own})"

/* In a query on the table `workloads`, the verdict of a row's job. One site that works, or is in
 * doubt, keeps the whole from being a zombie. */
#define SQL_WHOLE_VERDICT                                                                          \
    "CASE WHEN whole_id IS NULL THEN " SQL_WORKLOAD_VERDICT " ELSE (SELECT " SQL_WORKLOAD_VERDICT  \
    " FROM workloads p WHERE p.whole_id = workloads.whole_id AND {own} ORDER BY live DESC, "       \
    "instr('working starved unknown quiet suspect zombie', " SQL_WORKLOAD_VERDICT ") LIMIT 1) END"

/* Adds the condition that a row of `workloads` stands for its job in the list that is asked for. */
void wholes_add_once(struct query *q);
/* Whether the caller sees more parts than that one. */
bool wholes_has_parts(const struct request *r, int64_t workload);
/* Adds FROM, with one row that has the columns of `workloads`, for all the parts together. */
void wholes_add_source(struct query *q, int64_t workload);
/* Adds the key "sites". */
void wholes_write_sites(struct request *r, int64_t workload, bool has_parts);

#endif
