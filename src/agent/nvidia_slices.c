/* nvidia_slices.c - MIG slices. Each has its own memory, processes and counters. */
#include <stdio.h>
#include <string.h>

#include "agent/nvidia_card.h"

enum { MOST_MIG_DEVICES = 64 };

void nvidia_drop_slices(struct card *c, size_t kept)
{
    for (; c->looks.count > kept + 1; c->looks.count--) {
        nvidia_release_gpm(c, &c->slices[c->looks.count - 2].gpm);
        free(c->looks.items[c->looks.count - 1].processes.items);
    }
}

/* "3g.20gb" of "NVIDIA A100 MIG 3g.20gb", and of "NVIDIA A100 MIG 1c.3g.20gb". */
static void read_profile(struct card *c, nvml_handle handle, struct gpu_name *name)
{
    char model[NV_DEVICE_NAME_V2_BUFFER_SIZE] = "";
    const char *profile =
        ASK(c, DeviceGetName, handle, model, sizeof model - 1) ? strstr(model, "MIG ") : NULL;
    if (!profile)
        return;
    const char *part = strstr(profile, "c.");
    snprintf(name->profile, sizeof name->profile, "%s", part ? part + 2 : profile + 4);
}

static size_t gather(struct card *c, struct slice *found)
{
    unsigned mode = 0, pending, most = 0, instance = 0;
    size_t count = 0;
    if (!ASK(c, DeviceGetMigMode, c->device, &mode, &pending) || mode != NV_DEVICE_MIG_ENABLE ||
        !ASK(c, DeviceGetMaxMigDeviceCount, c->device, &most))
        return 0;
    for (unsigned i = 0; i < MIN(most, MOST_MIG_DEVICES); i++) {
        nvml_handle handle = {0};
        if (!ASK(c, DeviceGetMigDeviceHandleByIndex, c->device, i, &handle) ||
            !ASK(c, DeviceGetGpuInstanceId, handle, &instance))
            continue;
        size_t k = 0;
        while (k < count && found[k].instance != instance)
            k++;
        if (k == MOST_SLICES || found[k].handle_count == MOST_HANDLES_A_SLICE)
            continue;
        count += k == count;
        found[k].instance = instance;
        found[k].handles[found[k].handle_count++] = handle;
    }
    return count;
}

/* What was read of a GPU as a whole does not hold once it is sliced. */
static void forget_whole(struct card *c)
{
    struct gpu_look *whole = &c->looks.items[0];
    nvidia_release_gpm(c, &c->gpm);
    for (enum reading i = READING_GRAPHICS; i <= READING_NVLINK_RX; i++)
        whole->readings.of[i] = NAN;
    whole->knows_processes = false;
    whole->processes.count = 0;
}

void nvidia_find_slices(struct card *c)
{
    struct slice found[MOST_SLICES] = {0};
    size_t count = gather(c, found);
    if (count && c->looks.count == 1)
        forget_whole(c);
    for (size_t i = 0; i < count; i++) {
        struct gpu_name name = c->looks.items[0].name;
        name.instance = (int)found[i].instance;
        read_profile(c, found[i].handles[0], &name);
        const struct gpu_name *was = i + 1 < c->looks.count ? &c->looks.items[i + 1].name : NULL;
        if (was && was->instance == name.instance && strcmp(was->profile, name.profile) == 0) {
            found[i].gpm = c->slices[i].gpm;
        } else {
            nvidia_drop_slices(c, i);
            ARRAY_PUSH(c->looks, (struct gpu_look){name, .readings = readings_missing()});
        }
        c->slices[i] = found[i];
    }
    nvidia_drop_slices(c, count);
}

void nvidia_read_slices(struct card *c, bool is_thorough)
{
    for (size_t i = 1; i < c->looks.count; i++) {
        struct gpu_look *look = &c->looks.items[i];
        struct slice *s = &c->slices[i - 1];
        bool has_changed = nvidia_read_memory(c, s->handles[0], &look->readings);
        if (c->has_gpm)
            nvidia_read_gpm(c, &s->gpm, look->name.instance, &look->readings);
        if (is_thorough || has_changed || !look->knows_processes)
            nvidia_list_processes(c, s->handles, s->handle_count, look);
    }
}
