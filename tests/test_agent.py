"""What the agent reads of GPUs, and how it bears their faults."""

import shutil
import time
import unittest
import urllib.error
import urllib.request

from harness import audit
from machine import BUSY, H100, IDLE, OnMachine

ERRORS = (1, 2, 3, 4, 6, 7, 9, 10, 12, 13, 15, 16, 17, 18, 21, 25, 999)
FATAL = {1: "no-driver", 9: "no-driver", 18: "no-driver", 15: "lost", 16: "lost"}
MI300X = {"gpu_busy_percent": 93, "mem_busy_percent": 41, "mem_info_vram_used": 50 << 30,
          "mem_info_vram_total": 192 << 30, "unique_id": "5d1f3c2a9b7e4410", "device": "0x74a1",
          "product_name": "AMD Instinct MI300X OAM", "power1_input": 612000000,
          "power1_cap": 750000000, "freq1_input": 2100000000, "temp2_input": 71000}


def health(page, **labels):
    return [own["health"] for own, _ in page.find("device_up", **labels)]


class Nvidia(OnMachine):
    def test_every_reading_has_dcgm_exporters_name_and_unit(self):
        m = self.build()
        m.set(0, BUSY, minor=1, throttle=4, encoder=3, decoder=2, pcie_tx=1 << 30, pcie_rx=2 << 30,
              nvlink_tx=3 << 30, nvlink_rx=4 << 30)
        m.set(1, minor=0)
        m.seat(0, m.start("python", "train.py"))
        agent = self.agent()
        page = agent.until(lambda p: p.find("PROF_SM_ACTIVE", gpu=0))
        for name, value in {
                "DEV_GPU_UTIL": 96, "DEV_MEM_COPY_UTIL": 40, "DEV_ENC_UTIL": 3, "DEV_DEC_UTIL": 2,
                "DEV_FB_USED": 20000, "DEV_FB_FREE": 61079, "DEV_FB_TOTAL": 81559,
                "DEV_POWER_USAGE": 590, "DEV_POWER_MGMT_LIMIT": 700, "DEV_SM_CLOCK": 1980,
                "DEV_MEM_CLOCK": 2619, "DEV_CLOCKS_EVENT_REASONS": 4, "DEV_GPU_TEMP": 41,
                "DEV_XID_ERRORS": 0, "PROF_GR_ENGINE_ACTIVE": 0.95, "PROF_SM_ACTIVE": 0.88,
                "PROF_SM_OCCUPANCY": 0.31, "PROF_PIPE_TENSOR_ACTIVE": 0.52, "PROF_DRAM_ACTIVE": 0.37,
                "PROF_PCIE_TX_BYTES": 1 << 30, "PROF_PCIE_RX_BYTES": 2 << 30,
                "PROF_NVLINK_TX_BYTES": 3 << 30, "PROF_NVLINK_RX_BYTES": 4 << 30}.items():
            self.assertAlmostEqual(page.value(name, gpu=0), value, delta=value / 1000, msg=name)
        self.assertGreater(page.value("DEV_TOTAL_ENERGY_CONSUMPTION", gpu=0), 1e9)
        self.assertEqual(page.find("DEV_GPU_UTIL", gpu=0)[0][0], {
            "gpu": "0", "UUID": m.gpus["0"]["uuid"], "pci_bus_id": "00000000:18:00.0",
            "device": "nvidia1", "minor_number": "1", "modelName": H100["name"], "Hostname": "lab1",
            "DCGM_FI_DRIVER_VERSION": "570.86.15"})
        report = audit("-", stdin=page.text.encode())
        self.assertEqual([(w["hold"], w["name"].split(":")[0]) for w in report["workloads"]],
                         [("process", "train.py")])

        m.set(1, xid=[13, 31])
        page = agent.until(lambda p: p.value("device_xid_events_total", gpu=1) == 2)
        self.assertEqual([page.value("DEV_XID_ERRORS", gpu=i) for i in (0, 1)], [0, 31])

    def test_an_old_driver_and_a_plain_card_give_what_they_have(self):
        m = self.build(library="nvml_old")
        m.set(0, BUSY, reserved=0, throttle=32, pcie_tx=5e6, nvlink_rx=1024e6)
        m.set(1, dict.fromkeys(("watts", "limit", "encoder", "pcie_tx", "nvlink_tx", "mig")), util=250)
        train = m.seat(0, m.start("python", "train.py"))
        page = self.agent().until(lambda p: p.find("PROF_NVLINK_RX_BYTES", gpu=0))
        self.assertEqual([page.value(name, gpu=0) for name in (
            "DEV_FB_USED", "DEV_CLOCK_THROTTLE_REASONS", "PROF_PCIE_TX_BYTES", "PROF_SM_ACTIVE")],
            [20000, 32, 5e6, None])
        self.assertAlmostEqual(page.value("PROF_NVLINK_RX_BYTES", gpu=0), 1024e6, delta=3e8)
        self.assertEqual(page.holders(), [f"train.py:{train.pid}"])
        for name in ("DEV_GPU_UTIL", "DEV_POWER_USAGE", "DEV_TOTAL_ENERGY_CONSUMPTION", "DEV_ENC_UTIL",
                     "PROF_PCIE_TX_BYTES", "PROF_NVLINK_TX_BYTES", "device_idle_since_seconds"):
            self.assertIsNone(page.value(name, gpu=1), name)

    def test_a_request_between_two_samples_shows_as_a_peak(self):
        m = self.build()
        agent = self.agent("--interval", "1m")
        since = agent.page().value("device_idle_since_seconds", gpu=0)
        self.assertAlmostEqual(since, time.time(), delta=60)
        m.set(0, request=f"{int(time.time() * 1000) + 2000} 37")
        agent.until(lambda p: p.value("device_activity_peak_percent", gpu=0) == 37, "2m")
        page = agent.until(lambda p: (p.value("device_idle_since_seconds", gpu=0) or 0) > since, "2m")
        self.assertEqual([page.value("DEV_GPU_UTIL", gpu=0),
                          page.value("device_activity_peak_percent", gpu=1)], [0, 0])

    def test_a_scraper_gets_all_the_time_between_its_scrapes(self):
        m = self.build(1)
        agent = self.agent()
        agent.page(None)
        m.set(0, BUSY)
        agent.until(lambda p: p.value("DEV_GPU_UTIL") == 96)
        m.set(0, IDLE)
        agent.until(lambda p: p.value("device_activity_peak_percent") == 0)
        for page in (agent.page(None), agent.page(None)):
            self.assertEqual(page.value("device_activity_peak_percent"), 96)
            self.assertTrue(0 < page.value("DEV_GPU_UTIL") < 96, page.text)
        for path, status in (("/metrics?window=1h", 400), ("/", 404)):
            with self.assertRaises(urllib.error.HTTPError) as refusal:
                urllib.request.urlopen(agent.url + path)
            self.assertEqual(refusal.exception.code, status)

    def test_slices_have_their_own_readings_and_holders(self):
        m = self.build(1)
        agent = self.agent()
        slices = {"0/0": (1, "3g.40gb", BUSY), "0/1": (9, "1c.2g.20gb", IDLE),
                  "0/2": (9, "1c.2g.20gb", IDLE)}
        for scope, (instance, profile, load) in slices.items():
            m.set(scope, load, instance=instance, name=f"{H100['name']} MIG {profile}", total=20000)
        names = [f"{name}:{m.seat(scope, m.start(name), 9000).pid}"
                 for scope, name in zip(slices, "abc")]
        m.set(0, mig=1, util=None, DeviceGetComputeRunningProcesses_v3=4)
        page = agent.until(lambda p: len(p.holders()) == 3 and p.find("PROF_SM_ACTIVE", GPU_I_ID=9))
        self.assertEqual([(own.get("GPU_I_ID"), own.get("GPU_I_PROFILE"), value)
                          for own, value in page.find("PROF_SM_ACTIVE")],
                         [("1", "3g.40gb", 0.88), ("9", "2g.20gb", 0)])
        self.assertEqual((page.holders(GPU_I_ID=1), page.holders(GPU_I_ID=9)), (names[:1], names[1:]))
        self.assertEqual((page.find("DEV_GPU_UTIL"), len(page.find("DEV_POWER_USAGE"))), ([], 1))
        m.set(0, mig=0, util=7)
        agent.until(lambda p: p.value("DEV_GPU_UTIL") == 7 and "GPU_I_ID" not in p.text)


