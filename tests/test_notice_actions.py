"""Warnings of a stop, what comes of them, and when one counts as delivered."""

import threading
import unittest

import acting
from acting import URL
from noticing import EVIDENCE, now, wait_until


class Warnings(acting.Case):
    def delivered(self, action):
        return self.service.sql("SELECT delivered_ms FROM actions WHERE id = ?", action)[0][0]

    def events(self, path="/acme"):
        self.settle()
        return [(item["name"], item["event"]) for item in self.hook.items(path)]

    def test_a_warning_says_what_when_why_and_how_to_answer(self):
        self.start()
        workload = self.workload()
        action = self.act(workload, checkpoints=1)
        wait_until(lambda: self.delivered(action))
        (item,), (operators,) = self.heard("warning"), self.heard("warning", "/")
        self.assertEqual((item["action_id"], item["final"], item["not_before"], item["evidence"]),
                         (action, False, "2027-01-15T08:00:00Z", EVIDENCE))
        for words in ("ask it to save, and then requeue and hold it, not before 2027-01-15 08:00 UTC",
                      *EVIDENCE, f"gpureap snooze --id {workload} --for 4h --server {URL}",
                      "gpureap exempt", f"To keep it:  {URL}/link?key="):
            self.assertIn(words, item["text"])
        self.assertNotIn("link", operators["text"])
        self.assertEqual(self.count("events", "action = 'notice.delivered' AND owner = 'ada'"), 1)

        self.act(self.workload("dev", **{"class": "dev"}), reason="time-limit", is_final=1)
        item = self.heard("warning", count=2)[1]
        self.assertRegex(item["text"], r"(?s)^This cannot be undone: job dev .*time limit of its "
                         r"class, dev: it has run since .*gpureap extend")
        self.assertRegex(self.hook.posts("/acme")[1].json["summary"], "^This cannot be undone")

    def test_all_are_told_in_full_at_once_whatever_the_digest_and_template(self):
        self.write("url", self.hook.url + "/slack")
        self.write("short", "{name}")
        self.start(acme=[{"slack_file": "url"}], digest="1h", templates={"finding": "short"})
        with self.fleet() as fleet:
            fleet.flag("first")
        wait_until(lambda: self.count("told", "heard > 0") == 2)
        self.assertIn("A separate warning comes before any stop", self.hook.items()[0]["next"])
        with self.fleet() as fleet:
            for i in range(25):
                acting.action(fleet.db, fleet.workload(f"<job-{i}>", stream=acting.STALE),
                              is_final=i == 24)
        wait_until(lambda: self.count("actions", "delivered_ms > 0") == 25)
        texts = [post.json["text"] for post in self.hook.posts("/slack")[1:]]
        self.assertEqual([text.count("To snooze:") for text in texts], [10, 10, 5])
        self.assertRegex(texts[0], r"^\[gpureap\] Some of this cannot be undone: 10 to be stopped\n\n"
                         "This cannot be undone: job &lt;job-24&gt;")

    def test_only_its_owner_or_tenant_counts(self):
        alerts = [{"alertmanager": self.hook.url}]
        for number, settings in enumerate([{"trial": True}, {"acme": alerts}]):
            self.start(**settings)
            action = self.act(self.workload(f"job-{number}"))
            self.heard("warning", "/", number + 1)
            self.settle()
            self.assertIsNone(self.delivered(action))
        alert = self.hook.posts("/api/v2/alerts")[0].json[0]
        self.assertEqual(alert["labels"]["alertname"], "GpuStopWarning")
        self.assertNotIn("key=", alert["annotations"]["description"])
        self.start()
        wait_until(lambda: self.count("actions", "delivered_ms > 0") == 2)

    def test_a_late_delivery_counts_only_for_the_warning_that_it_was(self):
        self.start()
        gate = threading.Semaphore(0)
        self.addCleanup(gate.release, 9)
        self.hook.answer = lambda post: (post.path != "/acme" or gate.acquire()) and 200
        with self.fleet() as fleet:
            again, held = (acting.action(fleet.db, fleet.workload(name, stream=acting.STALE))
                           for name in ("again", "held"))
        self.heard("warning")
        self.move(again, "notice", warned_ms=2000)
        self.move(held, "held")
        gate.release()
        self.heard("warning", count=3)
        self.assertEqual((self.delivered(again), self.delivered(held)), (None, None))
        gate.release(9)
        wait_until(lambda: self.delivered(again))
        self.assertEqual([item["name"] for item in self.heard("called-off")], ["held"])
        self.assertIsNone(self.delivered(held))

    def test_a_refused_warning_does_not_count_and_is_offered_again(self):
        self.hook.answer = lambda post: 400 if post.path == "/acme" else 200
        self.start(repeat_after="0.1s")
        action = self.act(self.workload())
        self.heard("warning", count=2)
        self.assertIsNone(self.delivered(action))
        self.hook.answer = lambda post: 200
        wait_until(lambda: self.delivered(action))

    def test_each_ending_is_told_once(self):
        self.start()
        endings = {"stopped": "stopped", "worked": "called-off", "undone": "undone", "resumed": None,
                   "freed": "stopped", "checkpoint-failed": "checkpoint-failed"}
        actions = {name: self.act(self.workload(name)) for name in endings}
        self.act(self.workload("never-warned"), "ended", outcome="worked")
        self.act(self.workload("long-ago"), "stopped", stopped_ms=now() - 30 * acting.HOUR)
        wait_until(lambda: self.count("actions", "delivered_ms > 0") == len(endings))
        for name, action in actions.items():
            self.move(action, name if name == "stopped" else "ended", problem="Its hook said no.",
                      outcome=None if name == "stopped" else name)
        expected = [(name, event) for name, last in endings.items() for event in ("warning", last)
                    if event]
        self.assertCountEqual(self.events(), expected)
        texts = {item["name"]: item["text"] for item in self.hook.items("/acme")}
        self.assertRegex(texts["stopped"], r"(?s)/link\?key=.*gpureap resume --id")
        self.assertNotIn("resume --id", texts["freed"])
        self.assertIn("Its hook said no.", texts["checkpoint-failed"])
        self.start()
        self.assertCountEqual(self.events(), expected)

    def test_only_a_signed_webhook_is_told_to_reclaim(self):
        self.start()
        workload = self.workload("rack", hold="lease")
        task = self.ask(workload, "task", action=self.act(workload, "handed"))
        (item,), (unsigned,) = self.heard("reclaim"), self.heard("task", "/")
        self.assertEqual((item["order_id"], unsigned["order_id"]), (task, task))
        self.assertIn("Gpureap-Signature", self.hook.posts("/acme")[0].headers)
        self.assertIn(f"gpureap approve {task} --refuse", item["text"])

    def test_a_reclaim_that_waits_is_not_sent_once_it_is_paused_or_called_off(self):
        self.hook.answer = lambda post: 503 if post.path == "/acme" else 200
        self.start(attempts=100)
        workload = self.workload("rack", hold="lease")
        task = self.ask(workload, "task", action=self.act(workload, "handed"))
        self.heard("reclaim")
        pause = self.ask(workload, "pause", state="granted")
        wait_until(lambda: self.count("notices", "state = 'withdrawn'"))
        self.settle()
        self.service.sql("UPDATE orders SET state = 'withdrawn' WHERE id = ?", pause)
        self.heard("reclaim", count=len(self.hook.items("/acme")) + 1)
        self.service.sql("UPDATE orders SET state = 'withdrawn' WHERE id = ?", task)
        self.settle()
        self.assertEqual(self.count("bulletins", "tie = 'tenant' AND queued_ms > 0"), 0)

    def test_a_request_goes_to_those_who_may_approve_it(self):
        self.start()
        mine, managed = self.workload("mine"), self.workload("managed")
        self.ask(mine, "exempt", until_ms=acting.DUE * 2, asked_by="token:7", reason="a demo\x1b")
        self.ask(managed, "action", action=self.act(managed, "held", warned_ms=None))
        self.assertEqual(self.events(), [("managed", "request")])
        exemption, action = self.heard("request", "/", 2)
        self.assertRegex(exemption["text"], r"(?s)an exemption of mine until .*token:7: a demo\\")
        self.assertIn("the plan to requeue and hold it", action["text"])
        self.assertEqual((action["link"], bool(self.heard("request")[0]["link"])), (None, True))


if __name__ == "__main__":
    unittest.main()
