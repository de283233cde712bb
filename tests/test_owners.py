"""Owners stay in charge: orders by the API, the command line and a notice's link; and quotas."""

import base64
import hashlib
import hmac
import json
import re
import subprocess
import unittest
from html.parser import HTMLParser
from urllib.parse import urlencode

import acting
import harness
import openapi
from acting import URL
from ledgers import DAY, Ledger
from noticing import HOUR, now, wait_until

LIMITS = {"reclaim": {"url": URL, "time_limits": {"enabled": True}}}


class Case(acting.Case):
    def start(self, more=LIMITS, **settings):
        super().start({"poll_interval": "0.1s", **more}, **settings)
        token = self.service.token
        self.admin = self.service.admin = token()
        self.ada, self.acme = token("user", user="ada"), token("tenant", tenant="acme")

    def post(self, path, token, status=200, **body):
        reply = self.service.request("POST", "/api/v1/" + path, token, json.dumps(body))
        self.assertEqual(reply.status, status, reply.text)
        route = "/api/v1/" + re.sub(r"\d+", "{id}", path)
        openapi.check_reply(reply, openapi.DOCUMENT["paths"][route]["post"])
        return reply.json

    def give(self, kind, workload, length=None, token=None, status=200, **body):
        return self.post("orders", token or self.ada, status, kind=kind, workload=workload,
                         **{"for": length, **body})

    def decide(self, order, verb, token, status=200, **body):
        return self.post(f"orders/{order['id']}/{verb}", token, status, **body)

    def cli(self, token, *args, status=0):
        done = harness.run(*args, env={"GPUREAP_TOKEN": token, "GPUREAP_SERVER": self.service.url})
        self.assertEqual(done.returncode, status, done.stderr)
        return " ".join((done.stdout + done.stderr).split())

    def stopped(self, name="4711"):
        """A second stop that is under way keeps the ladder from carrying out a resume."""
        workload = self.workload(name, live=0)
        self.act(workload, "stopped", stopped_ms=now())
        self.act(workload, "stopping")
        return workload


