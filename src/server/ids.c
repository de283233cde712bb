#include "server/ids.h"

enum { LEAST_BLOCK = 8 };

/* A reservation is a commit, so each is twice the last. What a window leaves of one is not kept for
 * the next, so that ids rise with time across instances. */
static void reserve(struct ids *ids, struct pool *pool)
{
    struct db *db = pool_take(pool, &ids->failure);
    ids->block = MAX(2 * ids->block, LEAST_BLOCK);
    ids->next = db ? crew_reserve_ids(db, ids->block, &ids->failure) : -1;
    ids->end = ids->next < 0 ? INT64_MAX : ids->next + ids->block;
    ids->next = ids->next < 0 ? IDS_UNREAL : ids->next;
    if (db)
        pool_give(pool, db);
}

int64_t ids_take(void *context, int count)
{
    struct ids *ids = context;
    const struct member *m = ids->service->options.member;
    if (!m)
        return atomic_fetch_add(&ids->service->next_id, count);
    if (ids->next + count > ids->end)
        reserve(ids, m->pool);
    ids->next += count;
    return ids->next - count;
}
