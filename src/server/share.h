/* share.h - which instance should hold which post. Each works that out for itself, from the same
 * rows, so they agree. */
#ifndef GPUREAP_SERVER_SHARE_H
#define GPUREAP_SERVER_SHARE_H

#include "ledger/crew.h"

/* `clusters` is as in struct instance. The stream with no name goes by "default". */
bool share_may_lead(const char *clusters, const char *cluster);

/* Gives each vacant post, the largest first, to whoever may lead it and has the least. */
void share_fill_vacancies(struct crew *c);
/* A post that the instance should give up, since that would even the load out; or NULL. The chair
 * never is. */
const struct post *share_find_surplus(const struct crew *c, int64_t instance);

#endif
