#include "ledger/ledger.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ledger/address.h"

/* Later formats add only what the service uses. So commands need not change a ledger, which an
 * older service may still be running on. */
enum { OLDEST_FOR_COMMANDS = 1 };

extern const char schema_sql[], schema_api_sql[], schema_tokens_sql[], schema_notices_sql[],
    schema_reclaim_sql[], schema_owners_sql[];
extern const char schema_power_sql[], schema_demand_sql[], schema_statements_sql[],
    schema_reviews_sql[], schema_dashboard_sql[], schema_sites_sql[];

/* The scripts that lead from each format to the next. A released one never changes. */
static const char *const migrations[LEDGER_FORMAT][16] = {
    {schema_sql, schema_api_sql, schema_tokens_sql, schema_notices_sql, schema_reclaim_sql,
     schema_owners_sql, schema_power_sql, schema_demand_sql, schema_statements_sql,
     schema_reviews_sql, schema_dashboard_sql},
    {schema_sites_sql},
};

static char *path_in(const char *folder, const char *name)
{
    struct buffer path = {0};
    /* SQLite gives names that start with "file:" a meaning. */
    buffer_format(&path, "%s%s/%s", strncmp(folder, "file:", 5) == 0 ? "./" : "", folder, name);
    return buffer_take(&path);
}

static int make_folder(const char *folder, struct error *err)
{
    if (mkdir(folder, 0700) < 0 && errno != EEXIST)
        return error_set(err, "cannot make the folder %s: %s", folder, strerror(errno));
    return 0;
}

/* 0 for an empty database. */
static int read_format(struct db *db, int64_t *format, struct error *err)
{
    string_list tables = db_tables(db);
    bool is_empty = !tables.count, is_ours = false;
    for (size_t i = 0; i < tables.count; i++)
        is_ours |= strcmp(tables.items[i], "gpureap") == 0;
    string_list_release(&tables);
    *format = is_ours ? db_number(db, "SELECT format FROM gpureap", NULL, 0) : 0;
    if (db_check(db, err) < 0)
        return -1;
    if (!is_empty && *format < 1)
        return error_set(err, "this database is not a gpureap ledger, and was left alone");
    if (*format > LEDGER_FORMAT)
        return error_set(err,
                         "a newer gpureap wrote this ledger, in format %lld, and this one reads up "
                         "to %d; upgrade, or restore an older backup",
                         (long long)*format, LEDGER_FORMAT);
    return 0;
}

int ledger_lay_out(struct db *db, struct error *err)
{
    int64_t found;
    if (read_format(db, &found, err) < 0)
        return -1;
    for (int64_t format = found; format < LEDGER_FORMAT; format++)
        for (const char *const *script = migrations[format]; *script; script++)
            db_define(db, *script);
    db_run(db, "UPDATE gpureap SET format = $1", DB_VALUES(db_integer(LEDGER_FORMAT)));
    return db_check(db, err) < 0 ? -1 : (int)found;
}

static int migrate(struct db *db, struct error *err)
{
    db_begin(db, DB_CREATE);
    return ledger_lay_out(db, err) < 0 ? -1 : db_commit(db, err);
}

int ledger_upgrade(struct db *db, struct error *err)
{
    int64_t format;
    return read_format(db, &format, err) < 0 ? -1 : format < LEDGER_FORMAT ? migrate(db, err) : 0;
}

static int check_format(struct db *db, enum db_mode mode, struct error *err)
{
    int64_t format;
    if (read_format(db, &format, err) < 0)
        return -1;
    if (format >= OLDEST_FOR_COMMANDS)
        return 0;
    return mode == DB_CREATE
               ? migrate(db, err)
               : error_set(err, "start \"gpureap serve\" once, to bring it up to date");
}

/* SQLite would make it readable to all, and gives its other files the same mode. */
static int find_file(const char *path, enum db_mode mode, struct error *err)
{
    if (access(path, R_OK) == 0)
        return 0;
    if (mode != DB_CREATE || errno != ENOENT)
        return error_set(err, "%s", errno == ENOENT ? "there is no ledger here" : strerror(errno));
    if (mknod(path, S_IFREG | 0600, 0) < 0 && errno != EEXIST)
        return error_set(err, "%s", strerror(errno));
    return 0;
}

