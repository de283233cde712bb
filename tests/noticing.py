"""For tests of notices: a ledger filled by hand, and a server that takes what is posted."""

import itertools
import json
import threading
import time
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import database
import harness
from serving import Service, wait_until

HOUR = 3600_000
FOR_EVER = 2 ** 50
STREAM = 900
QUICK = {"gather": "0.02s", "digest": "0.01s", "clear_after": "0.01s", "retry_after": "0.02s"}
EVIDENCE = ["Utilisation stayed under 10% for 3 h.", "Power rested at 71 W."]


def now():
    return int(time.time() * 1000)


class Fleet:
    """Changes a ledger as the engine would, within one transaction."""
    ids = itertools.count(1_000_000)

    def __init__(self, db):
        self.db = db

    def insert(self, table, **row):
        self.db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})",
                        list(row.values()))
        return row["id"]

    def update(self, table, where, value, **row):
        self.db.execute(f"UPDATE {table} SET {', '.join(f'{key} = ?' for key in row)} "
                        f"WHERE {where} = ?", [*row.values(), value])

    def stream(self, number=STREAM, fresh=True):
        self.db.execute("INSERT INTO streams (id, cluster, tenant) VALUES (?, ?, '') "
                        "ON CONFLICT DO NOTHING", (number, f"by-hand-{number}"))
        self.update("streams", "id", number, fresh_until_ms=FOR_EVER if fresh else 1)

    def workload(self, name, detail=None, **columns):
        hours = dict.fromkeys(("working_ms", "starved_ms", "quiet_ms", "suspect_ms", "zombie_ms",
                               "unknown_ms", "idle_ms", "waste_opportunity"), 0)
        usual = {"id": next(self.ids), "stream": STREAM, "key": name, "name": name, "tenant": "acme",
                 "owner": "ada", "class": "training", "hold": "job", "certain": 1, "gpus": 8, "live": 1,
                 "verdict": "working", "since_ms": now() - 9 * HOUR, "until_ms": now(),
                 "detail": json.dumps(detail or {}), **hours}
        return self.insert("workloads", **{**usual, **columns})

    def finding(self, workload, verdict="zombie", **columns):
        usual = {"id": next(self.ids), "stream": STREAM, "workload": workload, "verdict": verdict,
                 "kind": "abandoned-training", "cause": "idle", "since_ms": now() - 3 * HOUR,
                 "until_ms": now(), "open": 1, "ongoing": 1, "resumed": 0, "gpus": 8,
                 "gpu_ms": 24 * HOUR, "energy_cost": 1_250_000, "opportunity_cost": 72_000_000,
                 "detail": json.dumps({"evidence": EVIDENCE, "advice": "Stop it if it is done."})}
        return self.insert("findings", **{**usual, **columns})

    def flag(self, name, verdict="zombie", finding=None, **columns):
        """A workload with a finding. Returns the workload."""
        workload = self.workload(name, verdict=verdict, **columns)
        self.finding(workload, verdict, **(finding or {}))
        return workload

    def judge(self, workload, verdict, **columns):
        """Ends its findings, and starts another if the verdict makes one."""
        self.update("findings", "workload", workload, open=0, ongoing=0)
        self.update("workloads", "id", workload, verdict=verdict, **columns)
        if verdict in ("suspect", "zombie"):
            self.finding(workload, verdict)


class Post:
    def __init__(self, path, headers, body):
        self.path, self.headers, self.body, self.json = path, headers, body, json.loads(body)


class Hook(ThreadingHTTPServer):
    """Keeps what is posted. `answer` takes each post, and gives the status."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), HookHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.received, self.answer = [], lambda post: 200
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, *_):
        """A sender that was killed leaves a broken connection."""

    def close(self):
        self.shutdown()
        self.server_close()

    def posts(self, path="/"):
        return [post for post in self.received if post.path == path]

    def items(self, path="/"):
        """But for those that only mark a pass."""
        return [item for post in self.posts(path) for item in post.json["items"]
                if item["name"] != "marker"]

    def news(self, path="/"):
        return [(item["name"], item["verdict"] or ("idle" if item["event"] == "raised" else "cleared"))
                for item in self.items(path)]


class HookHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        post = Post(self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"])))
        self.server.received.append(post)
        self.send_response(self.server.answer(post))
        self.end_headers()
        self.wfile.write(f"you sent {self.path} and {self.headers}".encode())

    def log_message(self, *_):
        pass


class Case(harness.Case):
    def setUp(self):
        super().setUp()
        self.hook = Hook()
        self.addCleanup(self.hook.close)
        self.service = Service(self.folder)
        self.addCleanup(self.service.close)

    def webhook(self, path="/", **keys):
        return {"webhook": self.hook.url + path, **keys}

    def configure(self, tenants=None, mode="observe", **notices):
        self.service.configure({"mode": mode, "tenants": tenants or {},
                                "notices": {**QUICK, **notices}})

    def serve(self, *args, **settings):
        """Starts the service, or starts it again."""
        self.service.close()
        self.configure(*args, **settings)
        self.service.start()
        with self.fleet() as fleet:
            fleet.stream()

    @contextmanager
    def fleet(self):
        with closing(database.connect(self.service.data)) as db, db:
            yield Fleet(db)

    def count(self, table, condition="TRUE", *values):
        return self.service.sql(f"SELECT count(*) FROM {table} WHERE {condition}", *values)[0][0]

    def settle(self):
        """Returns once the operator's channel has had all that is due. The first marker shows that a
        pass has seen the ledger, and the second comes after any clock that this pass started."""
        for _ in range(2):
            with self.fleet() as fleet:
                marker = fleet.flag("marker", tenant=None, owner=None)
            wait_until(lambda: self.count("told", "workload = ? AND heard > 0", marker), "a marker")
        wait_until(lambda: not self.count("notices", "state = 'waiting'"), "an empty outbox")

    def wait_for_ends(self, count):
        wait_until(lambda: self.count("notices", "state IN ('delivered', 'failed')") >= count,
                   f"{count} notices to end")

    def doctor(self, *args):
        """The exit status, and the checks that are not about telemetry."""
        done = harness.run("doctor", "--json", "--no-scheduler", "--config", self.service.config, *args,
                           env=self.service.env)
        checks = [check for check in json.loads(done.stdout)["checks"]
                  if check["subject"] in ("Notices", "Configuration", "Ledger")]
        return done.returncode, "\n".join(f"{c['result']}: {c['text']}\n{c['remedy'] or ''}"
                                          for c in checks)
