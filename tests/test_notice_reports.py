"""The service sends each regular report once. The periods are long past, so only how far the ledger is
judged decides what is due."""

import threading
import unittest
from signal import SIGHUP

import reviewing
from noticing import QUICK, Hook
from reviewing import at
from serving import PATIENCE_S, wait_until


class Sending(reviewing.Case):
    def setUp(self):
        super().setUp()
        self.hook = Hook()
        self.addCleanup(self.hook.close)
        with self.books() as books:
            books.judge_until(at(17))
            for tenant, team in ("acme", "vision"), ("acme", "speech"), ("zeta", "vision"):
                books.spend(at(2), "working", 1, tenant=tenant, team=team)
                books.spend(at(10), "zombie", len(tenant + team), tenant=tenant, team=team)

    def to(self, path):
        return [{"webhook": self.hook.url + path}]

    def configure(self, notices=None, lead="/lead", **reports):
        leads = [{"tenant": "acme", "team": "vision", "notify": self.to(lead)}]
        self.service.configure({"notices": {**QUICK, **(notices or {})},
                                "reports": {"notify": self.to("/all"), "leads": leads, **reports}})

    def judge_until(self, *args):
        with self.books() as books:
            books.judge_until(*args)

    def wait_for_deliveries(self, count):
        wait_until(lambda: len(self.service.sql(
            "SELECT 1 FROM circulars WHERE delivered_ms > 0")) >= count,
                   f"{count} deliveries")

    def periods(self, path):
        return [post.json["report"]["title"].split(", ")[1] for post in self.hook.posts(path)]

    def test_each_period_comes_once_across_kills_and_downtime(self):
        self.configure()
        self.service.start()
        self.wait_for_deliveries(1)
        self.service.kill()
        self.judge_until(at(33))
        self.service.start()
        self.wait_for_deliveries(5)
        self.service.kill()
        self.service.start()
        self.judge_until(at(37))
        self.wait_for_deliveries(6)
        self.assertEqual(self.periods("/lead"), ["2026-W11", "2026-W12", "2026-W13", "2026-W14"])
        self.assertEqual([post.json["report"]["kind"] for post in self.hook.posts("/all")],
                         ["monthly", "quarterly"])
        first = self.hook.posts("/lead")[0]
        self.assertEqual((first.json["items"], first.json["report"]["summary"]["zombie_gpu_hours"]),
                         ([], 10))
        self.assertNotRegex(first.body.decode(), "zeta|speech")

    def test_one_that_is_cut_short_keeps_its_key_also_under_other_settings(self):
        killed = threading.Event()
        self.hook.answer = lambda post: killed.wait(PATIENCE_S) and 200
        self.configure()
        self.service.start()
        wait_until(lambda: self.hook.received)
        self.service.kill()
        killed.set()
        self.configure(send=["weekly"])
        self.service.start()
        self.wait_for_deliveries(1)
        first, again = self.hook.received
        self.assertEqual(first.headers["Idempotency-Key"], again.headers["Idempotency-Key"])

    def test_a_lead_who_is_replaced_is_not_sent_what_waited(self):
        self.hook.answer = lambda post: 503 if post.path == "/lead" else 200
        self.configure({"retry_after": "1h"})
        self.service.start()
        self.service.wait_for_log("team vision of acme's webhook .* will be tried again")
        self.configure(lead="/new")
        self.service.signal(SIGHUP)
        self.wait_for_deliveries(1)
        wait_until(lambda: not self.service.sql("SELECT 1 FROM notices WHERE state = 'waiting'"))
        self.assertEqual((self.periods("/lead"), self.periods("/new")), (["2026-W11"], ["2026-W11"]))

    def test_periods_end_at_the_sites_midnight_in_every_cluster(self):
        self.service.flags = ["--timezone=America/New_York"]
        self.service.sql("UPDATE gpureap SET timezone = 'America/New_York'")
        self.judge_until(at(16, 3.9), "west")
        self.judge_until(at(16, 3.9))
        self.configure()
        self.service.start()
        self.wait_for_deliveries(1)
        self.judge_until(at(24))
        self.judge_until(at(16, 4), "west")
        self.wait_for_deliveries(2)
        self.assertEqual([post.json["report"]["period"]["to"] for post in self.hook.received],
                         ["2026-03-09T04:00:00Z", "2026-03-16T04:00:00Z"])

    def test_a_trial_goes_to_the_operator_and_slack_gets_text(self):
        self.write("slack", self.hook.url + "/slack")
        self.configure({"trial": True, "notify": [{"slack_file": "slack"}]})
        self.service.start()
        self.wait_for_deliveries(1)
        post, = self.hook.received
        self.assertRegex(post.json["text"], r"(?s)would go to team vision of acme.*Zombies took 100.0%")

    def test_wrong_settings_are_refused_with_their_line(self):
        hook = "notify: [{webhook: 'http://127.0.0.1:1'}]"
        for words, yaml in [("line 2: at: expected a time of day", "at: '24:00'"),
                            ("line 2: send", "send: [daily]"),
                            ("line 2: a lead needs a team or a tenant", f"leads: [{{{hook}}}]"),
                            ("line 2: a lead needs", "leads: [{team: a}]"),
                            ("line 3: team a is in the list twice",
                             f"leads: [{{team: a, {hook}}},\n    {{team: a, {hook}}}]"),
                            ("line 2: Alertmanager", "notify: [{alertmanager: 'http://127.0.0.1:1'}]"),
                            ("line 2: e-mail needs a server", "notify: [{email: a@example.org}]"),
                            ("line 2: saving_lasts: past the limit", "saving_lasts: 366d")]:
            with self.subTest(words):
                self.service.configure(f"reports:\n  {yaml}\n")
                self.assert_refused(words, "serve", "--data", self.service.data, "--config",
                                    self.service.config, "--listen=127.0.0.1:0")


if __name__ == "__main__":
    unittest.main()
