"""Every route against every role. A tenant or user gets no trace of anyone else."""

import re
import unittest
from urllib.parse import urlencode

import acting
import openapi
from harness import Case
from ledgers import DAY, NOW, FilledCase, Ledger
from serving import Service

EMPTY_WRITE = b"\0"
# What each caller must never be shown. The last figures are those of the other's GPU-hours.
# They count only whole, since a projection can have any digits.
RIVAL = r"rival|operator-only|(?<![\d.,])(9?777|2,?331)(?!\d)"
COLLEAGUE = r"colleague|(?<![\d.,])(555|1,?665)(?!\d)"
CALLERS = {
    "admin": ({}, None), "viewer": ({}, None), "ingest": ({"tenant": "acme"}, r"rival|acme-job"),
    "tenant": ({"tenant": "acme"}, RIVAL),
    "user": ({"tenant": "acme", "user": "ada"}, RIVAL + "|" + COLLEAGUE),
}
GUESSES = {"name": "rival-job", "tenant": "rival", "owner": "rival-user", "cluster": "rival-cluster",
           "host": "rival-host", "team": "rival-team", "by": "cluster,tenant,team,owner,model",
           "step": "day", "verdict": "zombie", "class": "training", "kind": "other", "cause": "idle",
           "from": "2020-01-01", "to": "2999-01-01", "limit": "1", "live": "true", "ongoing": "true",
           "up": "true", "after": None, "rung": "stopping", "state": "requested",
           "open": "true", "search": "rival", "sort": "-gpus", "format": "csv"}
READERS = ["admin", "viewer", "tenant", "user"]
CHANGERS = {"write": ["admin", "ingest"], "pause": ["admin"], "lift": ["admin"],
            "approve": ["admin", "tenant"], "refuse": ["admin", "tenant"],
            "orders": ["admin", "tenant", "user"], "withdraw": ["admin", "tenant", "user"],
            "session": READERS, "end": READERS}


def without_times_and_ids(text):
    return re.sub(r'"\d{4}-[^"]*Z"|\b\d{7,}(\.\d+)?\b', "", text)


