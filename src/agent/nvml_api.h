/* nvml_api.h - the part of NVML's binary interface that we use. The library is loaded at run time,
 * so nothing of NVIDIA's is needed to build. A system test holds all of this to the real nvml.h. */
#ifndef GPUREAP_AGENT_NVML_API_H
#define GPUREAP_AGENT_NVML_API_H

enum nvml_result {
    NV_SUCCESS = 0,
    NV_ERROR_UNINITIALIZED = 1,
    NV_ERROR_INVALID_ARGUMENT = 2,
    NV_ERROR_NOT_SUPPORTED = 3,
    NV_ERROR_NO_PERMISSION = 4,
    NV_ERROR_NOT_FOUND = 6,
    NV_ERROR_INSUFFICIENT_SIZE = 7,
    NV_ERROR_DRIVER_NOT_LOADED = 9,
    NV_ERROR_TIMEOUT = 10,
    NV_ERROR_LIBRARY_NOT_FOUND = 12,
    NV_ERROR_FUNCTION_NOT_FOUND = 13,
    NV_ERROR_GPU_IS_LOST = 15,
    NV_ERROR_RESET_REQUIRED = 16,
    NV_ERROR_OPERATING_SYSTEM = 17,
    NV_ERROR_LIB_RM_VERSION_MISMATCH = 18,
    NV_ERROR_NO_DATA = 21,
    NV_ERROR_ARGUMENT_VERSION_MISMATCH = 25,
    NV_ERROR_UNKNOWN = 999,
};

enum {
    NV_DEVICE_UUID_V2_BUFFER_SIZE = 96,
    NV_DEVICE_NAME_V2_BUFFER_SIZE = 96,
    NV_SYSTEM_DRIVER_VERSION_BUFFER_SIZE = 80,
    NV_CLOCK_SM = 1,
    NV_CLOCK_MEM = 2,
    NV_TEMPERATURE_GPU = 0,
    NV_PCIE_UTIL_TX_BYTES = 0,
    NV_PCIE_UTIL_RX_BYTES = 1,
    NV_GPU_UTILIZATION_SAMPLES = 1,
    NV_VALUE_TYPE_UNSIGNED_INT = 1,
    NV_VALUE_TYPE_UNSIGNED_LONG_LONG = 3,
    NV_FI_DEV_NVLINK_THROUGHPUT_DATA_TX = 138,
    NV_FI_DEV_NVLINK_THROUGHPUT_DATA_RX = 139,
    NV_DEVICE_MIG_ENABLE = 1,
    NV_GPM_SUPPORT_VERSION = 1,
    NV_GPM_METRICS_GET_VERSION = 1,
    NV_GPM_METRIC_GRAPHICS_UTIL = 1,
    NV_GPM_METRIC_SM_UTIL = 2,
    NV_GPM_METRIC_SM_OCCUPANCY = 3,
    NV_GPM_METRIC_ANY_TENSOR_UTIL = 5,
    NV_GPM_METRIC_DRAM_BW_UTIL = 10,
    NV_GPM_METRIC_PCIE_TX_PER_SEC = 20,
    NV_GPM_METRIC_PCIE_RX_PER_SEC = 21,
    NV_GPM_METRIC_NVLINK_TOTAL_RX_PER_SEC = 60,
    NV_GPM_METRIC_NVLINK_TOTAL_TX_PER_SEC = 61,
};

/* NVML's own array of metrics grows from release to release. Ours is never the shorter. */
#define NV_GPM_METRIC_ROOM 512
#define NV_EVENT_XID 8ULL
#define NV_MEMORY_V2 ((unsigned)sizeof(struct nvml_memory_v2) | 2U << 24)

typedef struct nvml_opaque *nvml_handle; /* Of a device, a set of events or a GPM sample. */

struct nvml_pci {
    char short_bus[16];
    unsigned domain, bus_number, device, device_id, subsystem_id;
    char bus[32];
};

struct nvml_rates {
    unsigned gpu, memory;
};

struct nvml_memory {
    unsigned long long total, free, used;
};

struct nvml_memory_v2 {
    unsigned version;
    unsigned long long total, reserved, free, used;
};

struct nvml_process {
    unsigned pid;
    unsigned long long bytes;
    unsigned gpu_instance, compute_instance;
};

union nvml_value {
    double real;
    unsigned small;
    unsigned long long large;
};

struct nvml_sample {
    unsigned long long time_us;
    union nvml_value value;
};

struct nvml_field {
    unsigned id, scope;
    long long time_us, latency_us;
    unsigned type, result;
    union nvml_value value;
};

struct nvml_event {
    nvml_handle device;
    unsigned long long type, data;
    unsigned gpu_instance, compute_instance;
};

struct nvml_gpm_support {
    unsigned version, is_supported;
};

