#include "agent/nvml.h"

#include <dlfcn.h>
#include <stddef.h>
#include <string.h>

#define LIBRARY "libnvidia-ml.so.1"
enum { MOST_GPUS = 64 };

static const struct meaning {
    enum nvml_result result;
    enum gpu_health health;
    const char *words;
} meanings[] = {
    {NV_ERROR_UNINITIALIZED, GPU_NO_DRIVER, "the library has lost its start"},
    {NV_ERROR_INVALID_ARGUMENT, GPU_WELL, "the library refused an argument"},
    {NV_ERROR_NOT_SUPPORTED, GPU_WELL, "it is not supported"},
    {NV_ERROR_NO_PERMISSION, GPU_WELL, "this user may not read it"},
    {NV_ERROR_NOT_FOUND, GPU_WELL, "it was not found"},
    {NV_ERROR_INSUFFICIENT_SIZE, GPU_WELL, "the answer is too long"},
    {NV_ERROR_DRIVER_NOT_LOADED, GPU_NO_DRIVER, "the driver is not loaded"},
    {NV_ERROR_TIMEOUT, GPU_WELL, "the driver timed out"},
    {NV_ERROR_LIBRARY_NOT_FOUND, GPU_WELL, "a part of the library is missing"},
    {NV_ERROR_FUNCTION_NOT_FOUND, GPU_WELL, "the library is too old"},
    {NV_ERROR_GPU_IS_LOST, GPU_LOST, "it has fallen off the bus"},
    {NV_ERROR_RESET_REQUIRED, GPU_LOST, "it needs a reset"},
    {NV_ERROR_OPERATING_SYSTEM, GPU_WELL, "the operating system or a cgroup blocks it"},
    {NV_ERROR_LIB_RM_VERSION_MISMATCH, GPU_NO_DRIVER,
     "the library and the loaded driver differ, as after an upgrade; reload the driver or reboot"},
    {NV_ERROR_NO_DATA, GPU_WELL, "the driver has no data"},
    {NV_ERROR_ARGUMENT_VERSION_MISMATCH, GPU_WELL, "the library does not know this request"},
    {NV_ERROR_UNKNOWN, GPU_WELL, "the driver gives no reason"},
};

static const struct meaning *meaning_of(enum nvml_result result)
{
    size_t i = 0;
    while (i < COUNT_OF(meanings) - 1 && meanings[i].result != result)
        i++;
    return &meanings[i];
}

enum gpu_health nvml_health(enum nvml_result result)
{
    return result == NV_SUCCESS ? GPU_WELL : meaning_of(result)->health;
}

void nvml_explain(enum nvml_result result, struct error *err)
{
    error_write(err, "%s (NVML error %u)", meaning_of(result)->words, (unsigned)result);
}

static void find_functions(struct nvml *n)
{
#define NVML_SYMBOL(name, ...) {"nvml" #name, offsetof(struct nvml, name)},
    static const struct {
        const char *name;
        size_t offset;
    } symbols[] = {NVML_FUNCTIONS(NVML_SYMBOL)};
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        void *address = dlsym(n->library, symbols[i].name);
        memcpy((char *)n + symbols[i].offset, &address, sizeof address);
    }
}

void *nvml_open(bool *is_absent, struct error *err)
{
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        *is_absent = true;
        error_write(err, "%s", dlerror());
        dlerror(); /* Frees the message, as this thread may outlive the process's work. */
        return NULL;
    }
    struct nvml *n = alloc_zeroed(1, sizeof *n);
    n->library = library;
    find_functions(n);
    enum nvml_result result =
        n->Init_v2 && n->Shutdown ? n->Init_v2() : NV_ERROR_FUNCTION_NOT_FOUND;
    if (result == NV_SUCCESS) {
        if (NVML(n, SystemGetDriverVersion, n->driver, sizeof n->driver - 1) != NV_SUCCESS)
            n->driver[0] = 0;
        return n;
    }
    nvml_explain(result, err);
    /* Unloaded, so that the next try finds the library that an upgrade has put in its place. */
    dlclose(library);
    free(n);
    return NULL;
}

void nvml_close(void *nvml)
{
    struct nvml *n = nvml;
    n->Shutdown();
    dlclose(n->library);
    free(n);
}

int nvml_count(void *nvml, struct error *err)
{
    unsigned count = 0;
    enum nvml_result result = NVML((struct nvml *)nvml, DeviceGetCount_v2, &count);
    if (result != NV_SUCCESS) {
        nvml_explain(result, err);
        return -1;
    }
    return count > MOST_GPUS ? error_set(err, "%u GPUs are past the limit of %d", count, MOST_GPUS)
                             : (int)count;
}