static struct db *check_opened(struct db *db, const char *path, enum db_mode mode,
                               struct error *err)
{
    if (db && check_format(db, mode, err) == 0)
        return db;
    db_close(db);
    error_write_prefix(err, "%s", path);
    return NULL;
}

struct db *ledger_open_file(const char *folder, enum db_mode mode, struct error *err)
{
    if (mode == DB_CREATE && make_folder(folder, err) < 0)
        return NULL;
    char *path = path_in(folder, LEDGER_FILE);
    struct db *db = find_file(path, mode, err) < 0 ? NULL : db_open_sqlite(path, mode, err);
    db = check_opened(db, path, mode, err);
    free(path);
    return db;
}

static struct db *open_named(const char *path, enum db_mode mode, struct error *err)
{
    struct buffer address = {0};
    struct db *db =
        address_read(path, &address, err) < 0
            ? NULL
            : check_opened(db_open_postgres(buffer_string(&address), mode, err), path, mode, err);
    buffer_release(&address);
    return db;
}

struct db *ledger_open(const char *folder, enum db_mode mode, struct error *err)
{
    char *naming = path_in(folder, LEDGER_ADDRESS_FILE), *file = path_in(folder, LEDGER_FILE);
    struct stat status;
    struct db *db = lstat(naming, &status) < 0 ? ledger_open_file(folder, mode, err) : NULL;
    /* A move may have ended while it waited for the file. */
    bool is_named = lstat(naming, &status) == 0;
    if (is_named) {
        db_close(db);
        db = NULL;
    }
    if (is_named && access(file, F_OK) < 0)
        db = open_named(naming, mode, err);
    else if (is_named)
        error_write(err,
                    "%s has a ledger of its own, and also names a database; run \"gpureap move\", "
                    "or remove the file \"" LEDGER_ADDRESS_FILE "\"",
                    folder);
    free(naming);
    free(file);
    return db;
}

struct db *ledger_open_temporary(struct error *err)
{
    struct db *db = db_open_sqlite("", DB_CREATE, err);
    if (db && migrate(db, err) == 0)
        return db;
    db_close(db);
    error_write_prefix(err, "cannot make a temporary ledger");
    return NULL;
}

struct zone ledger_zone(struct db *db)
{
    struct zone zone = {0};
    for (struct db_rows *rows = db_query(db, "SELECT timezone FROM gpureap", NULL, 0);
         db_next(rows);)
        snprintf(zone.name, sizeof zone.name, "%s", db_text_at(rows, 0));
    return zone;
}

int ledger_check_zone(const struct zone *kept, const struct zone *asked, struct error *err)
{
    if (strcmp(zone_name(kept), zone_name(asked)) == 0)
        return 0;
    return error_set(err,
                     "this ledger's days are kept in the time zone %s, which cannot change to %s; "
                     "set \"timezone: %s\", or start a new ledger",
                     zone_name(kept), zone_name(asked), zone_name(kept));
}

int ledger_lock(const char *folder, struct error *err)
{
    if (make_folder(folder, err) < 0)
        return -1;
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return error_set(err, "%s: %s", folder, strerror(errno));
    if (flock(fd, LOCK_EX | LOCK_NB) == 0)
        return fd;
    error_write(err, "%s: %s", folder,
                errno == EWOULDBLOCK ? "another \"gpureap serve\" is writing to this ledger"
                                     : strerror(errno));
    close(fd);
    return -1;
}

void ledger_add_event(struct db *db, const struct event *e)
{
    db_run(db,
           "INSERT INTO events (at_ms, actor, action, tenant, owner, workload, finding, text) "
           "VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
           DB_VALUES(db_integer(e->at_ms), db_text(e->actor), db_text(e->action),
                     db_text(e->tenant), db_text(e->owner), db_known(e->workload, e->workload),
                     db_known(e->finding, e->finding), db_text(e->text)));
}

bool ledger_is_simulated(struct db *db)
{
    return db_number(db, "SELECT simulated FROM gpureap", NULL, 0) != 0;
}
