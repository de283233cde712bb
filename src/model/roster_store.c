#include "model/roster_store.h"

static void save_pod(struct claim c, struct packer *out)
{
    const int64_t numbers[] = {c.interactive, c.time.from_ms, c.time.to_ms, c.may_last_ms,
                               c.hides_end,   c.created_ms,   c.count};
    for (size_t i = 0; claim_text(&c, i); i++)
        pack_text(out, text_of(*claim_text(&c, i)));
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        pack_number(out, numbers[i]);
    pack_number(out, (int64_t)c.placements.count);
    for (size_t i = 0; i < c.placements.count; i++) {
        const struct placement *p = &c.placements.items[i];
        pack_text(out, text_of(p->host));
        pack_text(out, text_of(p->uuid));
        pack_text(out, text_of(p->profile));
        pack_number(out, p->count);
        pack_number(out, (int64_t)p->indices);
        pack_number(out, p->sharers);
    }
    pack_number(out, (int64_t)c.tags.count);
    for (size_t i = 0; i < c.tags.count; i++) {
        pack_text(out, text_of(c.tags.items[i].key));
        pack_text(out, text_of(c.tags.items[i].value));
    }
    pack_number(out, (int64_t)c.services.count);
    for (size_t i = 0; i < c.services.count; i++)
        pack_text(out, text_of(c.services.items[i]));
}

void roster_save_pods(const struct roster *r, struct span time, struct packer *out)
{
    pack_number(out, time.to_ms);
    for (size_t i = 0; i < r->claims.count; i++) {
        const struct claim *c = r->claims.items[i];
        if (c->kind != CLAIM_POD || !c->is_live ||
            MAX(c->time.to_ms, c->may_last_ms) <= time.from_ms)
            continue;
        pack_number(out, 1);
        save_pod(*c, out);
    }
    pack_number(out, 0);
}

static const char *read_text(struct roster *r, struct unpacker *in)
{
    return roster_keep(r, unpack_text(in));
}

static struct placement read_placement(struct roster *r, struct unpacker *in)
{
    struct placement p = {.host = read_text(r, in)};
    p.uuid = read_text(r, in);
    p.profile = read_text(r, in);
    p.count = (int)unpack_number(in);
    p.indices = (uint64_t)unpack_number(in);
    p.sharers = (int)unpack_number(in);
    return p;
}

static struct claim read_pod(struct roster *r, struct unpacker *in)
{
    struct claim c = {.kind = CLAIM_POD, .is_live = true};
    for (size_t i = 0; claim_text(&c, i); i++)
        *claim_text(&c, i) = read_text(r, in);
    c.interactive = unpack_number(in);
    c.time.from_ms = unpack_number(in);
    c.time.to_ms = unpack_number(in);
    c.may_last_ms = unpack_number(in);
    c.hides_end = unpack_number(in);
    c.created_ms = unpack_number(in);
    c.count = (int)unpack_number(in);
    for (int64_t left = unpack_number(in); unpack_more(in, &left);) {
        struct placement p = read_placement(r, in);
        ARRAY_PUSH(c.placements, p);
    }
    for (int64_t left = unpack_number(in); unpack_more(in, &left);) {
        struct tag t = {.key = read_text(r, in)};
        t.value = read_text(r, in);
        ARRAY_PUSH(c.tags, t);
    }
    for (int64_t left = unpack_number(in); unpack_more(in, &left);) {
        const char *service = read_text(r, in);
        ARRAY_PUSH(c.services, service);
    }
    return c;
}

void roster_recall_pods(struct roster *r, int64_t missed_ms, struct unpacker *in)
{
    int64_t saved_ms = unpack_number(in);
    while (unpack_number(in)) {
        struct claim c = read_pod(r, in);
        if (c.time.to_ms == TIME_NEVER) {
            c.time.to_ms = MAX(saved_ms, c.time.from_ms + 1);
            c.may_last_ms = missed_ms;
        }
        if (in->failed || roster_find_claim(r, &c))
            claim_release(&c);
        else
            roster_add_claim(r, c);
    }
}
