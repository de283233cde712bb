/* inquiry.h - fills dossiers from the ledger. */
#ifndef GPUREAP_RECLAIM_INQUIRY_H
#define GPUREAP_RECLAIM_INQUIRY_H

#include "reclaim/climb.h"

/* A workload's reasons to be stopped. They borrow the climb's text. */
struct grounds {
    struct dossier of[REASON_COUNT];
    bool holds[REASON_COUNT]; /* It does, or may, as far as can be seen. */
    struct dossier common;    /* What does not depend on the reason. */
    bool is_seen;
};

/* The workloads that may have a reason, and those that are on the ladder, each with its action. */
struct summons {
    int64_t workload, action, stream;
};

typedef ARRAY(struct summons) summons_list;

summons_list inquiry_summon(struct ladder *l);
/* Turns an exemption that the workload declares into an order, if it is new. */
void inquiry_take_exemption(struct ladder *l, const struct climb *c);
void inquiry_find_grounds(struct ladder *l, struct climb *c, struct grounds *g);
/* Reads the time and the orders again. */
void inquiry_for_orders(struct ladder *l, const struct climb *c, struct dossier *d);
/* Adds the finding for which it was warned, though that has ended. False if it is no more. */
bool inquiry_recall_finding(struct ladder *l, struct climb *c, struct dossier *d);
/* Whether an earlier climb for that reason ended in a way that rules out another for now. */
bool inquiry_is_barred(struct ladder *l, const struct climb *c, const struct dossier *d);
/* What the first gate needs beyond the grounds, and then what the second does. */
void inquiry_for_warning(struct ladder *l, struct climb *c, struct dossier *d);
void inquiry_for_acting(struct ladder *l, const struct climb *c, struct dossier *d);
void inquiry_for_cap(struct ladder *l, const struct climb *c, struct dossier *d);
/* The state of its latest request of that kind: "granted", "refused" or "". */
const char *inquiry_answer(struct ladder *l, struct climb *c, const char *kind);
/* Its actions in the last day. A workload with no team counts as its tenant's. */
int64_t inquiry_team_losses(struct ladder *l, const char *team);

#endif
