/* dies.h - an AMD MI250 shows as two GPUs. One has the meter of the whole card; the other reads no
 * power, and an energy counter that stays at 0. */
#ifndef GPUREAP_ENGINE_DIES_H
#define GPUREAP_ENGINE_DIES_H

#include "engine/examiner.h"

/* Sets `shares_card_with_next`. The devices are in order of host and index. */
void dies_pair(struct device *devices, size_t count);

/* Takes two dies' exams of one slot. If just one was metered, its energy is parted between them,
 * as the catalogue would part it at their activities. If it is frozen, so is the other. */
void dies_share_meter(struct exam both[2], const struct gpu_spec *spec);

#endif
