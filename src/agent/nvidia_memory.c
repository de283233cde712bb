/* nvidia_memory.c - the memory of a GPU or a slice, and the processes that hold it. */
#include <limits.h>

#include "agent/nvidia_card.h"

enum { MIB = 1 << 20, USUAL_PROCESSES = 32, MOST_PROCESSES = 4096, ATTEMPTS = 3 };

typedef enum nvml_result process_lister(nvml_handle, unsigned *, struct nvml_process *);

/* The older call counts what the driver reserves as used. */
bool nvidia_read_memory(struct card *c, nvml_handle device, struct readings *r)
{
    struct nvml_memory_v2 newer = {.version = NV_MEMORY_V2};
    struct nvml_memory m = {0};
    double before = r->of[READING_USED_MIB];
    enum nvml_result result =
        c->fatal ? c->fatal : NVML(c->nvml, DeviceGetMemoryInfo_v2, device, &newer);
    bool is_old =
        result == NV_ERROR_FUNCTION_NOT_FOUND || result == NV_ERROR_ARGUMENT_VERSION_MISMATCH;
    bool is_known = is_old ? ASK(c, DeviceGetMemoryInfo, device, &m) : card_heeds(c, result);
    if (!is_old)
        m = (struct nvml_memory){newer.total, newer.free, newer.used};
    is_known &= m.total && m.used <= m.total && m.total < LLONG_MAX;
    r->of[READING_USED_MIB] = is_known ? floor((double)m.used / MIB) : NAN;
    r->of[READING_FREE_MIB] = is_known ? floor((double)m.free / MIB) : NAN;
    r->of[READING_TOTAL_MIB] = is_known ? floor((double)m.total / MIB) : NAN;
    return is_known && before != r->of[READING_USED_MIB];
}

/* Processes may start between two calls, so a list that was too short is given room to spare. */
static enum nvml_result list(nvml_handle device, process_lister *lister, unsigned contexts,
                             gpu_process_list *into)
{
    struct nvml_process *found = NULL;
    enum nvml_result result = lister ? NV_ERROR_INSUFFICIENT_SIZE : NV_ERROR_FUNCTION_NOT_FOUND;
    unsigned count = 0, room = 0;
    for (int i = 0; i < ATTEMPTS && result == NV_ERROR_INSUFFICIENT_SIZE && count <= MOST_PROCESSES;
         i++) {
        count = room = count + USUAL_PROCESSES;
        found = alloc_resize(found, room, sizeof *found);
        result = lister(device, &count, found);
    }
    for (unsigned i = 0; result == NV_SUCCESS && i < MIN(count, room); i++)
        gpu_add_process(
            into, (struct gpu_process){(pid_t)found[i].pid, contexts,
                                       found[i].bytes < LLONG_MAX ? (int64_t)found[i].bytes : -1});
    free(found);
    return result;
}

/* A slice has no graphics, and an old card no MPS, so those lists may be unsupported. */
static bool list_all(struct card *c, nvml_handle device, gpu_process_list *into)
{
    const struct nvml *n = c->nvml;
    process_lister *const listers[][2] = {
        {n->DeviceGetComputeRunningProcesses_v3, n->DeviceGetComputeRunningProcesses_v2},
        {n->DeviceGetGraphicsRunningProcesses_v3, n->DeviceGetGraphicsRunningProcesses_v2},
        {n->DeviceGetMPSComputeRunningProcesses_v3, n->DeviceGetMPSComputeRunningProcesses_v2}};
    static const unsigned contexts[] = {CONTEXT_COMPUTE, CONTEXT_GRAPHICS, CONTEXT_MPS};
    for (size_t i = 0; i < COUNT_OF(listers); i++) {
        enum nvml_result result =
            c->fatal
                ? c->fatal
                : list(device, listers[i][0] ? listers[i][0] : listers[i][1], contexts[i], into);
        bool is_lacking = result == NV_ERROR_NOT_SUPPORTED ||
                          result == NV_ERROR_FUNCTION_NOT_FOUND ||
                          result == NV_ERROR_INVALID_ARGUMENT;
        if (!(i && is_lacking) && !card_heeds(c, result))
            return false;
    }
    return true;
}

void nvidia_list_processes(struct card *c, const nvml_handle *devices, size_t count,
                           struct gpu_look *look)
{
    look->processes.count = 0;
    look->knows_processes = true;
    for (size_t i = 0; i < count; i++)
        look->knows_processes &= list_all(c, devices[i], &look->processes);
}