class Faults(OnMachine):
    def test_each_error_costs_one_reading_or_one_gpu(self):
        for errors in (ERRORS[:9], ERRORS[9:]):
            with self.subTest(errors):
                self.setUp()
                m = self.build(len(errors) + 1)
                agent = self.agent()
                for gpu, code in enumerate(errors):
                    m.set(gpu, DeviceGetUtilizationRates=code)
                page = agent.until(lambda p: len(p.find("DEV_GPU_UTIL")) == 1)
                for gpu, code in enumerate(errors):
                    self.assertEqual(health(page, gpu=gpu), [FATAL.get(code, "well")], code)
                    self.assertEqual(page.value("DEV_POWER_USAGE", gpu=gpu) is None, code in FATAL)
                for gpu, code in enumerate(errors):
                    m.set(gpu, {"*": code})
                page = agent.until(lambda p: len(p.find("DEV_POWER_USAGE")) == 1)
                for gpu, code in enumerate(errors):
                    self.assertEqual(health(page, gpu=gpu), [FATAL.get(code, "failing")], code)
                    agent.wait_for_log(rf"warning: GPU {gpu} \(GPU-.*\(NVML error {code}\)")
                for gpu in range(len(errors)):
                    m.set(gpu, {"*": None}, DeviceGetUtilizationRates=None)
                agent.until(lambda p: len(p.find("DEV_GPU_UTIL")) == len(errors) + 1)
                agent.wait_for_log("every GPU is read again")

    def test_a_lost_gpu_keeps_its_xid_and_one_lost_from_the_start_is_reported(self):
        m = self.build(3)
        m.set(2, {"*": 15})
        agent = self.agent()
        m.set(0, {"*": 15}, xid=[79])
        page = agent.until(lambda p: p.value("DEV_XID_ERRORS", gpu=0) == 79
                           and not p.value("device_up", gpu=0))
        self.assertEqual((health(page), page.value("agent_troubles")), (["lost", "well", "lost"], 2))

    def test_a_hung_call_holds_up_neither_the_others_nor_the_end(self):
        m = self.build(3)
        m.set(2, hang="DeviceGetHandleByIndex_v2")
        agent = self.agent()
        m.set(0, hang="DeviceGetPowerUsage")
        m.set(1, BUSY)
        page = agent.until(lambda p: health(p) == ["hung", "well", "hung"])
        self.assertEqual([value for _, value in page.find("DEV_GPU_UTIL")], [96])
        agent.wait_for_log("GPU 0 .* is hung")
        m.set(0, hang=None)
        agent.until(lambda p: health(p) == ["well", "well", "hung"])

    def test_an_upgrade_is_followed_with_no_restart_and_spares_other_makers(self):
        m = self.build()
        m.add_amd("0000:c1:00.0", 2, **MI300X)
        agent = self.agent()
        m.set("driver", {"*": 18})
        page = agent.until(lambda p: health(p) == ["no-driver", "no-driver", "well"])
        self.assertEqual([value for _, value in page.find("DEV_GPU_UTIL")], [93])
        agent.wait_for_log("NVIDIA: the library and the loaded driver differ")
        m.gpus["0"], m.gpus["1"] = m.gpus["1"], m.gpus["0"]
        m.set("driver", {"*": None}, version="580.65.06")
        page = agent.until(lambda p: len(p.find("DEV_GPU_UTIL",
                                                DCGM_FI_DRIVER_VERSION="580.65.06")) == 2)
        self.assertEqual(health(page), ["well"] * 3)
        self.assertEqual(page.find("DEV_GPU_UTIL", minor_number=1)[0][0]["gpu"], "0")

    def test_a_driver_that_comes_late_is_waited_for(self):
        m = self.build()
        m.set("driver", Init_v2=9)
        agent = self.agent()
        self.assertEqual((agent.page().value("agent_troubles"), health(agent.page())), (1, []))
        m.set("driver", Init_v2=None)
        agent.until(lambda p: health(p) == ["well"] * 2)

    def test_refusals(self):
        env = self.build().env
        for words, *flags in (("from 1s to 1m", "--interval=0.5s"), ("are for --push", "--buffer=2"),
                              ("HOST:PORT", "--listen=9400"),
                              ("--role ingest", "--push=http://127.0.0.1:1"),
                              ("no-such", "--push=http://127.0.0.1:1", "--token-file=no-such")):
            self.assert_refused(words, "agent", *flags, env=env)
        (self.folder / "libnvidia-ml.so.1").write_text("no library")
        for command in (["agent"], ["top"], ["record"], ["serve", "--local", "--data", self.folder]):
            self.assert_refused("no GPU that can be read", *command,
                                env={**env, "LD_LIBRARY_PATH": str(self.folder)})


