"""On a real Slurm: the actor, with a process for each call as after a restart; then the files of
`policy export`."""

import json
import re
import secrets
import shutil
import subprocess
import unittest
from pathlib import Path

import harness
from slurm_cluster import SlurmCluster, milliseconds

EXAMPLE = harness.ROOT / "deploy" / "slurm" / "checkpointing-job"
REASON = "idle for 2 h: resume it with gpureap"
ODD = 'a"]] \\ \'; error() --\n$(x)%'
CONFIG = r"""
reclaim: {time_limits: {dev: 2h}}
classify:
  - {partition: dev, host: node1, account: speech, class: training}
  - {job_name: "final*", class: training}
  - {partition: "de[u-w]", class: dev}
  - {job_name: "try.[![:digit:]]?", class: dev}
  - {job_name: "a\"]] \\\\ '; error() --\n$(x)%", class: dev}
  - {label: "purpose=play*", cluster: testbed, owner: root, class: dev}
  - {tenant: students, class: dev}
  - {namespace: "*", class: dev}
  - {name: "*7", class: dev}
tenants:
  students: {accounts: ["course-*"]}
quotas:
  vision: {gpus: 2, accounts: [vision]}
  speech: {gpu_hours: 10, accounts: [speech]}
  "x\ntouch made": {gpus: 1, accounts: ["$(touch made)", "a*"]}
"""


def setUpModule():
    global slurm, tool
    slurm = SlurmCluster()
    # Where a user other than root can run it.
    tool = shutil.copy(Path(harness.BINARY).parent / "tests" / "slurm_act", slurm.folder)


class Action:
    def __init__(self, name, reclaim="", source="", **members):
        self.members = {"cluster": "testbed", "name": name, "unit": name, "reason": REASON,
                        "key": secrets.token_hex(16), **members}
        self.config = slurm.folder / f"{self.members['key']}.yaml"
        self.configure(reclaim, source)
        self.prefix, self.env = [], slurm.env

    def configure(self, reclaim="", source=""):
        source = source or f"conf: {slurm.conf}"
        self.config.write_text(f"schedulers: [slurm: {{{source}}}]\nreclaim: {{{reclaim}}}\n")

    def __call__(self, call):
        members = {**self.members, "undo": None} if call == "plan" else self.members
        done = subprocess.run([*self.prefix, tool, self.config, call, json.dumps(members)],
                              env=self.env, check=True, stdout=subprocess.PIPE, timeout=120)
        self.answer = json.loads(done.stdout)
        if call == "plan" and self.answer["undo"]:
            self.plan, self.members["undo"] = self.answer, self.answer["undo"]
        return self.answer["outcome"]

    def settle(self, call):
        slurm.until(lambda: self(call) != "waiting")
        return self.answer["outcome"]


def on_job(name, part=None, **options):
    part = part or name
    return Action(name, **{"unit": slurm.show(part, "JobID"),
                           "started_ms": milliseconds(slurm.show(part, "StartTime")), **options})


def reservation(name):
    shown = slurm.run("scontrol", "-o", "show", "reservation", name)
    return dict(re.findall(r"(\w+)=(\S*)", shown.stdout))


def on_reservation(name, *settings, **options):
    slurm.call("scontrol", "create", "reservation", f"ReservationName={name}", "Users=root",
               "StartTime=now", "Duration=60", *settings)
    return Action(name, is_reservation=True, started_ms=milliseconds(reservation(name)["StartTime"]),
                  **options)


def output(job):
    path = slurm.folder / f"slurm-{job}.out"
    return path.read_text() if path.exists() else ""


def starts(job, count):
    """The steps at which the example started, once it has done so that often."""
    slurm.until(lambda: output(job).count("starting at") == count)
    return [int(step) for step in re.findall(r"starting at step (\d+)", output(job))]