class Access(FilledCase):
    config = {"quotas": {"rival-team": {"gpu_hours": 9777}}}

    @classmethod
    def fill(cls, ledger):
        site, theirs = ledger.stream("site"), ledger.stream("rival-cluster", "rival")
        ledger.stream("operator-only")
        cls.own = ledger.workload(site, "acme-job", tenant="acme", owner="ada", detail={
            "candidate_workloads": ["rival-job"],
            "reasoning": ["It may belong to rival-job.", "Kept."]})
        cls.colleague = ledger.workload(site, "colleague-job", tenant="acme", owner="colleague")
        cls.rival = ledger.workload(site, "rival-job", tenant="rival", owner="rival-user", gpus=777,
                                    verdict="zombie", team="rival-team")
        namesake = ledger.workload(theirs, "acme-job", tenant="rival", owner="ada", team="rival-team")
        ledger.workload(site, "operator-only")
        shared = ledger.device(site, "GPU-shared", verdict="zombie", memory_mib=777)
        reused, handed_on = ledger.device(site, "GPU-reused"), ledger.device(site, "GPU-rival-now")
        cls.rival_device = ledger.device(theirs, "GPU-rival", host="rival-host",
                                         cluster="rival-cluster")
        ledger.device(site, "GPU-operator-only", verdict="free")
        ledger.hold(cls.own, shared, share=0.5)
        ledger.hold(cls.rival, shared, share=0.5)
        ledger.hold(cls.rival, reused, until_ms=NOW - 1)
        ledger.hold(cls.own, reused)
        ledger.hold(cls.rival, handed_on)
        ledger.hold(cls.colleague, ledger.device(site, "GPU-colleague"))
        cls.own_finding = ledger.finding(cls.own, {
            "successor": "rival-job", "evidence": ["Its successor, rival-job, was serving.", "Kept."]})
        cls.rival_finding = ledger.finding(cls.rival, gpus=777)
        cls.ids = [cls.own, cls.colleague, cls.rival, namesake, cls.own_finding, cls.rival_finding,
                   ledger.finding(cls.colleague), ledger.finding(namesake)]
        stale = ledger.stream("stale", fresh=False)
        for name, tenant, owner in [("rival",) * 3, ("colleague", "acme", "colleague")]:
            warned = ledger.workload(stale, name + "-warned", tenant=tenant, owner=owner, live=0)
            acting.action(ledger.db, warned, "stopping", guard="scheduler", words="stop " + name)
            cls.ids.append(acting.order(ledger.db, warned, "snooze", until_ms=NOW + DAY))
        cls.ids.append(ledger.insert("orders", kind="pause", state="granted", reason="operator-only",
                                     asked_by="token:1", asked_ms=NOW))
        ledger.use(ledger.account(tenant="rival", owner="ada", cluster="rival-cluster",
                                  team="rival-team",
                                  model="rival-model"), NOW, "zombie", 777)
        ledger.use(ledger.account(tenant="acme", owner="ada"), NOW, "zombie", 10)
        ledger.use(ledger.account(tenant="acme", owner="colleague"), NOW, "working", 555)
        ledger.use(ledger.account(cluster="operator-only"), NOW, "free", 777)

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.tokens = {role: cls.service.token(role, **names) for role, (names, _) in CALLERS.items()}

    def paths(self, path, operation):
        """The route, with each id, and with each parameter naming someone else."""
        if "{id}" in path:
            return [path.format(id=id) for id in self.ids]
        if "{file}" in path:
            return [path.format(file="main.js")]
        if "{report}" in path:  # test_api_reports.py has their parameters and formats.
            return [path.format(report=kind) for kind in openapi.REPORTS]
        guesses = {**GUESSES, "workload": self.rival, "finding": self.rival_finding,
                   "hosts": self.rival_device, "neighbour": self.rival_device}
        queries = [{p["name"]: guesses.get(p["name"], "x")} for p in openapi.parameters(operation)]
        return [path] + [f"{path}?{urlencode(q)}" for q in queries if None not in q.values()]

    def test_who_may_use_which_route(self):
        for method, path, operation in openapi.ROUTES:
            expected = ([] if path in ("/", "/app/{file}", "/healthz", "/readyz", "/link") else
                        CHANGERS[path.split("/")[-1]] if method != "GET" else
                        ["admin", "viewer", "tenant"] + ["user"] * (path != "/metrics"))
            self.assertEqual(operation["x-roles"], expected, path)
            for role, token in {**self.tokens, "nobody": None, "stranger": "gpr_wrong"}.items():
                with self.subTest(path=path, role=role):
                    reply = self.service.request(method, path.format(id=self.own, report="showback",
                                                                     file="app.css"), token)
                    is_allowed = not expected or role in expected
                    refusal = None if is_allowed else 403 if role in CALLERS else 401
                    refusal = 403 if path == "/link" else refusal
                    self.assertEqual(reply.status if reply.status in (401, 403) else None, refusal)
                    openapi.check_reply(reply, operation)

    def test_no_route_shows_a_trace_of_others(self):
        for method, route, operation in openapi.ROUTES:
            for path in self.paths(route, operation) if method == "GET" else []:
                for role, (_, forbidden) in CALLERS.items():
                    with self.subTest(path=path, role=role):
                        reply = self.service.get(path, self.tokens[role])
                        self.assertIn(reply.status, (200, 400, 403) if "{report}" in route else
                                      (200, 400, 403, 404) if route.endswith("/heat") else
                                      (200, 403, 404) if operation["parameters"]
                                      or operation["x-roles"] else (200, 503))
                        openapi.check_reply(reply, operation)
                        if forbidden:
                            self.assertNotRegex(without_times_and_ids(reply.text), forbidden)

    def test_the_operator_is_shown_those_traces(self):
        for path in ("workloads findings devices usage?by=tenant tenants events status actions orders "
                     "quotas fleet findings?format=csv").split():
            self.assertRegex(self.service.get("/api/v1/" + path, self.tokens["viewer"]).text, "rival")
        self.assertRegex(self.service.get("/metrics", self.tokens["viewer"]).text, "rival")

    def test_each_sees_all_of_its_own(self):
        for role, workloads, working in ("tenant", [self.colleague, self.own], 555), ("user",
                                                                                      [self.own], 0):
            token = self.tokens[role]
            for path, key in ("workloads", "id"), ("findings", "workload"), ("events", "workload"):
                found = self.service.items(path, token, limit=1)
                self.assertEqual([i[key] for i in found if i.get("live", True)], workloads)
            status = self.service.api("status", token)
            (usage,), (tenant,) = self.service.items("usage", token), self.service.items("tenants",
                                                                                         token)
            for total in usage, tenant, status["month"]:
                hours = {verdict: h for verdict, h in total["gpu_hours"].items() if h}
                self.assertEqual(hours, {"zombie": 10, **({"working": working} if working else {})})
            self.assertEqual((status["gpus"], sum(status["held_gpus"].values())),
                             (None, len(workloads)))
            self.assertEqual(status["findings"]["zombie"], len(workloads))

    def test_a_user_with_no_tenant_is_that_user_in_all(self):
        token = self.service.token("user", user="ada")
        self.assertEqual([w["tenant"] for w in self.service.items("workloads", token)],
                         ["rival", "acme"])

    def test_anothers_id_is_the_same_as_none(self):
        for path, id in ("workloads", self.rival), ("findings", self.rival_finding):
            theirs, none = (self.service.get(f"/api/v1/{path}/{i}", self.tokens["tenant"])
                            for i in (id, 5))
            self.assertEqual((theirs.status, theirs.text), (404, none.text))
        self.assertEqual(self.service.items("devices", self.tokens["tenant"], workload=self.rival), [])

    def test_a_shared_device_shows_only_the_callers_part(self):
        shared, reused = self.service.items("devices", self.tokens["user"])
        self.assertEqual((shared["verdict"], set(shared["latest"].values())), ("working", {None}))
        self.assertEqual((reused["key"], reused["latest"]["util_pct"]), ("GPU-reused", 85.5))
        self.assertEqual(self.service.items("devices", self.tokens["user"], verdict="zombie"), [])
        whole = self.service.items("devices", verdict="zombie")[0]
        self.assertEqual((whole["latest"]["memory_mib"], len(whole["workloads"])), (777, 2))

    def test_a_tenant_sees_the_devices_and_streams_that_it_sends(self):
        token = self.service.token("tenant", tenant="rival")
        self.assertEqual([d["key"] for d in self.service.items("devices", token)],
                         ["GPU-shared", "GPU-rival-now", "GPU-rival"])
        self.assertEqual([s["cluster"] for s in self.service.api("status", token)["streams"]],
                         ["rival-cluster"])

    def test_only_the_sentences_that_name_others_are_left_out(self):
        workload = self.service.api(f"workloads/{self.own}", self.tokens["tenant"])
        finding = workload["findings"][0]
        self.assertEqual((workload["reasoning"], finding["evidence"], finding["successor"]),
                         (["Kept."], ["Kept."], None))
        self.assertEqual(self.service.api(f"findings/{self.own_finding}")["successor"], "rival-job")

    def test_a_role_from_a_newer_version_is_let_in_nowhere(self):
        token = self.service.token("viewer", label="newer")
        with Ledger(self.service) as ledger:
            ledger.db.execute("UPDATE tokens SET role = 'auditor' WHERE label = 'newer'")
        self.assertEqual(self.service.get("/api/v1/status", token).status, 403)


