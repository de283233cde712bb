"""What the judge makes of the agent's own series, over simulated days."""

import json
import unittest

from harness import Case, audit, findings

START = 1767225600
HOUR = 3600
POD = "7c9e6679-7425-40de-944b-e07fc1f90ae7"


def holder(name, host="lab1", kind="process", started=START - HOUR):
    return {"holder_kind": kind, "holder": name, "holder_id": f"b-{name}-{started}",
            "holder_started": started, "user": "ada", "Hostname": host}


def lines(name, labels, value, at):
    text = ",".join(f'{key}="{value}"' for key, value in labels.items())
    return f"{name}{{{text}}} {value} {(START + at) * 1000}\n"


def gpu(at, index, holders=(), util=0, peak=None, mib=20000, host="lab1", **more):
    own = {"gpu": index, "UUID": f"GPU-{host}-{index}", "modelName": "NVIDIA H100 80GB HBM3",
           "Hostname": host, **more}
    readings = {"DCGM_FI_DEV_GPU_UTIL": util, "DCGM_FI_DEV_FB_USED": mib,
                "DCGM_FI_DEV_POWER_USAGE": 110 + 5 * util + at // 30 % 7 / 10,
                "gpureap_device_activity_peak_percent": peak or util,
                "gpureap_device_holders": sum(h.get("holder_kind") != "system" for h in holders)}
    return ("".join(lines(name, own, value, at) for name, value in readings.items())
            + "".join(lines("gpureap_device_holder_info", {**own, **h}, 1, at) for h in holders))


class Verdicts(Case):
    def judge(self, hours, report, *more):
        text = "".join(report(at) for at in range(0, hours * HOUR, 30))
        self.report = audit(self.write("log.prom", text), *more)
        return {w["name"]: w for w in self.report["workloads"]}

    def test_a_process_is_one_workload_on_all_its_gpus_and_sharers_split_one(self):
        run, books = holder("torchrun:7"), [holder("notebook:8"), holder("notebook:9")]
        found = self.judge(8, lambda at: gpu(at, 0, [run]) + gpu(at, 1, [run]) + gpu(at, 2, books))
        self.assertEqual({name: (w["hold"], w["class"], w["verdict"], w["gpus"], w["owner"], w["link"])
                          for name, w in found.items()},
                         {"torchrun:7": ("process", "training", "zombie", 2, "ada", "label"),
                          "notebook:8": ("process", "dev", "quiet", 0.5, "ada", "label"),
                          "notebook:9": ("process", "dev", "quiet", 0.5, "ada", "label")})
        self.assertIn("ps -f -p 7", findings(self.report)[0]["advice"])

    def test_one_that_ends_leaves_the_gpu_free_and_a_reused_pid_starts_afresh(self):
        def report(at):
            if at < 4 * HOUR + 30:
                return gpu(at, 0, [holder("a.py:7")], util=90 * (at > 3 * HOUR))
            return gpu(at, 0, mib=0) if at < 5 * HOUR else gpu(
                at, 0, [holder("a.py:7", started=START + 5 * HOUR)])
        self.judge(10, report)
        self.assertEqual([w["verdict"] for w in self.report["workloads"]], ["working", "suspect"])
        self.assertAlmostEqual(self.report["totals"]["gpu_hours"]["free"], 1, delta=0.02)

    def test_xorg_is_no_workload_and_hard_work_under_it_has_no_name(self):
        found = self.judge(8, lambda at: gpu(at, 0, [holder("Xorg:9", kind="system")], mib=900, util=3)
                           + gpu(at, 1, [holder("Xorg:9", kind="system")], mib=900, util=96))
        self.assertEqual([(name, w["hold"]) for name, w in found.items()], [("lab1 GPU 1", "inferred")])
        self.assertAlmostEqual(self.report["totals"]["gpu_hours"]["free"], 8, delta=0.02)

    def test_requests_too_short_for_a_mean_keep_a_server_alive(self):
        requests = {at * at * 30 % (60 * HOUR) for at in range(1, 400, 3)}
        found = self.judge(60, lambda at: gpu(at, 0, [holder("vllm:1")], peak=20 * (at in requests))
                           + gpu(at, 1, [holder("vllm:2")]))
        self.assertEqual([bool(w["findings"]) for w in found.values()], [False, True])
        self.assertEqual([d["mean_util_pct"] for d in self.report["devices"]], [0, 0])

    def test_life_on_the_host_stops_the_clock_of_that_holder_alone(self):
        def report(at):
            return "".join(gpu(at, 0, [holder("a.py:7", host)], host=host)
                           + lines("gpureap_holder_lively_seconds_total", holder("a.py:7", host),
                                   5 * (at // (2 * HOUR)) * (host == "lab1"), at)
                           for host in ("lab1", "lab2"))
        self.judge(9, report)
        self.assertEqual([(w["id"][:4], w["verdict"]) for w in self.report["workloads"]],
                         [("lab1", "quiet"), ("lab2", "zombie")])

    def test_a_gpu_that_hangs_may_be_where_it_works(self):
        run = holder("torchrun:7")
        xid = {"gpu": 1, "UUID": "GPU-lab1-1", "Hostname": "lab1"}
        found = self.judge(8, lambda at: gpu(at, 0, [run]) + (
            gpu(at, 1, [run], util=90) if at < HOUR else lines("DCGM_FI_DEV_XID_ERRORS", xid, 0, at)))
        self.assertEqual(found["torchrun:7"]["findings"], [])
        self.assertGreater(self.report["totals"]["gpu_hours"]["unknown"], 13)

    def test_a_pod_is_found_by_its_uid_alone(self):
        pod = {"kind": "Pod", "apiVersion": "v1",
               "metadata": {"name": "chat-0", "namespace": "vision", "uid": POD},
               "spec": {"nodeName": "lab1", "containers": [
                   {"name": "c", "resources": {"limits": {"nvidia.com/gpu": "1"}}}]},
               "status": {"phase": "Running", "startTime": "2025-12-31T00:00:00Z"}}
        pods = self.write("pods.json", json.dumps({"kind": "List", "apiVersion": "v1", "items": [pod]}))
        found = self.judge(8, lambda at: gpu(at, 0, mib=0) + gpu(at, 1, [{}], pod_uid=POD) + lines(
            "gpureap_holder_lively_seconds_total", {"pod_uid": POD}, at // HOUR, at), pods)
        self.assertEqual([(name, w["tenant"], w["link"], w["verdict"]) for name, w in found.items()],
                         [("chat-0", "vision", "label", "quiet")])


if __name__ == "__main__":
    unittest.main()
