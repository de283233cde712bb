"""Whose a GPU process is, with real processes."""

import os
import pwd
import shutil
import time
import unittest
from pathlib import Path

from harness import BINARY
from machine import OnMachine

USER = pwd.getpwuid(os.getuid()).pw_name
CONTAINER = "3f2a9c1b7d4e" + "0" * 52
POD = "7c9e6679-7425-40de-944b-e07fc1f90ae7"
KERNEL = ("python", "-m", "ipykernel_launcher", "-f", "kernel.json")


def by_gpu(page, count):
    return [page.holders(gpu=gpu) for gpu in range(count)]


class Workloads(OnMachine):
    def test_it_is_the_process_with_its_workers_or_the_kernel(self):
        m = self.build(8)
        shell = m.start("sshd: ada@pts/0").start("tmux", "new").start("-bash")
        loop = shell.start("bash", "sweep.sh")
        lone = m.seat(0, loop.start("python", "train.py", "--key", "secret"))
        launcher = shell.start("python", "/usr/bin/torchrun", "big.py")
        m.seat(1, launcher.start("python", "-u", "big.py"))
        m.seat(2, launcher.start("sh", "rank.sh").start("python", "-u", "big.py"))
        pool = shell.start("python", "pool.py")
        m.seat(3, pool.start("python", "pool.py"))
        m.seat(3, pool.start("python", "-c", "from multiprocessing.spawn import spawn_main"))
        hub = m.start("python", "/usr/bin/jupyterhub").start("python", "/usr/bin/jupyterhub-singleuser")
        kernels = [m.seat(4, hub.start(*KERNEL)), hub.start(*KERNEL)]
        m.seat(4, kernels[1].start("python", "cell.py"))
        editor = m.start("/home/ada/.vscode-server/node", "server-main.js")
        debugged = m.seat(5, editor.start("python", "debug.py"))
        xorg = m.seat(6, m.start("/usr/lib/xorg/Xorg"), 400, "graphics")
        m.seat(6, m.start("xclock"), 20, "graphics")
        m.seat(7, m.start("nvidia-cuda-mps-server"), 30)
        client = m.seat(7, shell.start("./simulate"), kind="mps")
        page = self.agent().page()
        self.assertEqual(by_gpu(page, 8), [
            [f"train.py:{lone.pid}"], [f"torchrun:{launcher.pid}"], [f"torchrun:{launcher.pid}"],
            [f"pool.py:{pool.pid}"], sorted(f"notebook:{k.pid}" for k in kernels),
            [f"debug.py:{debugged.pid}"], [f"Xorg:{xorg.pid}"], [f"simulate:{client.pid}"]])
        self.assertEqual([value for _, value in page.find("device_holders")], [1, 1, 1, 1, 2, 1, 0, 1])
        self.assertEqual(page.value("device_holder_info", gpu=6, holder_kind="system"), 1)
        self.assertEqual(page.value("device_holder_memory_bytes", gpu=3, user=USER), 40000 << 20)
        self.assertEqual(len(page.find("DEV_POWER_USAGE")), 8)
        self.assertNotIn("secret", page.text)

    def test_windows_are_the_desktops_unless_their_program_computes_too(self):
        m = self.build(4)
        m.set(0, display=1)
        window, render = m.start("some-terminal"), m.start("python", "render.py")
        m.seat(0, m.seat(0, window, 40), 40, "graphics")
        m.seat(1, m.seat(2, render), 6, "graphics")
        headless = m.seat(3, m.start("python", "sim.py"), 3000, "graphics")
        page = self.agent().page()
        self.assertEqual([(own["holder_kind"], own["holder"])
                          for own, _ in page.find("device_holder_info")],
                         [("system", f"some-terminal:{window.pid}"),
                          ("process", f"render.py:{render.pid}"),
                          ("process", f"render.py:{render.pid}"),
                          ("process", f"sim.py:{headless.pid}")])

    def test_a_process_that_cannot_be_read_holds_up_neither_the_start_nor_the_end(self):
        m = self.build(1)
        stuck = m.seat(0, m.start("python", "stuck.py"))
        m.disguise({})
        (m.root / f"proc/{stuck.pid}/cmdline").unlink()
        os.mkfifo(m.root / f"proc/{stuck.pid}/cmdline")
        page = self.agent().page()
        self.assertEqual([page.value(name)
                          for name in ("DEV_FB_USED", "device_holders", "agent_troubles")],
                         [20000, None, 1])

    def test_cgroups_and_ancestors_name_jobs_pods_and_containers(self):
        m = self.build(8)
        v1, v2, named, unnamed = (m.seat(gpu, m.start("python", "job.py")) for gpu in (0, 0, 1, 2))
        m.seat(3, m.start("slurmstepd: [9.batch]").start("bash", "slurm_script").start("python",
                                                                                       "job.py"))
        inits = [m.start("sh", "entry.sh") for _ in range(4)]
        served, typed, beside_sshd = (m.seat(4, inits[0].start("python", "/usr/bin/vllm", "serve")),
                                      m.seat(5, inits[1].start(*KERNEL)),
                                      m.seat(6, inits[2].start("python", "own.py")))
        visited, visitor = m.seat(7, inits[3].start("python", "own.py")), m.start("bash")
        groups = {v1: "4:devices:/slurm/uid_1/job_7/step_0\n0::/\n",
                  v2: "0::/system.slice/slurmstepd.scope/job_8/step_0/user/task_0\n",
                  named: f"0::/kubepods/burstable/pod{POD}/{CONTAINER}\n",
                  unnamed: f"4:memory:/kubepods/pod{POD.replace('7', '8')}/{CONTAINER}\n"}
        families = [(inits[0], served), (inits[1], typed),
                    (inits[2], beside_sshd, inits[2].start("sshd")),
                    (inits[3], visited, visitor)]
        for i, family in enumerate(families):
            groups |= dict.fromkeys(family, f"0::/system.slice/docker-{CONTAINER[:-1]}{i}.scope\n")
        groups[typed] = groups[inits[1]] = f"0::/user@65534.service/libpod-{CONTAINER[:-1]}1.scope\n"
        disguises = {puppet: {"cgroup": text} for puppet, text in groups.items()}
        for init in inits:
            disguises[init]["status"] = f"Uid:\t{os.getuid()}\nNSpid:\t{init.pid}\t1\n"
        m.disguise(disguises)
        (m.root / f"var/log/pods/vision_chat-0_{POD}").mkdir(parents=True)
        page = self.agent().page()
        self.assertEqual(by_gpu(page, 7), [["7", "8"], [POD], [POD.replace("7", "8")], ["9"],
                                           ["vllm:3f2a9c1b7d4e"], [f"notebook:{typed.pid}"],
                                           [f"own.py:{beside_sshd.pid}"]])
        self.assertEqual([own["hpc_job"] for own, _ in page.find("DEV_GPU_UTIL", hpc_user=USER)],
                         ["7", "8", "9"])
        self.assertEqual(page.value("DEV_GPU_UTIL", gpu=1, namespace="vision", pod="chat-0"), 0)
        self.assertEqual(page.value("device_holder_info", gpu=4, holder_kind="container", user=None), 1)
        self.assertEqual(page.value("device_holder_info", gpu=5, user=pwd.getpwuid(65534).pw_name), 1)
        self.assertEqual(page.holders(gpu=7, user=None), [f"own.py:{visited.pid}"])

    def test_a_pid_of_another_namespace_is_nobodys(self):
        m = self.build(3)
        real, namesake = m.seat(0, m.start("python", "real.py")), m.seat(1, m.start("python",
                                                                                    "other.py"))
        m.set(2, compute=["4194303 900 ghost"])
        m.disguise({namesake: {"maps": "1000-2000 r--p 0 0:0 1 /usr/lib/libc.so.6\n"}}, is_host=False)
        page = self.agent().page()
        self.assertEqual(by_gpu(page, 3), [[f"real.py:{real.pid}"], [], []])
        self.assertEqual([value for _, value in page.find("device_has_unknown_holder")], [0, 1, 1])

    def test_a_long_list_is_read_whole_and_one_that_fails_is_missing(self):
        m = self.build()
        last = m.start("python", 'q"uo\\te\n.py')
        m.set(0, compute=[*(f"{4190000 + i} 1 ghost" for i in range(90)), f"{last.pid} -1"])
        m.set(1, DeviceGetComputeRunningProcesses_v3=999)
        agent = self.agent()
        page = agent.page()
        self.assertEqual(page.holders(), [rf'q\"uo\\te\\x0a.py:{last.pid}'])
        self.assertEqual((page.find("device_holder_memory_bytes"), page.value("device_holders", gpu=1)),
                         ([], None))
        last.signal(9)
        agent.until(lambda p: not p.holders())

    @unittest.skipIf(os.getuid() != 0, "only root can be another user")
    def test_it_needs_no_root(self):
        m = self.build()
        train = m.seat(0, m.start("python", "train.py"))
        self.folder.chmod(0o755)
        binary = shutil.copy(BINARY, self.folder)
        shutil.copy(Path(m.env["LD_LIBRARY_PATH"]) / "libnvidia-ml.so.1", self.folder)
        page = self.agent(env={"LD_LIBRARY_PATH": str(self.folder)}, executable=binary,
                          user=65534).page()
        self.assertEqual(page.value("DEV_FB_USED", gpu=0), 20000)
        if os.stat("/proc/self/ns/pid").st_ino == 0xEFFFFFFC:
            self.assertEqual(page.holders(user="root"), [f"train.py:{train.pid}"])
            self.assertEqual(len(page.find("holder_cpu_seconds_total")), 1)
        self.assertEqual(page.find("holder_io_bytes_total"), [])