struct nvml_gpm_metric {
    unsigned id, result;
    double value;
    char *words[3];
};

struct nvml_gpm_query {
    unsigned version, count;
    nvml_handle first, second;
    struct nvml_gpm_metric metrics[NV_GPM_METRIC_ROOM];
};

/* Each is the symbol, less its "nvml", and then its parameters. All return an nvml_result. */
#define NVML_FUNCTIONS(F)                                                                          \
    F(Init_v2, void)                                                                               \
    F(Shutdown, void)                                                                              \
    F(SystemGetDriverVersion, char *, unsigned)                                                    \
    F(DeviceGetCount_v2, unsigned *)                                                               \
    F(DeviceGetHandleByIndex_v2, unsigned, nvml_handle *)                                          \
    F(DeviceGetUUID, nvml_handle, char *, unsigned)                                                \
    F(DeviceGetName, nvml_handle, char *, unsigned)                                                \
    F(DeviceGetMinorNumber, nvml_handle, unsigned *)                                               \
    F(DeviceGetPciInfo_v3, nvml_handle, struct nvml_pci *)                                         \
    F(DeviceGetDisplayActive, nvml_handle, unsigned *)                                             \
    F(DeviceGetUtilizationRates, nvml_handle, struct nvml_rates *)                                 \
    F(DeviceGetSamples, nvml_handle, unsigned, unsigned long long, unsigned *, unsigned *,         \
      struct nvml_sample *)                                                                        \
    F(DeviceGetEncoderUtilization, nvml_handle, unsigned *, unsigned *)                            \
    F(DeviceGetDecoderUtilization, nvml_handle, unsigned *, unsigned *)                            \
    F(DeviceGetMemoryInfo, nvml_handle, struct nvml_memory *)                                      \
    F(DeviceGetMemoryInfo_v2, nvml_handle, struct nvml_memory_v2 *)                                \
    F(DeviceGetPowerUsage, nvml_handle, unsigned *)                                                \
    F(DeviceGetEnforcedPowerLimit, nvml_handle, unsigned *)                                        \
    F(DeviceGetTotalEnergyConsumption, nvml_handle, unsigned long long *)                          \
    F(DeviceGetClockInfo, nvml_handle, unsigned, unsigned *)                                       \
    F(DeviceGetTemperature, nvml_handle, unsigned, unsigned *)                                     \
    F(DeviceGetCurrentClocksEventReasons, nvml_handle, unsigned long long *)                       \
    F(DeviceGetCurrentClocksThrottleReasons, nvml_handle, unsigned long long *)                    \
    F(DeviceGetPcieThroughput, nvml_handle, unsigned, unsigned *)                                  \
    F(DeviceGetFieldValues, nvml_handle, int, struct nvml_field *)                                 \
    F(DeviceGetComputeRunningProcesses_v2, nvml_handle, unsigned *, struct nvml_process *)         \
    F(DeviceGetComputeRunningProcesses_v3, nvml_handle, unsigned *, struct nvml_process *)         \
    F(DeviceGetGraphicsRunningProcesses_v2, nvml_handle, unsigned *, struct nvml_process *)        \
    F(DeviceGetGraphicsRunningProcesses_v3, nvml_handle, unsigned *, struct nvml_process *)        \
    F(DeviceGetMPSComputeRunningProcesses_v2, nvml_handle, unsigned *, struct nvml_process *)      \
    F(DeviceGetMPSComputeRunningProcesses_v3, nvml_handle, unsigned *, struct nvml_process *)      \
    F(DeviceGetMigMode, nvml_handle, unsigned *, unsigned *)                                       \
    F(DeviceGetMaxMigDeviceCount, nvml_handle, unsigned *)                                         \
    F(DeviceGetMigDeviceHandleByIndex, nvml_handle, unsigned, nvml_handle *)                       \
    F(DeviceGetGpuInstanceId, nvml_handle, unsigned *)                                             \
    F(EventSetCreate, nvml_handle *)                                                               \
    F(EventSetFree, nvml_handle)                                                                   \
    F(EventSetWait_v2, nvml_handle, struct nvml_event *, unsigned)                                 \
    F(DeviceRegisterEvents, nvml_handle, unsigned long long, nvml_handle)                          \
    F(GpmQueryDeviceSupport, nvml_handle, struct nvml_gpm_support *)                               \
    F(GpmSampleAlloc, nvml_handle *)                                                               \
    F(GpmSampleFree, nvml_handle)                                                                  \
    F(GpmSampleGet, nvml_handle, nvml_handle)                                                      \
    F(GpmMigSampleGet, nvml_handle, unsigned, nvml_handle)                                         \
    F(GpmMetricsGet, struct nvml_gpm_query *)

#endif
