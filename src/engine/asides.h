/* asides.h - what the agent says beside a device's readings: its busiest seconds, and who is on
 * it. Each has a slicer of its own, so that neither moves a mean. */
#ifndef GPUREAP_ENGINE_ASIDES_H
#define GPUREAP_ENGINE_ASIDES_H

#include "base/span.h"
#include "engine/slicer_state.h"

/* *a starts as NULL. */
void asides_add_track(struct asides **a, const struct track *track, uint32_t holder);
void asides_destroy(struct asides *a); /* Accepts NULL. */

/* As the slicer's. The two that take add to what that has just taken. */
void asides_start(struct asides *a, const struct spool *spool, size_t buffer_bytes);
int64_t asides_next_ms(const struct asides *a);
int asides_failure(const struct asides *a);
void asides_take(const struct slicer *s, struct span time, struct slot *out, holder_list *holders);
void asides_take_untimed(const struct asides *a, size_t first_holder, holder_list *holders);

#endif
