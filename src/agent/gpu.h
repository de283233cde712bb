/* gpu.h - one look at a GPU, and the makers' drivers that give it: each a table of functions. */
#ifndef GPUREAP_AGENT_GPU_H
#define GPUREAP_AGENT_GPU_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/alloc.h"
#include "base/error.h"

enum reading {
    /* Over a time, these become means. Activity is in percent, and traffic in bytes a second. */
    READING_UTIL,
    READING_MEMORY_BUSY,
    READING_ENCODER,
    READING_DECODER,
    READING_GRAPHICS,
    READING_SM,
    READING_OCCUPANCY,
    READING_TENSOR,
    READING_DRAM,
    READING_PCIE_TX,
    READING_PCIE_RX,
    READING_NVLINK_TX,
    READING_NVLINK_RX,
    READING_WATTS,
    READING_SM_MHZ,
    READING_MEMORY_MHZ,
    /* These become the highest. */
    READING_PEAK,
    READING_PEAK_WATTS,
    /* A mask of the reasons for a lower clock, which becomes all that were seen. */
    READING_THROTTLE,
    /* These become the latest. */
    READING_USED_MIB,
    READING_FREE_MIB,
    READING_TOTAL_MIB,
    READING_LIMIT_WATTS,
    READING_ENERGY_MJ,
    READING_CELSIUS,
    READING_XID,
    READING_XID_COUNT,
    READING_COUNT
};

/* One that is missing is NaN. */
struct readings {
    double of[READING_COUNT];
};

static inline struct readings readings_missing(void)
{
    struct readings r;
    for (int i = 0; i < READING_COUNT; i++)
        r.of[i] = NAN;
    return r;
}

/* What is not known is empty, or -1. */
struct gpu_name {
    char uuid[96], model[96], bus[32], driver[80];
    char profile[32];
    int index, minor;
    int instance; /* Of a MIG slice, which has its GPU's UUID. */
    int display;  /* 1 if it drives one, and 0 if not. */
    bool is_amd;
};

static inline struct gpu_name gpu_unnamed(size_t index)
{
    return (struct gpu_name){.index = (int)index, .minor = -1, .instance = -1, .display = -1};
}

enum { CONTEXT_COMPUTE = 1, CONTEXT_GRAPHICS = 2, CONTEXT_MPS = 4 };

struct gpu_process {
    pid_t pid;
    unsigned contexts;
    int64_t bytes; /* -1 if not known. */
};

typedef ARRAY(struct gpu_process) gpu_process_list;

/* Joins it to an earlier entry for the same process. */
void gpu_add_process(gpu_process_list *list, struct gpu_process p);

struct gpu_look {
    struct gpu_name name;
    struct readings readings;
    bool knows_processes;
    gpu_process_list processes;
};

typedef ARRAY(struct gpu_look) gpu_look_list;

enum gpu_health {
    GPU_WELL,
    GPU_STARTING,
    GPU_HUNG,
    GPU_LOST,
    GPU_FAILING,
    GPU_NO_DRIVER, /* It was unloaded or replaced. */
    GPU_HEALTH_COUNT
};

extern const char *const gpu_health_names[GPU_HEALTH_COUNT];

/* Any of these but `attach` may never return. */
struct vendor {
    const char *name;
    /* NULL on failure. *is_absent says that this machine has no such driver at all. */
    void *(*open)(bool *is_absent, struct error *err);
    void (*close)(void *driver);
    /* The GPUs that it has now, or -1. */
    int (*count)(void *driver, struct error *err);

    /* A card is for one thread. */
    void *(*attach)(void *driver, size_t index);
    void (*detach)(void *card);
    /* Once a second. The looks are the card's own: the whole GPU, and then its slices. After a
     * failure only the first counts, for its name and its XID. */
    enum gpu_health (*read)(void *card, const gpu_look_list **looks, struct error *err);
};

extern const struct vendor nvidia_vendor, amd_vendor;

#endif
