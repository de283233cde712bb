#include "agent/gpu.h"

const char *const gpu_health_names[GPU_HEALTH_COUNT] = {"well", "starting", "hung",
                                                        "lost", "failing",  "no-driver"};

void gpu_add_process(gpu_process_list *list, struct gpu_process p)
{
    for (size_t i = 0; i < list->count; i++) {
        struct gpu_process *known = &list->items[i];
        if (known->pid == p.pid) {
            known->contexts |= p.contexts;
            known->bytes = MAX(known->bytes, p.bytes);
            return;
        }
    }
    ARRAY_PUSH(*list, p);
}