class Senders(Case):
    def test_the_token_decides_whose_a_write_is_and_who_sees_its_source(self):
        with Service(self.folder) as service:
            acme, rival = (service.token("ingest", tenant=name) for name in ("acme", "rival"))
            for token, asked in [(acme, {"cluster": "east"}), (rival, {"cluster": "east"}),
                                 (service.token("ingest", cluster="operator-only"), {})]:
                self.assertEqual(service.write(EMPTY_WRITE, token, **asked).status, 204)
            self.assertEqual(service.write(b"damaged", rival, cluster="east").status, 400)
            self.assertEqual(service.write(EMPTY_WRITE, acme, tenant="rival").status, 400)

            def sources(token, **filters):
                return [(s["tenant"], s["cluster"]) for s in service.items("sources", token, **filters)]
            self.assertEqual(sources(None, limit=1),
                             [("acme", "east"), (None, "operator-only"), ("rival", "east")])
            self.assertEqual(sources(None, up="false"), [])
            tenant = service.token("tenant", tenant="acme")
            self.assertEqual(sources(tenant), [("acme", "east")])
            self.assertEqual(sources(service.token("user", tenant="acme", user="ada")), [])
            for _, path, operation in openapi.ROUTES:
                if path.endswith(("metrics", "status", "sources")):
                    own, whole = service.get(path, tenant), service.get(path, service.admin)
                    openapi.check_reply(whole, operation)
                    self.assertIn("rival", whole.text)
                    self.assertNotRegex(own.text, "rival|operator-only")


if __name__ == "__main__":
    unittest.main()
