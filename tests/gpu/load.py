"""Puts a load on the first GPU that CUDA sees. Each line on standard input names the next: busy, idle,
spinning or starved. It needs only the driver, which compiles the kernels itself."""

import ctypes
import select
import sys
import time
from ctypes import byref, c_size_t, c_uint64, c_void_p

BYTES, THREADS = 1 << 30, 256
# Four chains keep the arithmetic units full, while each number is read and written once.
CHAINS = "".join(f"    fma.rn.f32 %f{i}, %f{i}, 0f3F7FFF00, 0f3A83126F;\n" for i in range(4)) * 64
PTX = f""".version 6.0
.target sm_50
.address_size 64
.visible .entry work(.param .u64 numbers)
{{
    .reg .f32 %f<4>;
    .reg .u32 %r<4>;
    .reg .u64 %a<3>;
    ld.param.u64 %a0, [numbers];
    cvta.to.global.u64 %a0, %a0;
    mov.u32 %r0, %ctaid.x;
    mov.u32 %r1, %ntid.x;
    mov.u32 %r2, %tid.x;
    mad.lo.u32 %r3, %r0, %r1, %r2;
    mul.wide.u32 %a1, %r3, 4;
    add.u64 %a2, %a0, %a1;
    ld.global.f32 %f0, [%a2];
    add.f32 %f1, %f0, 0f3F800000;
    add.f32 %f2, %f1, 0f3F800000;
    add.f32 %f3, %f2, 0f3F800000;
{CHAINS}    sub.f32 %f0, %f0, %f1;
    sub.f32 %f2, %f2, %f3;
    sub.f32 %f0, %f0, %f2;
    st.global.f32 [%a2], %f0;
    ret;
}}
.visible .entry spin(.param .u64 nanoseconds)
{{
    .reg .u64 %t<3>;
    .reg .pred %p;
    ld.param.u64 %t0, [nanoseconds];
    mov.u64 %t1, %globaltimer;
    add.u64 %t0, %t0, %t1;
again:
    mov.u64 %t2, %globaltimer;
    setp.lt.u64 %p, %t2, %t0;
    @%p bra again;
    ret;
}}
"""


class Gpu:
    def __init__(self):
        self.cuda = ctypes.CDLL("libcuda.so.1")
        device, context, module, self.numbers = ctypes.c_int(), c_void_p(), c_void_p(), c_uint64()
        self.call("cuInit", 0)
        self.call("cuDeviceGet", byref(device), 0)
        self.call("cuDevicePrimaryCtxRetain", byref(context), device)
        self.call("cuCtxSetCurrent", context)
        self.call("cuModuleLoadData", byref(module), PTX.encode())
        self.kernels = {name: c_void_p() for name in ("work", "spin")}
        for name, kernel in self.kernels.items():
            self.call("cuModuleGetFunction", byref(kernel), module, name.encode())
        self.call("cuMemAlloc_v2", byref(self.numbers), c_size_t(BYTES))
        self.batch = bytes(1 << 20)

    def call(self, name, *arguments):
        if result := getattr(self.cuda, name)(*arguments):
            sys.exit(f"{name} failed with CUDA error {result}")

    def launch(self, name, blocks, threads, argument):
        arguments = (c_void_p * 1)(ctypes.addressof(argument))
        self.call("cuLaunchKernel", self.kernels[name], blocks, 1, 1, threads, 1, 1, 0, None, arguments,
                  None)

    def step(self, passes):
        self.call("cuMemcpyHtoD_v2", self.numbers, self.batch, c_size_t(len(self.batch)))
        for _ in range(passes):
            self.launch("work", BYTES // 4 // THREADS, THREADS, self.numbers)
        self.call("cuCtxSynchronize")

    def busy(self):
        self.step(8)

    def idle(self):
        time.sleep(0.1)

    def spinning(self):
        """As a rank that waits for the others."""
        self.launch("spin", 1, 32, c_uint64(500_000_000))
        self.call("cuCtxSynchronize")

    def starved(self):
        """As a job that waits for its data for five sixths of the time."""
        start = time.monotonic()
        self.step(1)
        time.sleep(5 * (time.monotonic() - start))


def main():
    gpu, load = Gpu(), "idle"
    while load:
        getattr(gpu, load)()
        if select.select([sys.stdin], [], [], 0)[0]:
            load = sys.stdin.readline().strip()
            print(load, flush=True)


if __name__ == "__main__":
    main()