class Case(harness.Case):
    def tearDown(self):
        slurm.clear()
        for name in re.findall(r"ReservationName=(\S+)", slurm.call("scontrol", "show", "res")):
            slurm.call("scontrol", "delete", f"ReservationName={name}")

    def expect(self, action, call, outcome, words=""):
        self.assertEqual(action(call), outcome, action.answer)
        self.assertIn(words, action.answer["error"])

    def stop(self, action):
        for call, outcome in ("plan", "done"), ("stop", "done"), ("look", "stopped"):
            self.expect(action, call, outcome)

    def save(self, action):
        self.expect(action, "plan", "done")
        self.expect(action, "ask", "waiting")
        self.assertEqual(action.settle("await"), "done", action.answer)


class Jobs(Case):
    def test_a_job_saves_stops_and_goes_on_from_its_checkpoint(self):
        own = 'checkpoint=USR1  "mine"; a|b\nc'
        neighbour = slurm.submit("--gpus=4", "-w", "node1")
        job = slurm.start("--gpus=4", "-w", "node1", "--comment", own, script=EXAMPLE)
        waiting = slurm.submit("--gpus=4", "-w", "node1")
        slurm.call("scontrol", "update", f"job={job}", "AdminComment=the site's")
        starts(job, 1)
        act = on_job(job, reason=REASON + " ] class=dev exempt:1y\n")
        self.save(act)
        self.assertEqual([act.plan[key] for key in ("words", "checkpoints", "is_final", "share")],
                         [f"requeue and hold job {job}", True, False, 1])
        saved = slurm.show(job, "Comment")
        self.assertEqual(saved, f"{own} checkpointed={act.members['key'][:12]}")
        self.expect(act, "look", "untouched")
        (slurm.folder / f"checkpoint-{job}").write_text("77\n")

        self.stop(act)
        note = f"[gpureap {act.members['key'][:12]} {REASON}   class dev exempt 1y ]"
        self.assertEqual(slurm.show(job, "Comment"), f"{saved} {note}")
        self.assertEqual(slurm.show(job, "admin_comment"), f"the site's {note}")
        self.expect(act, "stop", "gone")
        slurm.reach("RUNNING", waiting)
        self.assertEqual(act.settle("resume"), "done", act.answer)
        slurm.call("scancel", waiting)
        self.assertEqual(starts(job, 2), [0, 77])
        self.expect(act, "resume", "done")
        self.assertEqual((slurm.show(job, "Comment"), slurm.show(job, "admin_comment")),
                         (saved, "the site's"))
        self.assertEqual((slurm.show(neighbour, "State"), slurm.show(neighbour, "RestartCnt")),
                         ("RUNNING", "0"))

        # The new run is another workload, and the old word is none of the new action's.
        self.expect(act, "plan", "gone")
        again = on_job(job)
        self.expect(again, "plan", "done")
        self.expect(again, "await", "waiting")
        (slurm.folder / f"checkpoint-{job}.new").mkdir()
        self.expect(again, "ask", "waiting")
        self.assertEqual(again.settle("await"), "declined")
        self.assertIn("says that its checkpoint failed", again.answer["error"])
        self.assertEqual(slurm.show(job, "Comment"),
                         f"{own} checkpoint-failed={again.members['key'][:12]}")

    def test_one_task_of_an_array_and_the_whole_of_a_heterogeneous_job(self):
        array = slurm.submit("--array=0-1", "--gpus=1", script=EXAMPLE)
        mixed = slurm.submit("--gpus=1", "-w", "node1", ":", "--gpus=1", "-w", "node2",
                             "--comment=second", script=EXAMPLE)
        last, other = f"{array}_1", f"{array}_0"
        for job in (last, other, mixed):
            starts(job, 1)
        second = str(int(mixed) + 1)
        acts = [on_job(last), on_job(mixed, second)]
        self.assertEqual(acts[0].members["unit"], array)
        for act in acts:
            self.save(act)
            self.stop(act)
        slurm.reach("PENDING", last, mixed)
        self.assertEqual([slurm.show(other, field) for field in ("State", "RestartCnt", "Comment")],
                         ["RUNNING", "0", "checkpoint=USR1"])
        self.assertEqual(slurm.show(second, "Comment"), "second")
        for act in acts:
            self.assertEqual(act.settle("resume"), "done", act.answer)
        for job in (last, mixed):
            starts(job, 2)
        slurm.reach("RUNNING", last, mixed)

    def test_a_job_that_is_resumed_at_once_survives(self):
        job = slurm.start("--gpus=1", script=EXAMPLE)
        starts(job, 1)
        act = on_job(job)
        self.stop(act)
        self.assertEqual(act.settle("resume"), "done", act.answer)
        starts(job, 2)
        self.assertEqual(slurm.show(job, "RestartCnt"), "1")

    def test_what_others_do_after_a_stop(self):
        jobs = released, cancelled, barred, foreign = [slurm.submit("--gpus=1") for _ in range(4)]
        slurm.reach("RUNNING", *jobs)
        acts = {job: on_job(job) for job in jobs}
        for job in (released, cancelled, barred):
            self.stop(acts[job])
        self.expect(acts[foreign], "plan", "done")
        slurm.call("scontrol", "requeuehold", foreign)
        slurm.reach("PENDING", *jobs)

        slurm.call("scontrol", "update", f"job={released}", "Comment=replaced")
        self.expect(acts[released], "look", "stopped")
        slurm.call("scontrol", "release", released)
        self.expect(acts[released], "look", "undone", "released")
        slurm.call("scancel", cancelled)
        self.expect(acts[cancelled], "look", "gone")
        self.expect(acts[cancelled], "resume", "gone")
        slurm.call("scontrol", "hold", barred)
        self.expect(acts[barred], "resume", "declined", "an administrator")
        self.expect(acts[foreign], "look", "gone")
        self.expect(acts[foreign], "resume", "declined", "no note of this stop")
        self.assertEqual([slurm.show(job, "PriorityLong") for job in (barred, foreign)], ["0", "0"])

    def test_a_job_that_cannot_be_requeued_is_cancelled_only_by_policy(self):
        fixed, turned = slurm.submit("--gpus=1", "--no-requeue"), slurm.submit("--gpus=1")
        shell = re.search(r"allocation (\d+)", slurm.run("salloc", "--gpus=1", "--no-shell").stderr)[1]
        slurm.reach("RUNNING", fixed, turned, shell)
        for job, why in (fixed, "Requeue=0"), (shell, "interactive"):
            act = on_job(job)
            self.expect(act, "plan", "declined", why)
            act.configure("cancel: true")
            self.expect(act, "plan", "done")
            self.assertTrue(act.plan["is_final"] and act.plan["words"].startswith("cancel job"))
            act.configure()
            self.expect(act, "stop", "declined", "does not cancel")
            act.configure("cancel: true")
            self.stop(act)
            slurm.reach("CANCELLED", job)
            self.assertIn(REASON, slurm.show(job, "Comment"))
            self.expect(act, "resume", "declined")
        # Its notice spoke of a requeue.
        act = on_job(turned, reclaim="cancel: true")
        self.expect(act, "plan", "done")
        slurm.call("scontrol", "update", f"job={turned}", "Requeue=0")
        self.expect(act, "stop", "declined", "has changed")
        self.assertEqual(slurm.show(turned, "State"), "RUNNING")

    def test_only_a_declared_and_harmless_way_to_save_is_used(self):
        job = slurm.start("--gpus=1")
        hook = self.write("hook", f'#!/bin/sh\necho "$@" >{self.folder}/called\nexit "$1"\n')
        hook.chmod(0o755)
        act = on_job(job, reclaim=f"hooks: {{good: [{hook}, '0'], bad: [{hook}, '1']}}")
        for comment, outcome, words in [("none", "declined", "declares no checkpoint"),
                                        ("checkpoint=KILL", "declined", "none of USR1"),
                                        ("checkpoint=hook:/bin/true", "declined", "no hook named"),
                                        ("checkpoint=hook:bad", "declined", "failed"),
                                        ("checkpoint=hook:good", "done", "")]:
            slurm.call("scontrol", "update", f"job={job}", f"Comment={comment}")
            self.expect(act, "plan", "done")
            self.assertEqual(act.plan["checkpoints"], comment != "none")
            self.expect(act, "ask", outcome, words)
        self.assertEqual((self.folder / "called").read_text(), f"0 {job}  {job} {act.members['key']}\n")
        self.expect(act, "await", "declined", "not known how the hook")
        self.expect(act, "look", "untouched")

    def test_in_doubt_it_declines(self):
        job = slurm.start("--gpus=1")
        for options, outcome, words in [
            ({"cluster": "other"}, "declined", "reach the cluster testbed"),
            ({"source": f"conf: {slurm.conf}, cluster: east"}, "declined", "not this workload's"),
            ({"source": f"conf: {slurm.conf}, cluster: east", "cluster": "east"}, "done", ""),
            ({"source": f"url: '{slurm.bed.env['SLURMRESTD_URL']}'"}, "declined", "slurmrestd"),
            ({"source": f"url: '{slurm.bed.env['SLURMRESTD_URL']}', conf: {slurm.conf}"}, "done", ""),
            ({"source": f"conf: {self.folder}/none"}, "unsure", "cannot read"),
            ({"started_ms": 1000}, "gone", "that run"),
            ({"unit": "99999"}, "gone", "no longer has"),
            ({"unit": f"{job},{job}"}, "declined", "no raw job id"),
        ]:
            with self.subTest(options):
                self.expect(on_job(job, **options), "plan", outcome, words)
        act = on_job(job)
        self.expect(act, "plan", "done")
        slurm.call("scontrol", "suspend", job)
        self.expect(act, "stop", "declined", "SUSPENDED")
        self.assertEqual(slurm.show(job, "Comment"), "(null)")

    def test_a_lost_request_and_a_lost_reply(self):
        job = slurm.start("--gpus=1", "--comment", "x" * 1000, script=EXAMPLE)
        starts(job, 1)
        act, real = on_job(job), shutil.which("scontrol")
        self.expect(act, "plan", "done")
        act.env = {**slurm.env, "PATH": f"{self.folder}:{slurm.env['PATH']}"}
        for does, aftermath in (":", "untouched"), (real, "stopped"):
            self.write("scontrol", f'#!/bin/sh\n[ "$1" = requeuehold ] || exec {real} "$@"\n'
                                   f'{does} "$@"; echo Socket timed out >&2; exit 1\n').chmod(0o755)
            self.expect(act, "stop", "unsure", "timed out")
            self.expect(act, "look", aftermath)
            slurm.until(lambda: REASON in output(job))
        self.assertEqual(slurm.show(job, "admin_comment").count("[gpureap"), 1)
        self.assertTrue(slurm.show(job, "Comment").startswith("x" * 1000))

    def test_an_operator_may_act_and_a_plain_user_may_not(self):
        job = slurm.start("--gpus=1")
        act = on_job(job)
        act.prefix = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
        add = "add user nobody Account=root AdminLevel=Operator"
        self.expect(act, "plan", "declined", "sacctmgr " + add)
        slurm.call("sacctmgr", "-i", *add.split()[:-1])
        modify = "modify user nobody set AdminLevel=Operator"
        self.expect(act, "plan", "declined", "sacctmgr " + modify)
        slurm.call("sacctmgr", "-i", *modify.split())
        self.expect(act, "plan", "done")
        # Until the controller has heard of that.
        slurm.until(lambda: act("stop") == "done")
        self.expect(act, "look", "stopped")
        self.assertIn(REASON, slurm.show(job, "Comment"))
        self.assertEqual(act.settle("resume"), "done", act.answer)
        slurm.reach("RUNNING", job)


