#include "ledger/inbox_transfer.h"

#include <unistd.h>

#include "ledger/crew.h"
#include "ledger/inbox.h"

typedef ARRAY(int64_t) id_list;

struct upload {
    struct db *db;
    int64_t stream;
};

static id_list read_ids(struct db *db, const char *sql, const struct db_value *values, size_t count)
{
    id_list ids = {0};
    for (struct db_rows *rows = db_query(db, sql, values, count); db_next(rows);)
        ARRAY_PUSH(ids, db_integer_at(rows, 0));
    return ids;
}

static int64_t upload_body(void *upload, struct text body, bool is_news)
{
    const struct upload *u = upload;
    (void)is_news;
    db_run(u->db, "INSERT INTO gpureap_inbox (stream, term, latest_ms, body) VALUES ($1, 0, 0, $2)",
           DB_VALUES(db_integer(u->stream), db_bytes(body)));
    return TIME_NONE;
}

static int upload_stream(const char *folder, struct db *db, int64_t stream, struct error *err)
{
    struct inbox *files = inbox_open_files(folder, stream, err);
    if (!files)
        return -1;
    db_begin(db, DB_APART);
    int rc = files->ops->collect(files, NULL, upload_body, &(struct upload){db, stream}, err) < 0
                 ? -1
                 : db_commit(db, err);
    if (rc == 0)
        files->ops->discard(files, NULL, TIME_NEVER);
    db_undo(db);
    files->ops->close(files);
    return rc;
}

int inbox_upload(const char *folder, struct db *db, struct error *err)
{
    struct buffer path = {0};
    buffer_format(&path, "%s/inbox", folder);
    id_list streams = access(path.data, F_OK) == 0 ? read_ids(db, "SELECT id FROM streams", NULL, 0)
                                                   : (id_list){0};
    int rc = db_check(db, err) < 0 ? -1 : crew_lay_out(db, err);
    for (size_t i = 0; rc == 0 && i < streams.count; i++)
        rc = upload_stream(folder, db, streams.items[i], err);
    if (rc == 0)
        rmdir(path.data);
    free(streams.items);
    buffer_release(&path);
    return rc;
}

static int download_stream(struct db *db, const char *folder, int64_t stream, struct error *err)
{
    struct inbox *files = inbox_open_files(folder, stream, err);
    if (!files)
        return -1;
    int rc = 0;
    id_list ids = read_ids(db, "SELECT id FROM gpureap_inbox WHERE stream = $1 ORDER BY id",
                           DB_VALUES(db_integer(stream)));
    for (size_t i = 0; rc == 0 && i < ids.count; i++)
        for (struct db_rows *row = db_query(db, "SELECT body FROM gpureap_inbox WHERE id = $1",
                                            DB_VALUES(db_integer(ids.items[i])));
             db_next(row);)
            rc = files->ops->append(files, db_bytes_at(row, 0), TIME_NONE, err);
    files->ops->close(files);
    free(ids.items);
    return rc;
}

int inbox_download(struct db *db, const char *folder, struct error *err)
{
    id_list streams = crew_is_laid_out(db)
                          ? read_ids(db, "SELECT DISTINCT stream FROM gpureap_inbox", NULL, 0)
                          : (id_list){0};
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < streams.count; i++)
        rc = download_stream(db, folder, streams.items[i], err);
    free(streams.items);
    return rc < 0 ? -1 : db_check(db, err);
}
