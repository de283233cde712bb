/* nvml.h - loads and starts NVIDIA's library, and says what its errors mean. */
#ifndef GPUREAP_AGENT_NVML_H
#define GPUREAP_AGENT_NVML_H

#include "agent/gpu.h"
#include "agent/nvml_api.h"

struct nvml {
    void *library;
    char driver[NV_SYSTEM_DRIVER_VERSION_BUFFER_SIZE];
#define NVML_MEMBER(name, ...) enum nvml_result (*(name))(__VA_ARGS__);
    NVML_FUNCTIONS(NVML_MEMBER)
#undef NVML_MEMBER
};

/* An older library lacks some of the functions. */
#define NVML(nvml, name, ...)                                                                      \
    ((nvml)->name ? (nvml)->name(__VA_ARGS__) : NV_ERROR_FUNCTION_NOT_FOUND)

/* As a vendor's. */
void *nvml_open(bool *is_absent, struct error *err);
void nvml_close(void *nvml);
int nvml_count(void *nvml, struct error *err);

/* GPU_WELL if it speaks only of the one call that gave it. */
enum gpu_health nvml_health(enum nvml_result result);
void nvml_explain(enum nvml_result result, struct error *err);

#endif
