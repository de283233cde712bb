/* leading.h - what this instance takes up with a post, and puts down again. With a ledger of its
 * own, it holds them all. */
#ifndef GPUREAP_SERVER_LEADING_H
#define GPUREAP_SERVER_LEADING_H

#include "server/service_state.h"

/* These two do nothing if it has that post already, or if another does. */
int leading_take(struct stream *s, struct error *err);
int leading_take_chair(struct service *s, struct error *err);

/* For one that is parting: stops its thread and lets its samples go, if nobody uses it any more. */
bool leading_put_down(struct stream *s);

#endif
