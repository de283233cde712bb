"""Our declarations of NVML against NVIDIA's own nvml.h, and its stub of the library."""

import os
import re
import subprocess
import unittest
from pathlib import Path

from harness import ROOT
from machine import OnMachine

OURS = (ROOT / "src/agent/nvml_api.h").read_text()
PACKAGE = Path(os.environ.get("GPUREAP_NVML", ROOT / "build-nvml"))
STRUCTS = {
    "struct nvml_pci": ("nvmlPciInfo_t", "short_bus=busIdLegacy domain bus_number=bus device "
                                         "device_id=pciDeviceId subsystem_id=pciSubSystemId bus=busId"),
    "struct nvml_rates": ("nvmlUtilization_t", "gpu memory"),
    "struct nvml_memory": ("nvmlMemory_t", "total free used"),
    "struct nvml_memory_v2": ("nvmlMemory_v2_t", "version total reserved free used"),
    "struct nvml_process": ("nvmlProcessInfo_t", "pid bytes=usedGpuMemory gpu_instance=gpuInstanceId "
                                                 "compute_instance=computeInstanceId"),
    "union nvml_value": ("nvmlValue_t", "real=dVal small=uiVal large=ullVal"),
    "struct nvml_sample": ("nvmlSample_t", "time_us=timeStamp value=sampleValue"),
    "struct nvml_field": ("nvmlFieldValue_t", "id=fieldId scope=scopeId time_us=timestamp value "
                          "latency_us=latencyUsec type=valueType result=nvmlReturn"),
    "struct nvml_event": ("nvmlEventData_t", "device type=eventType data=eventData "
                          "gpu_instance=gpuInstanceId compute_instance=computeInstanceId"),
    "struct nvml_gpm_support": ("nvmlGpmSupport_t", "version is_supported=isSupportedDevice"),
    "struct nvml_gpm_metric": ("nvmlGpmMetric_t",
                               "id=metricId result=nvmlReturn value words=metricInfo"),
    "struct nvml_gpm_query": ("nvmlGpmMetricsGet_t",
                              "version count=numMetrics first=sample1 second=sample2 metrics[0]"),
}
ENUMS = ("nvmlEnableState_t", "nvmlSamplingType_t", "nvmlValueType_t", "nvmlClockType_t",
         "nvmlTemperatureSensors_t", "nvmlPcieUtilCounter_t")
TYPES = {**{theirs: ours for ours, (theirs, _) in STRUCTS.items()}, **dict.fromkeys(ENUMS, "unsigned"),
         **dict.fromkeys(("nvmlDevice_t", "nvmlEventSet_t", "nvmlGpmSample_t"), "nvml_handle"),
         "nvmlProcessInfo_v2_t": "struct nvml_process", "unsigned int": "unsigned"}


def find(pattern):
    return next(PACKAGE.rglob(pattern))


def claims():
    yield from (f"(long long)NV_{name} == (long long)NVML_{name}"
                for name in re.findall(r" NV_(\w+) =", OURS))
    yield from (f"sizeof({name}) == sizeof(unsigned)" for name in ENUMS)
    yield from ("NV_EVENT_XID == nvmlEventTypeXidCriticalError", "NV_MEMORY_V2 == nvmlMemory_v2",
                "NV_GPM_METRIC_ROOM >= NVML_GPM_METRIC_MAX",
                "sizeof(nvml_handle) == sizeof(nvmlDevice_t)",
                "sizeof(enum nvml_result) == sizeof(nvmlReturn_t)",
                "sizeof(nvmlProcessInfo_v2_t) == sizeof(nvmlProcessInfo_t)")
    for ours, (theirs, members) in STRUCTS.items():
        yield f"sizeof({ours}) {'>=' if 'query' in ours else '=='} sizeof({theirs})"
        for own, _, other in (member.partition("=") for member in members.split()):
            yield f"offsetof({ours}, {own}) == offsetof({theirs}, {other or own})"
            yield f"sizeof((({ours} *)0)->{own}) == sizeof((({theirs} *)0)->{other or own})"


def functions():
    return {f"nvml{name}": [" ".join(part.split()) for part in parameters.split(",")]
            for name, parameters in re.findall(r"F\((\w+), ([^)]*)\)", OURS.replace("\\\n", ""))}


class Header(OnMachine):
    def compile(self, claims):
        source = '#include <stddef.h>\n#include "nvml.h"\n#include "agent/nvml_api.h"\n' + "".join(
            f'_Static_assert({claim}, "{claim}");\n' for claim in claims)
        return subprocess.run(["cc", "-fsyntax-only", "-xc", "-", "-I", find("nvml.h").parent, "-I",
                               ROOT / "src"],
                              input=source, capture_output=True, text=True)

    def test_sizes_offsets_and_constants(self):
        self.assertEqual(set(re.findall(r"^(\w+ nvml_\w+) \{", OURS, re.M)),
                         {"enum nvml_result", *STRUCTS})
        done = self.compile(claims())
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertNotEqual(self.compile(["NV_CLOCK_SM == NVML_CLOCK_MEM"]).returncode, 0)

    def test_parameters(self):
        header = find("nvml.h").read_text()
        self.assertGreater(len(functions()), 40)
        for name, ours in functions().items():
            theirs = []
            for part in re.search(rf"nvmlReturn_t DECLDIR {name}\(([^)]*)\)", header)[1].split(","):
                kind, star = re.fullmatch(r"\s*(.*?)\s*(\*?)\s*\w+\s*", part).groups()
                theirs.append(f"{TYPES.get(kind, kind)} {star}".strip() or "void")
            self.assertEqual(ours, theirs, name)

    def test_the_stub_has_every_symbol_and_its_refusal_is_reported(self):
        stub = find("libnvidia-ml.so")
        symbols = subprocess.check_output(["nm", "-D", "--defined-only", stub], text=True).split()
        self.assertEqual(functions().keys() - set(symbols), set())
        self.build()
        (self.folder / "libnvidia-ml.so.1").symlink_to(stub)
        agent = self.agent(env={"LD_LIBRARY_PATH": str(self.folder)}, stdout=subprocess.DEVNULL)
        agent.wait_for_log(r"NVIDIA: the driver is not loaded \(NVML error 9\)")


if __name__ == "__main__":
    unittest.main()