class Orders(Case):
    def test_bounds_count_repeated_orders(self):
        self.start()
        workload = self.workload()

        def states(kind, *lengths):
            return [self.give(kind, workload, n, reason="why")["state"] == "granted" for n in lengths]
        self.assertEqual(states("extend", "1d", "1d", "1s"), [True, True, False])
        self.assertEqual(states("exempt", "15d", "14d"), [False, True])
        self.assertEqual(states("snooze", "20h", "20h"), [True, True], "overlaps count once")
        for days, is_granted in (1, False), (40, True):
            self.service.sql("UPDATE orders SET decided_ms = decided_ms - ?1, until_ms = until_ms - ?1 "
                             "WHERE kind = 'snooze'", days * DAY)
            self.assertEqual(states("snooze", "5h"), [is_granted])
        self.assertIn("still waits", self.give("extend", workload, "1h", status=409)["error"])

    def test_withdrawing_gives_back_only_the_time_that_is_left(self):
        self.start()
        workload = self.workload()
        snooze = self.give("snooze", workload, "24h")
        self.service.sql("UPDATE orders SET decided_ms = decided_ms - ?", 10 * HOUR)
        self.decide(snooze, "withdraw", self.acme, 403)
        self.assertEqual(self.decide(snooze, "withdraw", self.ada)["state"], "withdrawn")
        self.decide(snooze, "withdraw", self.ada, 409)
        self.assertEqual([self.give("snooze", workload, n)["state"] for n in ("15h", "13h")],
                         ["requested", "granted"])

    def test_past_a_bound_only_another_admin_decides(self):
        self.start()
        workload, other = self.workload(), self.service.token()
        order = self.give("snooze", workload, "2d", self.admin, reason="a demo")
        self.assertIn("past the bound of 24 h", order["answer"])
        for token in self.admin, self.acme, self.ada:
            self.decide(order, "approve", token, 403)
        self.assertEqual(self.decide(order, "approve", other, note="Fine.")["answer"], "Fine.")
        self.decide(order, "refuse", other, 409)
        refused = self.decide(self.give("exempt", workload, "30d", reason="x"), "refuse", other)
        self.assertEqual(
            [(e["action"], e["actor"]) for e in self.service.items("events", self.ada)][::-1],
            [("snooze.requested", "token:1"), ("snooze.granted", "token:4"),
             ("exempt.requested", "token:2"), ("exempt.refused", refused["decided_by"])])

    def test_a_tenant_decides_its_own_actions_and_tasks(self):
        self.start()
        rival = self.service.token("tenant", tenant="rival")
        for kind, rung, verb, state in [("action", "grace", "approve", "granted"),
                                        ("task", "handed", "refuse", "refused")]:
            workload = self.workload(kind)
            order = {"id": self.ask(workload, kind, action=self.act(workload, rung))}
            self.decide(order, verb, rival, 404)
            self.decide(order, verb, self.ada, 403)
            self.decide(order, "withdraw", self.admin, 409)
            self.assertEqual(self.decide(order, verb, self.acme)["state"], state)

    def test_a_request_lapses(self):
        self.start()
        order = self.give("snooze", self.workload(), "2d")
        self.service.sql("UPDATE orders SET until_ms = 5")
        self.decide(order, "approve", self.admin, 409)
        wait_until(lambda: self.count("events", "action = 'snooze.withdrawn' AND actor = 'gpureap'"))

    def test_refusals_name_the_cause_and_change_nothing(self):
        self.start({})
        own, ended, final = self.workload(), self.workload("old", live=0), self.workload("x", live=0)
        self.act(final, "stopped", is_final=1)
        for status, words, kind, workload, length, more in [
            (404, "no such workload", "snooze", self.workload("bob's", owner="bob"), "1h", {}),
            (400, "needs a workload", "snooze", None, "1h", {}),
            (400, "kind: expected snooze", "pause", own, "1h", {}),
            (400, "kind: expected snooze", "action", own, None, {}),
            (400, "needs an end", "exempt", own, None, {"reason": "why"}),
            (400, "needs a reason", "exempt", own, "1h", {"reason": " "}),
            (400, "has passed", "snooze", own, None, {"until": "2001-01-01"}),
            (400, "not both", "snooze", own, "1h", {"until": "2099-01-01"}),
            (400, "ten years", "snooze", own, "9999d", {}),
            (400, "for: expected a duration", "snooze", own, 4, {}),
            (400, 'unknown key "state"', "snooze", own, "9d", {"state": "granted"}),
            (400, "no control characters", "snooze", own, "1h", {"reason": "a\nb"}),
            (400, "at most 500", "snooze", own, "1h", {"reason": "a" * 501}),
            (400, "expected text", "snooze", own, "1h", {"reason": []}),
            (413, "16 KiB", "snooze", own, "1h", {"reason": "a" * 20000}),
            (409, "time limits are off", "extend", own, "1h", {}),
            (409, "holds no GPUs", "snooze", ended, "1h", {}),
            (409, "nothing to resume", "resume", own, None, {}),
            (409, "cannot be undone", "resume", final, None, {}),
        ]:
            self.assertIn(words, self.give(kind, workload, length, status=status, **more)["error"])
        self.assertEqual(self.service.request("POST", "/api/v1/orders", self.ada, "[").status, 400)
        self.assertEqual(self.service.request("PUT", "/api/v1/orders").headers["Allow"], "GET, POST")
        self.assertEqual(self.count("orders"), 0)
        with self.fleet() as fleet:
            for _ in range(100):
                acting.order(fleet.db, own, "snooze", "refused")
        self.give("snooze", own, "1h", status=429)

    def test_what_shows_of_actions_and_orders(self):
        self.start()
        workload = self.workload()
        self.act(workload, "ended", outcome="worked")
        action = self.act(workload, "grace", guard="verdict", problem="it is unseen", is_final=1)
        self.give("snooze", workload, "3d")
        for path in "status", "actions", "orders", "workloads/{id}":
            openapi.check_reply(self.service.get("/api/v1/" + path.format(id=workload), self.ada),
                                openapi.DOCUMENT["paths"]["/api/v1/" + path]["get"])
        self.assertEqual([a["id"] for a in self.service.items("actions", ongoing="true")], [action])
        for args in ["status"], ["explain", "4711", "--server", self.service.url]:
            self.assertRegex(self.cli(self.ada, *args),
                             r"4711 \(zombie\): grace; no stop before 2027-01-15 08:00 UTC. The plan, "
                             "which cannot be undone: .* guard verdict.* "
                             "waiting for approval: a snooze")
        metrics = self.service.get("/metrics", self.acme).text
        for line in ('actions{rung="grace"} 1', 'actions_held{guard="verdict"} 1', "paused 0",
                     'actions_ended_total{outcome="worked"} 1', 'requests{kind="snooze"} 1'):
            self.assertIn(f"gpureap_{line}\n", metrics)


