"""The ladder in a service that has leases and no scheduler, so that it ends in a task."""

import json
import time
import unittest
from urllib.parse import unquote_plus

from exporters import Exporter
from fleets import HOUR, MINUTE, minutes_ago, now_ms
from reclaiming import HASTY, Reclaiming, readings
from serving import wait_until


class Tasks(Reclaiming):
    def begin(self, tenants, *more, **settings):
        """Each tenant leases one host, of its own name."""
        self.utils, exporter = dict.fromkeys(tenants, 0), Exporter(self, "")
        exporter.page = lambda: "".join(readings(host, 0, util) for host, util in
                                        {**self.utils, **dict.fromkeys("vwxyz", 90)}.items()).encode()
        leases = [{"tenant": name, "hosts": name} for name in tenants] + [
            {"tenant": "busy", "hosts": list("vwxyz")}]
        self.enforce(exporter, tenants, *more, leases=leases, **settings)

    def name(self, tenant):
        return wait_until(lambda: self.service.items("workloads", tenant=tenant))[0]["name"]

    def request(self, tenant, kind):
        [(order,)] = wait_until(lambda: self.service.sql(
            "SELECT id FROM orders WHERE tenant = ? AND kind = ? AND state = 'requested'",
            tenant, kind))
        return order

    def test_a_task_follows_notice_grace_and_any_approval(self):
        self.begin({"acme": {}, "managed": {"approve": True}, "watched": {"mode": "notify"}})
        acme, managed = self.name("acme"), self.name("managed")
        self.await_action(acme, "handed")
        wait_until(lambda: [i for i in self.hook.items() if i["event"] == "reclaim"], "the webhook")
        self.command("approve", self.request("acme", "task"))
        self.await_action(acme, "ended", outcome="freed")
        self.assertEqual(self.story(acme), ["notice", "grace", "handed", "requested", "ended"])
        self.await_action(managed, "grace", "approval")
        self.command("approve", self.request("managed", "action"))
        self.await_action(managed, "handed")
        task = self.request("managed", "task")
        self.command("snooze", managed, "--for", "1h")
        self.await_action(managed, "ended", outcome="withdrawn")
        self.assertEqual(self.service.sql("SELECT state FROM orders WHERE id = ?", task),
                         [("withdrawn",)])
        self.assertEqual((len(self.actions(acme)), self.actions(self.name("watched"))), (1, []))

    def test_work_too_new_to_be_judged_stops_it(self):
        self.begin({"acme": {"approve": True}}, lateness="10s")
        acme = self.name("acme")
        self.await_action(acme, "grace", "approval")
        self.utils["acme"] = 90
        scraped = self.source(self.service)["samples"]
        wait_until(lambda: self.source(self.service)["samples"] > scraped + 3 * 18,
                   "the work to be seen")
        self.command("approve", self.request("acme", "action"))
        wait_until(lambda: self.actions(acme)[0][1] != "approval", "the approval to be seen")
        self.assertIn(self.actions(acme)[0], [("grace", "fresh-data", None), ("grace", "verdict", None),
                                              ("ended", None, "worked")])

    def test_a_notice_that_fails_starts_no_grace(self):
        self.begin({"acme": {}})
        self.hook.answer = lambda _: 503
        acme = self.name("acme")
        self.await_action(acme, "notice", "notice")
        self.service.kill()
        self.service.start()
        self.hook.answer = lambda _: 200
        self.await_action(acme, "handed")
        self.assertEqual(self.story(acme)[:3], ["notice", "grace", "handed"])