class Reservations(Case):
    def test_an_unused_one_is_released_and_put_back(self):
        act = on_reservation("kept", "Nodes=node2", "Accounts=root", "Flags=MAGNETIC,STATIC_ALLOC",
                             "PartitionName=train", "MaxStartDelay=5")
        before = reservation("kept")
        self.expect(act, "plan", "done")
        self.assertEqual([act.plan[key] for key in ("words", "needs_approval", "is_partial", "share")],
                         ["release reservation kept", True, False, 1])
        self.expect(act, "look", "untouched")
        self.stop(act)
        self.assertEqual(reservation("kept"), {})
        for _ in range(2):
            self.expect(act, "resume", "done")
        moved = {"StartTime": None, "Duration": None}
        self.assertEqual({**reservation("kept"), **moved}, {**before, **moved})

    def test_one_in_part_use_is_shrunk_and_grows_back_around_a_job(self):
        act = on_reservation("half", "Nodes=node[1-2]")
        self.expect(act, "plan", "done")
        inside = slurm.start("--reservation=half", "--gpus=1", "-w", "node2")
        self.expect(act, "stop", "declined", "has changed")
        waiting = slurm.submit("--gpus=8", "-t", "5")
        self.stop(act)
        self.assertEqual((act.plan["is_partial"], round(act.plan["share"], 3)), (True, 0.667))
        self.assertEqual(reservation("half")["Nodes"], "node2")
        slurm.reach("RUNNING", waiting)
        for _ in range(2):
            self.expect(act, "resume", "done")
        self.assertEqual(reservation("half")["Nodes"], "node[1-2]")
        self.expect(act, "look", "undone")
        self.assertEqual([slurm.show(job, "State") for job in (inside, waiting)], ["RUNNING"] * 2)

    def test_some_are_left_alone(self):
        self.expect(on_reservation("daily", "Nodes=node1", "Flags=DAILY"), "plan", "declined", "DAILY")
        slurm.call("scontrol", "delete", "ReservationName=daily")
        self.expect(on_reservation("cores", "Nodes=node1", "CoreCnt=1"), "plan", "declined", "whole")
        act = on_reservation("wanted", "Nodes=node2")
        act.members["started_ms"] -= 5000
        self.expect(act, "plan", "declined", "was changed at")
        act.members["started_ms"] += 5000
        held = slurm.submit("--reservation=wanted", "--hold")
        self.expect(act, "plan", "declined", "a job waits")
        slurm.call("scontrol", "release", held)
        slurm.reach("RUNNING", held)
        self.expect(act, "plan", "declined", "in use")


