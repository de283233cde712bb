/* nvidia_card.h - what the files that read an NVIDIA GPU share. */
#ifndef GPUREAP_AGENT_NVIDIA_CARD_H
#define GPUREAP_AGENT_NVIDIA_CARD_H

#include "agent/nvml.h"

enum { MOST_SLICES = 8, MOST_HANDLES_A_SLICE = 8 };

/* The two samples between which GPM measures. All zeros to begin with. */
struct gpm {
    nvml_handle samples[2];
    int64_t taken_ms; /* Of the first; 0 if it holds none. */
};

/* A GPU instance. Each of its compute instances has a handle. */
struct slice {
    unsigned instance;
    nvml_handle handles[MOST_HANDLES_A_SLICE];
    size_t handle_count;
    struct gpm gpm;
};

struct card {
    const struct nvml *nvml;
    nvml_handle device, events; /* NULL until they are had. */
    gpu_look_list looks;
    struct slice slices[MOST_SLICES]; /* Those of the looks after the first. */
    unsigned turn;
    bool has_gpm;
    struct gpm gpm;
    unsigned long long sampled_until_us;
    unsigned long long link_kib[2];
    int64_t link_ms; /* When those were read; 0 if they were not. */

    /* Of this turn. */
    enum nvml_result fatal, latest;
};

/* Whether the call succeeded. Notes a failure. */
bool card_heeds(struct card *c, enum nvml_result result);

/* No call follows one that found the card lost: the next might hang. */
#define ASK(c, name, ...) (!(c)->fatal && card_heeds(c, NVML((c)->nvml, name, __VA_ARGS__)))

/* `instance` is -1 for a whole GPU. */
void nvidia_read_gpm(struct card *c, struct gpm *gpm, int instance, struct readings *r);
void nvidia_release_gpm(const struct card *c, struct gpm *gpm);

/* Returns whether the amount in use has changed. */
bool nvidia_read_memory(struct card *c, nvml_handle device, struct readings *r);
void nvidia_list_processes(struct card *c, const nvml_handle *devices, size_t count,
                           struct gpu_look *look);

/* Finds which slices there are now; reads them; and forgets those from `kept` on. */
void nvidia_find_slices(struct card *c);
void nvidia_read_slices(struct card *c, bool is_thorough);
void nvidia_drop_slices(struct card *c, size_t kept);

#endif
