"""What goes over the wire, and what becomes of it when servers, the disk or the service fail."""

import collections
import hashlib
import hmac
import random
import resource
import threading
import time
import unittest

import noticing
from serving import PATIENCE_S, wait_until


class Sending(noticing.Case):
    def flag(self, *args, **columns):
        with self.fleet() as fleet:
            return fleet.flag(*args, **columns)

    def hold_answers(self, path="/"):
        """They wait until the event is set."""
        released = threading.Event()
        self.addCleanup(released.set)
        self.hook.answer = lambda post: (post.path != path or released.wait(PATIENCE_S)) and 200
        return released

    def test_each_attempt_is_signed_and_has_the_same_key(self):
        self.service.env = {"HOOK_SECRET": "s3cret"}
        self.hook.answer = lambda post: 503 if len(self.hook.received) < 3 else 200
        self.serve(notify=[self.webhook(secret_env="HOOK_SECRET")])
        self.flag("1")
        self.wait_for_ends(1)
        self.assertEqual(self.service.sql("SELECT state, attempts FROM notices"), [("delivered", 3)])
        for post in self.hook.posts():
            signed = post.headers["Gpureap-Timestamp"].encode() + b"." + post.body
            self.assertEqual(post.headers["Gpureap-Signature"],
                             "v1=" + hmac.new(b"s3cret", signed, hashlib.sha256).hexdigest())
            self.assertEqual(post.headers["Idempotency-Key"], self.hook.posts()[0].json["id"])

    def test_names_stay_text_in_slack(self):
        self.write("slack", self.hook.url + "/\n")
        self.serve(notify=[{"slack_file": "slack"}])
        self.flag("<!channel> <http://x.example|a&b>\n*bold*")
        self.wait_for_ends(1)
        message = self.hook.posts()[0].json
        self.assertIn("&lt;!channel&gt; &lt;http://x.example|a&amp;b&gt;\\x0a*bold*", message["text"])
        self.assertNotIn("<", message["text"])
        self.assertIs(message["mrkdwn"], False)

    def test_attempts_are_bounded_and_failures_keep_secrets(self):
        self.write("slack", self.hook.url + "/services/hush-url")
        self.write("token", "hush-token")
        self.write("secret", "hush-key")
        self.hook.answer = lambda post: 500
        self.serve(notify=[{"slack_file": "slack"},
                           self.webhook(token_file="token", secret_file="secret")], attempts=3)
        self.flag("1")
        self.wait_for_ends(2)
        self.service.close()
        self.assertEqual(len(self.hook.received), 6)
        self.assertEqual(self.hook.posts()[0].headers["Authorization"], "Bearer hush-token")
        self.assertEqual(self.count("events", "action = 'notice.failed' AND text LIKE '%HTTP 500'"), 2)
        status, report = self.doctor("--data", self.service.data, "--send-test", "operator")
        self.assertEqual(status, 2)
        self.assertIn("0 waiting, and 2 given up", report)
        self.assertIn("is given up: HTTP 500", self.service.log)
        self.assertNotIn("hush", self.service.log + report)
        for path in self.service.data.glob("ledger.db*"):
            self.assertNotIn(b"hush", path.read_bytes())

    def test_what_was_given_up_is_offered_again_later(self):
        self.hook.answer = lambda post: 400 if len(self.hook.received) == 1 else 200
        self.serve(notify=[self.webhook()], repeat_after="0.1s")
        self.flag("1")
        self.wait_for_ends(2)
        self.assertEqual(self.service.sql("SELECT state FROM notices ORDER BY id"),
                         [("failed",), ("delivered",)])

    def test_a_dead_channel_delays_no_other_and_does_not_hold_up_a_stop(self):
        self.hold_answers("/dead")
        self.serve(notify=[self.webhook("/dead", timeout="1h"), self.webhook()])
        for count in (1, 2, 3):
            self.flag(str(count))
            wait_until(lambda: len(self.hook.news()) == count and self.hook.posts("/dead"))
        self.assertEqual(self.service.stop(), 0)
        self.assertEqual(self.service.sql("SELECT attempts FROM notices WHERE state = 'waiting' AND "
                                          "recipient = (SELECT recipient FROM notices WHERE id = 1)"),
                         [(1,)])

    def test_a_waiting_notice_is_withdrawn_once_it_is_not_allowed(self):
        self.hook.answer = lambda post: 503 if post.path == "/acme" else 200
        settings = {"tenants": {"acme": {"mode": "notify", "notify": [self.webhook("/acme")]}},
                    "notify": [self.webhook()], "retry_after": "1h"}
        self.serve(**settings)
        self.flag("1")
        self.service.wait_for_log("will be tried again")
        self.wait_for_ends(1)
        self.hook.answer = lambda post: 200
        self.serve(**settings, trial=True)
        self.settle()
        self.assertEqual((self.count("notices", "state = 'withdrawn'"), len(self.hook.posts("/acme"))),
                         (1, 1))
        self.serve(**settings)
        wait_until(lambda: self.count("told", "tie = 'tenant' AND heard > 0"))

    def test_a_full_disk_sends_nothing_twice(self):
        released = self.hold_answers()
        self.serve(notify=[self.webhook(timeout="1h")])
        self.flag("1")
        wait_until(self.hook.posts)
        pid = self.service.process.pid
        limits = resource.prlimit(pid, resource.RLIMIT_FSIZE)
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (1, limits[1]))
        released.set()
        self.service.wait_for_log("cannot send notices until the ledger works again")
        resource.prlimit(pid, resource.RLIMIT_FSIZE, limits)
        self.wait_for_ends(1)
        self.assertEqual(self.service.sql("SELECT state, attempts FROM notices"), [("delivered", 1)])
        self.assertEqual(len(self.hook.posts()), 1)

    def test_a_crash_in_every_attempt_is_no_loop(self):
        self.hold_answers()
        self.serve(notify=[self.webhook(timeout="1h")], attempts=3)
        self.flag("1")
        for count in (1, 2, 3):
            wait_until(lambda: len(self.hook.posts()) == count)
            self.service.kill()
            self.service.start()
        self.wait_for_ends(1)
        self.assertEqual(self.service.sql("SELECT state, attempts FROM notices"), [("failed", 3)])
        self.assertEqual(len(self.hook.posts()), 3)

    def test_kills_at_any_moment_lose_nothing(self):
        kills, chance, paths = 60, random.Random(1), ("/", "/a", "/b")
        self.hook.answer = lambda post: time.sleep(chance.random() / 100) or 200
        self.serve(notify=[self.webhook(path) for path in paths], attempts=100, retry_after="0.001s")
        for number in range(kills):
            posts = len(self.hook.received)
            self.flag(str(number))
            if number % 2:
                wait_until(lambda: len(self.hook.received) > posts)
            else:
                time.sleep(chance.random() / 15)  # Only picks the moment.
            self.service.kill()
            self.service.start()
        wait_until(lambda: self.count("told", "heard > 0") == kills * len(paths))
        attempts = dict(self.service.sql("SELECT key, attempts FROM notices"))
        for path in paths:
            distinct = {post.json["id"]: post.json["items"] for post in self.hook.posts(path)}
            self.assertEqual(sorted(int(item["name"]) for items in distinct.values() for item in items),
                             list(range(kills)))
        for key, times in collections.Counter(post.json["id"] for post in self.hook.received).items():
            self.assertLessEqual(times, attempts[key])
        self.assertEqual(self.count("events", "action = 'notice.delivered'"), len(attempts))


if __name__ == "__main__":
    unittest.main()
