/* query.h - SQL put together from our own fragments. What a caller sends is only ever bound. */
#ifndef GPUREAP_SERVER_QUERY_H
#define GPUREAP_SERVER_QUERY_H

#include "server/request.h"

enum { MOST_QUERY_VALUES = 48 };

struct query {
    const struct request *request;
    struct buffer sql;
    struct db_value values[MOST_QUERY_VALUES];
    size_t count;
};

/* In a fragment, {stale} tests whether the column "stream" is out of date, and {own} whether the
 * caller may see a row, by its columns "tenant" and "owner". */
struct query query_start(const struct request *r, const char *sql);
void query_add(struct query *q, const char *sql);
/* Each "?" stands for the value. */
void query_bind(struct query *q, const char *sql, struct db_value value);
/* Releases the query. */
struct db_rows *query_run(struct query *q);

/* A whole statement with at most one value. */
struct db_rows *query_rows(const struct request *r, const char *sql, struct db_value value);
/* The first column of its first row; 0 if there is none. */
int64_t query_number(const struct request *r, const char *sql, struct db_value value);

#define QUERY_NO_VALUE ((struct db_value){0})
/* As {own}, where its index would be a worse way to the rows than their ids are. */
#define SQL_IS_OWN "CASE WHEN {own} THEN 1 ELSE 0 END = 1"
/* Of a workload or a finding, now. */
#define SQL_HELD_GPUS "coalesce(held_gpus, gpus)"
/* The verdict that a workload shows. */
#define SQL_WORKLOAD_VERDICT "CASE WHEN live = 1 AND {stale} THEN 'unknown' ELSE verdict END"
#define SQL_WORKLOAD_IDLE_SINCE "CASE WHEN live = 1 AND {stale} THEN NULL ELSE idle_since_ms END"

/* False for the operator, who sees everything. */
static inline bool request_is_confined(const struct request *r)
{
    return r->grant.role != ROLE_ADMIN && r->grant.role != ROLE_VIEWER;
}

#endif
