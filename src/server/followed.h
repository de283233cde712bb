/* followed.h - the schedulers that the service follows, and the streams that each tells of. */
#ifndef GPUREAP_SERVER_FOLLOWED_H
#define GPUREAP_SERVER_FOLLOWED_H

#include "base/log.h"
#include "server/service_state.h"

/* Follows those that the setup names, and that this instance needs. One that is named as before
 * goes on, with all it knows. */
int followed_update(struct service *s, struct error *err);
void followed_stop(struct service *s);

/* Whether each of the stream's has answered at least once. */
bool followed_have_answered(struct service *s, const struct stream *stream);
/* False if one of the stream's is down, and has been since before that time. */
bool followed_are_in_sight(struct service *s, const struct stream *stream, int64_t time_ms);
/* `asks_history` also asks each for that time, which may be slow. */
void followed_fill(struct service *s, const struct stream *stream, struct span time,
                   bool asks_history, struct roster *roster);
void followed_post_health(struct service *s);

#endif
