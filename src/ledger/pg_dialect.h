/* pg_dialect.h - the ledger's SQL and values, as PostgreSQL takes them. */
#ifndef GPUREAP_LEDGER_PG_DIALECT_H
#define GPUREAP_LEDGER_PG_DIALECT_H

#include "ledger/db.h"

/* A script of schema*.sql. The caller frees it. */
char *pg_dialect_schema(const char *sql);
/* A statement, for parameters of these types. */
void pg_dialect_statement(struct buffer *out, const char *sql, const struct db_value *values,
                          size_t count);
/* A number that is none is NULL, as in SQLite. */
enum db_type pg_dialect_type(const struct db_value *value);

/* Names may hold any bytes, and PostgreSQL takes only UTF-8. So each stray byte is kept as a
 * character for private use, from U+10FE80 on, and so is each byte of such a character. */
void pg_dialect_add_text(struct buffer *out, const char *text);
/* Undoes that, in place. */
void pg_dialect_restore_text(char *text);

/* A line for COPY. */
void pg_dialect_add_row(struct buffer *out, const struct db_value *row, size_t count);

#endif
