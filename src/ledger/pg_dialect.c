#include "ledger/pg_dialect.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <assert.h>
#include <math.h>
#include <pcre2.h>
#include <sodium.h>

#include "base/escape.h"

enum { STRAY_BYTES = 0x10FE00 };

/* In this order. schema_postgres.sql has the functions. */
static const char *const rewrites[][2] = {
    {"--.*", ""},
    {"CREATE TABLE (\\w+) \\(\\s*id INTEGER PRIMARY KEY\\b", "$0 DEFAULT gpureap_next_id('$1')"},
    {"\\bINTEGER\\b", "BIGINT"},
    {"\\bREAL\\b", "DOUBLE PRECISION"},
    {"\\bBLOB\\b", "BYTEA"},
    {"\\bTEXT\\b", "TEXT COLLATE \"C\""},
    {" WITHOUT ROWID", ""},
    /* It guards against INSERT OR REPLACE, which only SQLite has. */
    {"(?s)CREATE TRIGGER \\w+ BEFORE INSERT .*?END;", ""},
    {"(?:WHEN (.*?)\\s+)?BEGIN\\s+SELECT RAISE\\(ABORT, ('[^']*')\\);\\s+END;",
     "FOR EACH ROW ${1:+WHEN ($1) }EXECUTE FUNCTION gpureap_refuse($2);"},
    /* An entry of a B-tree holds 2,704 bytes, which a few long labels would pass. */
    {"(ON workloads) (\\((name|key)\\))", "$1 USING hash $2"},
    {",\\s+UNIQUE \\(tenant, cluster, team,[^)]*\\)\\s+\\);",
     "); CREATE INDEX accounts_by_owner ON accounts (tenant, owner);"},
};

static char *rewrite(char *sql, const char *pattern, const char *replacement)
{
    int problem;
    PCRE2_SIZE offset, room = 4 * strlen(sql) + 1;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, 0, &problem, &offset, NULL);
    char *out = alloc_zeroed(room, 1);
    int rc =
        pcre2_substitute(code, (PCRE2_SPTR)sql, PCRE2_ZERO_TERMINATED, 0,
                         PCRE2_SUBSTITUTE_GLOBAL | PCRE2_SUBSTITUTE_EXTENDED, NULL, NULL,
                         (PCRE2_SPTR)replacement, PCRE2_ZERO_TERMINATED, (PCRE2_UCHAR *)out, &room);
    assert(rc >= 0);
    pcre2_code_free(code);
    free(sql);
    return out;
}

char *pg_dialect_schema(const char *sql)
{
    char *own = alloc_string(sql, strlen(sql));
    for (size_t i = 0; i < COUNT_OF(rewrites); i++)
        own = rewrite(own, rewrites[i][0], rewrites[i][1]);
    return own;
}

enum db_type pg_dialect_type(const struct db_value *value)
{
    return value->type == DB_REAL && isnan(value->real) ? DB_NULL : value->type;
}

/* A NULL has no type to declare, so it is written out. Text is compared byte by byte. */
void pg_dialect_statement(struct buffer *out, const char *sql, const struct db_value *values,
                          size_t count)
{
    for (const char *mark; (mark = strchr(sql, '$'));) {
        char *after;
        size_t place = strtoul(mark + 1, &after, 10);
        enum db_type type = place - 1 < count ? pg_dialect_type(&values[place - 1]) : DB_NULL;
        buffer_add(out, sql, (size_t)(mark - sql));
        if (type == DB_NULL)
            buffer_add_string(out, "NULL");
        else
            buffer_format(out, type == DB_TEXT ? "($%zu COLLATE \"C\")" : "$%zu", place);
        sql = after;
    }
    buffer_add_string(out, sql);
}

static bool stands_for_byte(uint32_t code)
{
    return code >= STRAY_BYTES + 0x80 && code <= STRAY_BYTES + 0xFF;
}

void pg_dialect_add_text(struct buffer *out, const char *text)
{
    const char *kept = text;
    while (*text) {
        const char *from = text++;
        if ((unsigned char)*from < 0x80)
            continue;
        text = from;
        if (!stands_for_byte(utf8_next(&text)) && text - from > 1)
            continue;
        buffer_add(out, kept, (size_t)(from - kept));
        for (; from < text; from++)
            utf8_add(out, STRAY_BYTES + (unsigned char)*from);
        kept = text;
    }
    buffer_add_string(out, kept);
}

void pg_dialect_restore_text(char *text)
{
    char *to = strchr(text, '\xF4');
    if (!to)
        return;
    for (const char *at = to; *at;) {
        const char *from = at;
        uint32_t code = utf8_next(&at);
        if (stands_for_byte(code))
            *to++ = (char)(code - STRAY_BYTES);
        else
            while (from < at)
                *to++ = *from++;
    }
    *to = 0;
}

static void add_text_cell(struct buffer *out, const char *text)
{
    struct buffer valid = {0};
    pg_dialect_add_text(&valid, text);
    for (const char *at = buffer_string(&valid); *at;) {
        size_t plain = strcspn(at, "\\\t\r\n");
        buffer_add(out, at, plain);
        at += plain;
        if (*at)
            buffer_format(out, "\\%03o", *at++);
    }
    buffer_release(&valid);
}

static void add_bytes_cell(struct buffer *out, struct text bytes)
{
    buffer_add_string(out, "\\\\x");
    sodium_bin2hex(buffer_reserve(out, 2 * bytes.length), 2 * bytes.length + 1,
                   (const unsigned char *)bytes.at, bytes.length);
    out->length += 2 * bytes.length;
}

void pg_dialect_add_row(struct buffer *out, const struct db_value *row, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        enum db_type type = pg_dialect_type(&row[i]);
        if (type == DB_INTEGER)
            buffer_format(out, "%lld", (long long)row[i].integer);
        else if (type == DB_REAL)
            buffer_format(out, "%.17g", row[i].real);
        else if (type == DB_TEXT)
            add_text_cell(out, row[i].text.at);
        else if (type == DB_BYTES)
            add_bytes_cell(out, row[i].text);
        else
            buffer_add_string(out, "\\N");
        buffer_add_char(out, i + 1 < count ? '\t' : '\n');
    }
}