class Commands(Case):
    def test_a_workload_is_found_by_name_or_id_and_never_guessed(self):
        self.start()
        self.workload("chat", live=0)
        chat = self.workload("chat")
        namesake = self.workload(str(chat))
        self.assertIn("granted: a snooze of chat", self.cli(self.ada, "snooze", "chat", "--for=1h"))
        self.cli(self.ada, "extend", chat, "--for=1h")
        self.cli(self.ada, "exempt", "--id", chat, "--for=1h", "--reason", 'a "demo"')
        twin = self.workload("chat")
        for words, *args in [(f"give --id and one of: {twin}", "snooze", "chat", "--for=1h"),
                             ('no workload "chta"', "snooze", "chta", "--for=1h"),
                             ("for how long", "snooze", chat), ("name one workload", "resume"),
                             ("needs a --reason", "exempt", chat, "--for=1h")]:
            self.assertIn(words, self.cli(self.ada, *args, status=2))
        self.assertEqual(self.service.sql("SELECT workload, amount, reason FROM orders"),
                         [(chat, None, None), (namesake, HOUR, None), (chat, None, 'a "demo"')])

    def test_approving_refusing_and_withdrawing(self):
        self.start()
        self.workload()
        self.assertIn("No request waits", self.cli(self.admin, "approve"))
        for kind in "snooze", "extend":
            self.assertIn("has no effect until", self.cli(self.ada, kind, 4711, "--for=9d"))
        self.assertEqual(self.cli(self.admin, "approve").count("waiting for approval"), 2)
        self.assertIn("Order 1, granted", self.cli(self.admin, "approve", 1))
        self.assertRegex(self.cli(self.admin, "approve", 2, "--refuse", "--note=No"), "refused.* No.$")
        self.assertEqual(json.loads(self.cli(self.ada, "withdraw", 1, "--json"))["state"], "withdrawn")
        self.assertIn("order's number", self.cli(self.admin, "approve", "../pause", status=2))

    def test_resume_waits_for_the_outcome(self):
        self.start()
        workload = self.stopped()
        self.workload()
        self.assertIn("not resumed yet", self.cli(self.ada, "resume", 4711, "--wait=0.01s"))
        self.assertEqual(self.give("resume", workload)["id"], 1, "the same order serves")
        for state, status in ("failed", 2), ("done", 0):
            self.service.sql("DELETE FROM orders")
            with subprocess.Popen([harness.BINARY, "resume", "4711", "--wait=1h", "--server",
                                   self.service.url], env={"GPUREAP_TOKEN": self.ada}, text=True,
                                  stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as command:
                wait_until(lambda: self.count("orders"))
                self.service.sql("UPDATE orders SET state = ?, answer = 'So it went.'", state)
                self.assertIn("So it went.", command.communicate()[0])
            self.assertEqual(command.returncode, status)

    def test_the_pause_is_one_switch(self):
        self.start()
        self.cli(self.acme, "pause", status=2)
        self.cli(self.admin, "pause", "--for=1h")
        self.cli(self.admin, "pause", "--reason=an upgrade")
        self.assertEqual(self.service.sql("SELECT until_ms FROM orders WHERE state = 'granted'"),
                         [(None,)])
        self.assertIn("All actions are paused. Reason: an upgrade.", self.cli(self.admin, "status"))
        self.assertIn("All actions are paused. Now", self.cli(self.ada, "status"))
        self.cli(self.admin, "pause", "--lift")
        self.assertNotIn("paused", self.cli(self.admin, "status"))
        self.assertIn("not paused", self.cli(self.admin, "pause", "--lift", status=2))


class Page(HTMLParser):
    """What each button would post, as a browser would have it."""

    def __init__(self, reply):
        super().__init__()
        self.status, self.text, self.buttons, self.tags = reply.status, reply.text, {}, set()
        self.feed(reply.text)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self.tags.add(tag)
        if tag == "form":
            self.fields = {}
        elif tag == "input":
            self.fields[given["name"]] = given.get("value", "")
        elif tag == "button":
            self.buttons[given["value"]] = {**self.fields, given["name"]: given["value"]}


class Links(Case):
    def link(self, event, count=1):
        return self.heard(event, count=count)[-1]["link"].removeprefix(URL)

    def open(self, link, fields=None, **changes):
        body = fields and urlencode({**fields, **changes})
        return Page(self.service.request("POST" if fields else "GET", link, body=body))

    def test_opening_changes_nothing_and_the_buttons_work(self):
        self.start()
        workload = self.workload("<script>x</script>")
        self.act(workload, words="evict <img>")
        link = self.link("warning")
        page = self.open(link + "&utm_source=mail&kind=snooze&for=1h")
        self.assertEqual((list(page.buttons), self.count("orders")),
                         (["snooze", "exempt", "extend"], 0))
        self.assertIn("Not before 2027-01-15 08:00 UTC", page.text)
        after = self.open(link, page.buttons["snooze"])
        self.assertEqual(self.open(link, page.buttons["snooze"]).status, 409, "a second click")
        self.assertIn("needs a reason", self.open(link, after.buttons["exempt"]).text)
        after = self.open(link, after.buttons["exempt"], reason="a <i>+ é", **{"for": "30d"})
        self.assertIn("Waits for approval", after.text)
        self.assertFalse(after.tags & {"script", "img", "i"})
        self.open(link, self.open(link, after.buttons["extend"]).buttons["withdraw"])
        self.assertEqual(self.service.sql("SELECT kind, state, reason FROM orders ORDER BY id"), [
            ("snooze", "withdrawn", None), ("exempt", "requested", "a <i>+ é"),
            ("extend", "granted", None)])
        self.assertEqual(self.count("events", "actor LIKE 'link:acme''s webhook%'"), 4)

        others = self.ask(self.workload("other"), "snooze", asked_by=self.service.sql(
            "SELECT asked_by FROM orders")[0][0])
        for status, fields in [(404, {"kind": "withdraw", "order": others}), (400, {"kind": "pause"}),
                               (400, {"kind": "approve", "order": 2}),
                               (400, {"kind": "snooze", "for": "1h", "workload": 1})]:
            self.assertEqual(self.open(link, fields).status, status, fields)

    def test_its_key_opens_the_api_for_that_workload_alone(self):
        self.start({"quotas": {"vision": {"gpus": 50}}})
        own, other = self.workload(team="vision"), self.workload("of-the-same-owner")
        self.act(own)
        by_link = {"Authorization": "Link " + self.link("warning").partition("key=")[2]}

        def ask(path, body=None):
            return self.service.request("GET" if body is None else "POST", "/api/v1/" + path,
                                        body=body and json.dumps(body), headers=by_link)
        self.assertEqual([ask("session").json[key] for key in ("by", "workload")], ["link", own])
        self.assertEqual(ask(f"workloads/{own}").json["actions"][0]["rung"], "notice")
        snooze = ask("orders", {"kind": "snooze", "workload": own, "for": "1h"}).json
        self.assertEqual(ask(f"orders/{snooze['id']}/withdraw", {}).json["state"], "withdrawn")
        others = self.ask(other, "snooze", asked_by=snooze["asked_by"])
        for path, body in [(f"workloads/{other}", None), (f"workloads/{other}/signals", None),
                           ("orders", {"kind": "snooze", "workload": other, "for": "1h"}),
                           ("orders", {"kind": "quota-gpus", "team": "vision", "amount": 1}),
                           (f"orders/{others}/withdraw", {})]:
            self.assertEqual(ask(path, body).status, 404, path)
        for method, path, operation in openapi.ROUTES:
            if operation["x-roles"] and {"link": []} not in operation.get("security", []):
                reply = self.service.request(method, path.format(id=own, report="weekly"),
                                             headers=by_link)
                self.assertEqual(reply.status, 403, path)
        rack = self.workload("rack", hold="lease")
        self.ask(rack, "task", action=self.act(rack, "handed"))
        by_link["Authorization"] = "Link " + self.link("reclaim").partition("key=")[2]
        self.assertEqual(ask("session").status, 403)

    def test_every_notice_names_the_workloads_page(self):
        self.start()
        workload = self.workload()
        self.act(workload)
        [item] = self.heard("warning")
        self.assertEqual(item["page"], f"{URL}/#/workloads/{workload}")
        self.assertIn(item["page"], item["text"])

    def test_resuming_and_answering_a_task(self):
        self.start()
        self.stopped()
        link = self.link("stopped")
        self.assertIn("resuming 4711", self.open(link, self.open(link).buttons["resume"]).text)
        rack = self.workload("rack", hold="lease")
        task = self.ask(rack, "task", action=self.act(rack, "handed"))
        link = self.link("reclaim")
        self.assertEqual(self.open(link, {"kind": "snooze"}).status, 400)
        self.assertEqual(self.open(link, self.open(link).buttons["approve"]).buttons, {})
        self.assertEqual(self.service.api(f"orders/{task}")["state"], "granted")

    def test_only_a_whole_and_current_link_of_this_ledger_works(self):
        self.start()
        workload = self.workload()
        self.act(workload)
        link = self.link("warning")
        (secret,), = self.service.sql("SELECT secret FROM link_key")

        def signed(expires, key=secret):
            claim = f"w {workload} {expires} ada".encode()
            whole = hmac.digest(key, claim, hashlib.sha512)[:32] + claim
            return "/link?key=" + base64.urlsafe_b64encode(whole).decode().rstrip("=")
        snooze = {"kind": "snooze", "for": "1h"}
        self.assertEqual(self.open(signed(now() + DAY)).status, 200)
        for bad, words in [(signed(now() - 1), "has expired"), (link[:-4], "not valid"),
                           (signed(now() + DAY, b"another ledger's"), "not valid"),
                           ("/link", "not valid"), ("/link?key=" + "A" * 999, "not valid")]:
            for page in self.open(bad), self.open(bad, snooze):
                self.assertEqual((page.status, words in page.text), (403, True), bad)
        self.start()
        self.assertEqual((self.open(link).status, self.count("orders")), (200, 0))
        self.service.sql("DELETE FROM link_key")
        self.assertEqual(self.open(link).status, 403)


class Quotas(Case):
    def setUp(self):
        super().setUp()
        self.start({"quotas": {"vision": {"gpus": 5, "gpu_hours": 100}, "other": {"gpus": 1}}})
        self.job = self.workload(team="vision")

    def use(self, hours, verdict="working", day=None, **account):
        with Ledger(self.service) as ledger:
            ledger.use(ledger.account(team="vision", tenant="acme", project=f"{hours}{verdict}",
                                      **{"owner": "ada", **account}), day or now(), verdict, hours)

    def quota(self, kind, token=None):
        return next(q for q in self.service.items("quotas", token, team="vision") if q["kind"] == kind)

    def test_hours_warn_then_need_a_raise(self):
        self.use(500, day=now() - 40 * DAY)
        self.use(500, "unknown")
        self.use(79)
        self.assertEqual(self.quota("quota-hours", self.ada)["used"], 79)
        self.use(1, "zombie", owner="bob")
        self.assertIn("reached 80% of its quota of 100 GPU-hours", self.heard("quota")[0]["text"])
        self.assertIsNone(self.quota("quota-hours", self.ada)["used"])
        self.assertEqual(self.give("snooze", self.job, "1h")["state"], "granted")
        self.use(30)
        request, = self.heard("request", "/")
        self.assertIn("30 more GPU-hours for team vision", request["text"])
        self.assertIn("past its quota", self.give("snooze", self.job, "2h")["answer"])
        self.assertEqual(self.give("snooze", self.workload("teamless"), "1h")["state"], "granted")
        self.decide({"id": request["order_id"]}, "approve", self.acme, 404)
        self.cli(self.admin, "approve", request["order_id"], "--amount=100")
        self.assertEqual(self.give("snooze", self.job, "2h")["state"], "granted")
        self.assertIn("vision GPU-hours this month under 110 200", self.cli(self.acme, "quota"))
        self.assertIn('quota_used_ratio{team="vision",kind="quota-hours"} 0.55',
                      self.service.get("/metrics", self.admin).text)
        self.assertEqual(self.service.sql("SELECT action FROM events WHERE action LIKE 'quota%'"), [
            ("quota.neared",), ("quota.passed",), ("quota-hours.requested",), ("quota-hours.granted",)])

    def test_gpus_held_now_and_asking_for_more(self):
        with self.fleet() as fleet:
            busy, unsure = (fleet.workload("busy", team="vision", certain=sure) for sure in (1, 0))
            for device, workload in enumerate([busy] * 8 + [unsure, self.job]):
                acting.insert(fleet.db, "holds", workload=workload, device=device, since_ms=1, share=1,
                              until_ms=None if device else 2)
        request = {"id": self.heard("request", "/")[0]["order_id"]}
        self.assertEqual(self.quota("quota-gpus"), {
            "team": "vision", "kind": "quota-gpus", "allowed": 5, "raised": 0, "used": 7,
            "state": "past", "request": request["id"]})
        self.assertEqual(self.decide(request, "refuse", self.admin)["amount"], 2)
        self.assertEqual(self.give("snooze", busy, "1h")["state"], "requested")
        self.use(1)
        self.assertIn("no such quota",
                      self.cli(self.ada, "quota", "other", "--gpus=1", "--reason=x", status=2))
        asked = json.loads(self.cli(self.ada, "quota", "vision", "--gpus=4", "--reason=x", "--json"))
        self.decide(asked, "approve", self.acme, 404)
        self.decide(asked, "approve", self.admin)
        self.assertEqual(self.quota("quota-gpus")["allowed"], 9)
        self.assertEqual(self.count("orders", "kind = 'quota-gpus'"), 2)


if __name__ == "__main__":
    unittest.main()