class SlurmsOwnRules(Case):
    """These change the cluster for good, so the name must sort last."""

    @classmethod
    def setUpClass(cls):
        cls.out = out = slurm.folder / "out"
        config = slurm.folder / "gpureap.yaml"
        config.write_text(CONFIG)
        done = harness.run("policy", "export", "--config", config, "--out", out)
        assert done.returncode == 0, done.stderr
        slurm.call("sacctmgr", "-i", "add", "account", "vision,speech,course-1")
        slurm.call("sacctmgr", "-i", "add", "user", "root", "account=vision,speech,course-1")
        # One with a list of its own does not inherit its parent's.
        slurm.call("sacctmgr", "-i", "modify", "account", "course-1", "set", "QOS=normal")
        slurm.call("sacctmgr", "-i", "modify", "user", "root", "where", "account=vision",
                   "set", "QOS=normal")
        slurm.call("sh", out / "sacctmgr.sh")
        slurm.bed.call("halt")
        shutil.copy(out / "job_submit.lua", slurm.folder)
        with open(slurm.conf, "a") as conf:
            conf.write((out / "slurm-policy.conf").read_text())
        slurm.bed.call("resume")

    def terms(self, job):
        return slurm.show(job, "QOS"), slurm.show(job, "TimeLimit")

    def test_a_job_with_gpus_and_no_time_limit_is_refused(self):
        for options in (["--gpus=1"], ["--gres=gpu:h100:2"], ["--gpus-per-task=1", "-n1"],
                        ["--gres=gpu", "-t", "0"], ["--gpus-per-node=1", "-t", "UNLIMITED"]):
            done = slurm.run("sbatch", *options, "--wrap", "true")
            self.assertNotEqual(done.returncode, 0, options)
            self.assertIn("a job with GPUs needs a time limit", done.stderr)
        for options in ([], ["--gres=gpu:0"], ["-p", "dev"]):
            self.assertEqual(slurm.show(slurm.submit("--hold", *options), "QOS"), "normal")

    def test_dev_jobs_get_their_qos_and_limit(self):
        dev = (["--comment=gpureap:class=DEV"], ["-p", "dev"], ["-J", "try.ab"], ["-A", "course-1"],
               ["-J", ODD], ["--comment=x, purpose=playing"],
               ["--qos=gpureap-dev"], ["-p", "dev", "--qos=normal"], ["-p", "dev", "-A", "vision"])
        other = ([], ["-p", "dev", "--comment=class=training"], ["-p", "dev", "-J", "final-run"],
                 ["-p", "dev,train"], ["-p", "dev", "-A", "speech"], ["-J", "try.1b"],
                 ["-J", "tryxab"], ["--comment=purpose=work subclass=dev"])
        for cases, terms in (dev, ("gpureap-dev", "2:00:00")), (other, ("normal", "5:00:00")):
            for options in cases:
                with self.subTest(options):
                    job = slurm.submit("--hold", "--gpus=1", "-t", "300", *options)
                    self.assertEqual(self.terms(job), terms)
        for options, limit in ([], "2:00:00"), (["-t", "10"], "10:00"):
            job = slurm.submit("--hold", "--gpus=1", "-p", "dev", *options)
            self.assertEqual(self.terms(job), ("gpureap-dev", limit))

    def test_the_rules_hold_when_the_owner_changes_a_job(self):
        job = slurm.submit("--hold", "--gpus=1", "-t", "300")
        slurm.call("scontrol", "update", f"job={job}", "Partition=dev")
        slurm.call("scontrol", "update", f"job={job}", "QOS=normal")
        slurm.call("scontrol", "update", f"job={job}", "Comment=checkpointed=1")
        self.assertEqual(self.terms(job), ("gpureap-dev", "2:00:00"))
        done = slurm.run("scontrol", "update", f"job={slurm.submit('--hold')}", "Gres=gpu:1")
        self.assertIn("time limit", done.stderr.lower())

    def test_dev_is_preempted_and_production_is_not(self):
        on_node1 = ("--gpus=4", "-w", "node1", "-t", "10")
        production, dev = slurm.start(*on_node1), slurm.start(*on_node1, "--comment=class=dev")
        urgent = slurm.start(*on_node1)
        slurm.reach("PENDING", dev)
        self.assertEqual(slurm.show(dev, "RestartCnt"), "1")
        late = slurm.submit(*on_node1)
        slurm.until(lambda: slurm.show(late, "Reason") == "Resources")
        for job in (production, urgent):
            self.assertEqual([slurm.show(job, f) for f in ("State", "RestartCnt")], ["RUNNING", "0"])

    def test_a_job_past_a_quota_waits(self):
        slurm.start("-A", "vision", "--gpus=2", "-t", "10")
        slurm.start("-A", "speech", "--gpus=2", "-t", "60")
        for account, reason in ("vision", "AssocGrpGRES"), ("speech", "AssocGrpGRESMinutes"):
            job = slurm.submit("-A", account, "--gpus=1", "-t", "540")
            slurm.until(lambda: slurm.show(job, "Reason") == reason)
            self.assertEqual(slurm.show(job, "State"), "PENDING")

    def test_the_script_can_be_run_again_and_names_what_is_missing(self):
        done = slurm.run("sh", self.out / "sacctmgr.sh", "normal", "gold")
        self.assertEqual((done.returncode, done.stderr), (1, "Slurm has no qos named gold\n"))
        self.assertFalse((slurm.folder / "made").exists())
        self.assertEqual(slurm.call("sacctmgr", "-nP", "show", "qos", "format=Name,Preempt").split(),
                         ["normal|gpureap-dev", "gpureap-dev|"])


if __name__ == "__main__":
    unittest.main()