class Life(OnMachine):
    def test_a_workers_cpu_time_and_io_and_typing_are_signs_of_life(self):
        m = self.build(4)
        terminal = self.terminal()
        holders = [m.seat(gpu, m.start("python", f"{gpu}.py", start_new_session=True))
                   for gpu in range(4)]
        workers = [holder.start("python", "worker.py") for holder in holders[:2]]
        holders[2].do(f"tty = os.open({terminal.name!r}, os.O_RDWR)")
        os.utime(terminal.name, (time.time() - 600,) * 2)
        agent = self.agent()

        def of(page, name):
            return [page.value(name, holder=f"{i}.py:{h.pid}") for i, h in enumerate(holders)]

        def lively(gpu):
            return lambda page: of(page, "holder_lively_seconds_total")[gpu]

        def computing(page):
            workers[0].do("end = time.process_time() + 0.5\n"
                          "while time.process_time() < end: bytearray(40 << 20)")
            return lively(0)(page)

        time.sleep(1.5)
        os.write(terminal.master, b"ls\n")
        holders[2].do("os.read(tty, 9)")
        workers[1].do("open('/dev/zero', 'rb').read(200 << 20)")
        agent.until(computing)
        page = agent.until(lambda p: lively(1)(p) and lively(2)(p))
        self.assertEqual(lively(3)(page), 0)
        self.assertGreater(of(page, "holder_cpu_seconds_total")[0], 0.2)
        self.assertGreater(of(page, "holder_io_bytes_total")[1], 200 << 20)
        self.assertAlmostEqual(of(page, "holder_terminal_input_seconds")[2], time.time(), delta=200)
        self.assertIsNone(of(page, "holder_terminal_input_seconds")[3])


if __name__ == "__main__":
    unittest.main()