class Superseded(Reclaiming):
    """Each v2 has taken its v1's requests, which come in bursts."""

    def page(self):
        if not self.bursts or time.time() - self.bursts[-1] > 2.5:
            self.bursts.append(time.time())
        pods = {name: (0, 5) if name.endswith("v1") else (40, len(self.bursts)) for name in self.pods}
        return "".join(
            readings(host, 0, util, namespace="ml", pod=name) +
            f'vllm:request_success_total{{namespace="ml",pod="{name}"}} {requests}\n'
            for host, (name, (util, requests)) in zip("abcd", pods.items())).encode()

    def answer(self, path):
        data = {"resultType": "matrix", "result": []}
        if "accuracy" in path:
            data = {"resultType": "vector", "result": [{"metric": {}, "value": [1, self.accuracy]}]}
        return 200, json.dumps({"status": "success", "data": data}).encode()

    def test_it_is_retired_only_once_its_successor_is_good_enough(self):
        self.bursts, self.accuracy = [], "0.5"
        self.pods = ["chat-v1", "chat-v2", "talk-v1", "talk-v2"]
        exporter, prometheus = Exporter(self, ""), Exporter(self, "")
        exporter.page = self.page
        prometheus.answer = lambda _: self.answer(prometheus.asking.path)
        quality = {"query": 'accuracy{namespace="{namespace}",model="{name}"}', "at_least": 0.9}
        self.enforce(exporter, {"acme": {}}, {"serving_after": "6s", "quality": quality},
                     classes={"serving": HASTY["dev"]},
                     classify=[{"namespace": "ml", "class": "serving"}],
                     leases=[{"tenant": "acme", "hosts": list("abcd")}],
                     telemetry=[{"scrape": exporter.url, "interval": "1s"},
                                {"prometheus": f"http://{prometheus.address}"}])
        self.await_action("chat-v1", "held", "successor")
        self.await_action("talk-v1", "held", "successor")
        self.pods[3] = "other"
        wait_until(lambda: self.service.sql(
            "SELECT 1 FROM workloads WHERE name = 'talk-v2' AND live = 0"))
        self.await_judged(self.service, now_ms())
        self.assertEqual(self.story("chat-v1"), [])
        asked = [unquote_plus(path) for path in prometheus.paths if "accuracy" in path]
        self.assertIn('/api/v1/query?query=accuracy{namespace="ml",model="chat-v2"}', asked)
        self.accuracy = "0.95"
        self.await_action("chat-v1", "handed")
        self.assertEqual((self.actions("chat-v2"), self.story("talk-v1")), ([], []))


class Defaults(Reclaiming):
    def test_the_default_slot_and_lateness_let_it_act(self):
        kinds = {"dead": lambda minute: 0, "probed": lambda minute: 2 * (minute % 7 == 0),
                 "revived": lambda minute: 90 * (minute < 3), "hung": lambda minute: 100,
                 **{f"busy{letter}": lambda minute: 90 - minute % 9 for letter in "abcdef"}}
        self.enforce(Exporter(self, ""), {"acme": {}}, slot="1m", lateness="5m", telemetry=[],
                     classes={}, classify=[{"namespace": "training", "class": "training"}],
                     leases=[{"tenant": "acme", "hosts": list(kinds)}])
        lines, end_ms = [], minutes_ago(1)
        for minute in range(5 * HOUR // MINUTE, -1, -1):
            for name, kind in kinds.items():
                util = 90 - minute % 9 if minute > 240 else kind(minute)
                watts = 115 if util == 100 else 70 + 5 * util
                labels = (f'{{gpu="0",UUID="GPU-{name}",modelName="NVIDIA H100 80GB HBM3",'
                          f'Hostname="{name}",namespace="training",pod="{name}"}}')
                values = {"DEV_GPU_UTIL": util, "DEV_FB_USED": 30000,
                          "DEV_POWER_USAGE": watts + minute % 3,
                          "DEV_MEM_COPY_UTIL": util // 2 * (util < 100),
                          "PROF_DRAM_ACTIVE": util / 200 * (util < 100),
                          "PROF_PIPE_TENSOR_ACTIVE": util / 200 * (util < 100)}
                lines += [f"DCGM_FI_{key}{labels} {value} {end_ms - minute * MINUTE}"
                          for key, value in values.items()]
        self.send(self.service, self.service.token("ingest"), lines)
        self.await_judged(self.service, end_ms - 5 * MINUTE)
        self.service.kill()  # Or the ladder would rest for a slot.
        self.service.start()
        for name in "dead", "probed", "hung":
            self.await_action(name, "handed")
        self.await_action("revived", "grace", "fresh-data")


if __name__ == "__main__":
    unittest.main()
