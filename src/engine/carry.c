#include "engine/carry.h"

static const int64_t layout[] = {
    CARRY_FORMAT,         sizeof(struct run),      sizeof(struct hold),
    sizeof(struct spare), sizeof(struct baseline), sizeof(struct examiner)};

_Static_assert(CARRY_FORMAT == 1 && sizeof(struct run) == 3800 && sizeof(struct hold) == 464 &&
                   sizeof(struct spare) == 1184 && sizeof(struct baseline) == 124 &&
                   sizeof(struct examiner) == 120,
               "ledgers hold these structs: see CARRY_FORMAT");

int carry_open(struct carry *c, struct audit *audit, struct error *err)
{
    const struct docket *docket = audit->docket;
    int64_t saved[COUNT_OF(layout)];
    c->audit = audit;
    c->in.packed = docket->state_before;
    c->has_past = docket->state_before.length > 0;
    audit->from_ms = docket->time.from_ms;
    audit->to_ms = docket->time.to_ms;
    if (!c->has_past)
        return 0;
    unpack_bytes(&c->in, saved, sizeof saved);
    audit->from_ms = unpack_number(&c->in);
    if (memcmp(saved, layout, sizeof layout) != 0 || !unpack_is_whole(docket->state_before)) {
        unpack_finish(&c->in);
        return error_set(err, "the saved state is damaged, or is another version's");
    }
    for (int64_t left = unpack_number(&c->in); unpack_more(&c->in, &left);)
        map_put(&c->exporters, unpack_text(&c->in))->value = c;
    return 0;
}

static const char *holder_id(const struct fleet *fleet, const struct sighting *s)
{
    return fleet->holders.list.items[s->holder].workload.id;
}

/* A window has only the last few samples from before it. `d` may be NULL. */
static void restore_sightings(struct carry *c, const struct fleet *fleet, struct fleet_device *d)
{
    int64_t seen_ms = unpack_number(&c->in);
    if (d)
        d->seen.from_ms = MIN(d->seen.from_ms, seen_ms);
    for (int64_t left = unpack_number(&c->in); unpack_more(&c->in, &left);) {
        const char *id = unpack_text(&c->in).at;
        int64_t from_ms = unpack_number(&c->in);
        for (size_t i = 0; d && i < d->sightings.count; i++) {
            struct sighting *s = &d->sightings.items[i];
            if (strcmp(holder_id(fleet, s), id) == 0)
                s->time.from_ms = MIN(s->time.from_ms, from_ms);
        }
    }
}

void carry_restore_devices(struct carry *c, struct fleet *fleet, struct examiner *examiners)
{
    struct map by_id = {0};
    for (size_t i = 0; c->has_past && i < fleet->count; i++)
        map_put(&by_id, text_of(c->audit->devices.items[i].id))->value = &fleet->devices[i];
    for (int64_t left = c->has_past ? unpack_number(&c->in) : 0; unpack_more(&c->in, &left);) {
        struct fleet_device *d = map_get(&by_id, unpack_text(&c->in));
        struct carried_device saved = {.place = d ? (uint32_t)(d - fleet->devices) : CARRY_GONE};
        struct examiner examiner;
        unpack_bytes(&c->in, &examiner, sizeof examiner);
        saved.heard_ms = unpack_number(&c->in);
        saved.carried = unpack_number(&c->in);
        bool labels_holders = unpack_number(&c->in);
        restore_sightings(c, fleet, d);
        if (d) {
            examiners[saved.place] = examiner;
            d->labels_holders |= labels_holders;
        }
        ARRAY_PUSH(c->devices, saved);
    }
    map_release(&by_id, NULL);
    if (c->has_past)
        carry_restore_footprints(c, fleet);
    c->audit->docket->latest = alloc_zeroed(fleet->count, sizeof(size_t));
}

static void save_device(const struct court *court, size_t i, const struct examiner *x,
                        struct packer *out)
{
    const struct fleet_device *d = &court->fleet->devices[i];
    const struct examiner lasting = {.freeze = x->freeze,
                                     .seen = x->seen,
                                     .frozen = x->frozen,
                                     .xid = x->xid,
                                     .max_memory_mib = x->max_memory_mib,
                                     .signals = x->signals};
    pack_text(out, text_of(court->audit->devices.items[i].id));
    pack_bytes(out, &lasting, sizeof lasting);
    pack_number(out, court->seats[i].heard_ms);
    pack_number(out, court->seats[i].carried);
    pack_number(out, d->labels_holders);
    pack_number(out, d->seen.from_ms);
    pack_number(out, (int64_t)d->sightings.count);
    for (size_t k = 0; k < d->sightings.count; k++) {
        pack_text(out, text_of(holder_id(court->fleet, &d->sightings.items[k])));
        pack_number(out, d->sightings.items[k].time.from_ms);
    }
}

void carry_restore_court(struct carry *c, struct court *court)
{
    for (size_t i = 0; i < c->devices.count; i++) {
        const struct carried_device *saved = &c->devices.items[i];
        if (saved->place == CARRY_GONE)
            continue;
        court->seats[saved->place].heard_ms = saved->heard_ms;
        court->seats[saved->place].carried = saved->carried;
    }
    if (!c->has_past)
        return;
    norms_restore(&court->tenancies.norms, &c->in);
    carry_restore_runs(c, court);
    roll_restore(&c->roll, &c->in);
}

void carry_save(struct carry *c, const struct court *court, const struct examiner *examiners,
                struct packer *out)
{
    pack_bytes(out, layout, sizeof layout);
    pack_number(out, c->audit->from_ms);
    pack_number(out, (int64_t)court->fleet->holders.exporter_pods.count);
    EACH_ENTRY (pod, &court->fleet->holders.exporter_pods)
        pack_text(out, text_of(pod->key));
    pack_number(out, (int64_t)court->fleet->count);
    for (size_t i = 0; i < court->fleet->count; i++) {
        struct device *d = &c->audit->devices.items[i];
        d->seen = court->fleet->devices[i].seen;
        save_device(court, i, &examiners[i], out);
    }
    pack_text(out, (struct text){c->footprints.data, c->footprints.length});
    norms_save(&court->tenancies.norms, out);
    roll_call(&c->roll, c->audit, 0);
    carry_save_runs(c, court, out);
    c->audit->docket->closed_findings = c->audit->findings.count;
    c->audit->docket->closing = true;
}

int carry_close(struct carry *c, struct packer *out, struct error *err)
{
    roll_call(&c->roll, c->audit, c->roll.called);
    roll_save(&c->roll, c->audit, out);
    c->audit->docket->state_after = pack_finish(out);
    bool is_whole = !c->has_past || unpack_finish(&c->in);
    roll_release(&c->roll);
    buffer_release(&c->footprints);
    map_release(&c->exporters, NULL);
    free(c->devices.items);
    return is_whole ? 0 : error_set(err, "the saved state is damaged");
}