class Amd(OnMachine):
    def test_cards_and_their_processes_come_from_sysfs(self):
        m = self.build(0)
        m.add_amd("0000:0c:00.0", 2, **MI300X)
        plain = m.add_amd("0001:0c:00.0", 3, gpu_busy_percent=0, mem_info_vram_used=1 << 20,
                          device="0x740f",
                          power1_average=41000000, mem_busy_percent="N/A")
        train = m.start("python", "train.py")
        m.write(f"sys/class/kfd/kfd/proc/{train.pid}/vram_1002", f"{49 << 30}\n")
        m.write(f"sys/class/kfd/kfd/proc/{train.pid}/vram_1003", "0\n")
        agent = self.agent()
        page = agent.page()
        names = ("DEV_GPU_UTIL", "DEV_MEM_COPY_UTIL", "DEV_FB_USED", "DEV_FB_TOTAL", "DEV_POWER_USAGE",
                 "DEV_POWER_MGMT_LIMIT", "DEV_SM_CLOCK", "DEV_GPU_TEMP", "PROF_SM_ACTIVE",
                 "device_holders", "device_holder_memory_bytes")
        self.assertEqual([page.value(name, UUID="AMD-5d1f3c2a9b7e4410") for name in names],
                         [93, 41, 51200, 196608, 612, 750, 2100, 71, None, 1, 49 << 30])
        self.assertEqual([page.value(name, modelName="AMD Instinct MI210") for name in names],
                         [0, None, 1, None, 41, None, None, None, None, 0, None])
        self.assertEqual(page.holders(), [f"train.py:{train.pid}"])
        shutil.rmtree(plain)
        agent.until(lambda p: health(p) == ["well", "lost"])


if __name__ == "__main__":
    unittest.main()
