"""Runs the real service on a port of its own, and talks to it."""

import http.client
import json
import os
import re
import subprocess
import threading
import time
from pathlib import Path
from signal import SIGKILL, SIGTERM
from urllib.parse import urlencode, urlsplit

import database
from database import PATIENCE_S
from harness import BINARY, run

WRITE_HEADERS = {"Content-Type": "application/x-protobuf", "Content-Encoding": "snappy",
                 "X-Prometheus-Remote-Write-Version": "0.1.0"}


def wait_until(condition, what="the condition"):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


class Reply:
    def __init__(self, response):
        self.status, self.headers = response.status, response.headers
        self.text = response.read().decode()

    @property
    def json(self):
        return json.loads(self.text)


class Service:
    """Keeps its data and configuration in `folder`. Use it in a `with`, or start and close it."""

    def __init__(self, folder, config=None, *flags, env=None):
        self.data, self.config = Path(folder) / "data", Path(folder) / "gpureap.yaml"
        self.flags, self.env = flags, env or {}
        self.process = self.url = self.tls = self.admin = None
        self.lines = []
        self.configure(config or "")
        database.place(self.data)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.close()

    def configure(self, config):
        """Takes YAML, or a dict."""
        self.config.write_text(config if isinstance(config, str) else json.dumps(config))

    def launch(self, listen="127.0.0.1:0", stopped=False, **options):
        """The options are Popen's. The log starts afresh. If `stopped`, it waits for `resume`."""
        command = [BINARY, "serve", "--data", self.data, "--config", self.config, "--listen", listen]
        gate = ["sh", "-c", 'read -r _; exec "$@"', "sh"] if stopped else []
        self.process = subprocess.Popen([*gate, *map(str, command), *map(str, self.flags)],
                                        stdin=subprocess.PIPE if stopped else subprocess.DEVNULL,
                                        stderr=subprocess.PIPE, env={**os.environ, **self.env},
                                        **options)
        self.follow_log()

    def follow_log(self):
        self.lines = []
        self.reader = threading.Thread(target=self._read_log, daemon=True)
        self.reader.start()

    def resume(self):
        self.process.stdin.close()

    def start(self, listen="127.0.0.1:0", **options):
        """Returns once it listens."""
        self.launch(listen, **options)
        self.url = self.wait_for_log(r"listening on (\S+)")[1]
        return self

    def _read_log(self):
        with self.process.stderr as lines:
            for line in lines:
                self.lines.append(line.decode(errors="replace"))

    @property
    def log(self):
        return "".join(self.lines)

    def wait_for_log(self, pattern, times=1):
        """Returns the last match, once there are that many."""
        def look():
            is_running = self.reader.is_alive()
            found = list(re.finditer(pattern, self.log))
            assert is_running or len(found) >= times, f"it ended without {pattern!r}:\n{self.log}"
            return len(found) >= times and found[-1]
        return wait_until(look, f"{pattern!r} in the log")

    def signal(self, number):
        self.process.send_signal(number)

    def stop(self, number=SIGTERM):
        """Returns the exit status."""
        self.signal(number)
        try:
            status = self.process.wait(PATIENCE_S)
        finally:
            self.process.kill()
        self.reader.join()
        self.process = None
        assert "Sanitizer" not in self.log and "runtime error" not in self.log, self.log
        return status

    def kill(self):
        self.stop(SIGKILL)

    def close(self):
        if self.process:
            assert self.stop() == 0, self.log

    def token(self, role="admin", **flags):
        """The flags are tenant, user, cluster, expires and label."""
        done = run("token", "create", "--data", self.data, "--role", role,
                   *(f"--{name}={value}" for name, value in flags.items()))
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def connect(self, **options):
        """For HTTPS, set `tls` to an SSLContext first."""
        address = urlsplit(self.url).netloc
        if self.tls:
            return http.client.HTTPSConnection(address, timeout=PATIENCE_S, context=self.tls, **options)
        return http.client.HTTPConnection(address, timeout=PATIENCE_S, **options)

    def request(self, method, path, token=None, body=None, headers=None, **parameters):
        headers = {**({"Authorization": f"Bearer {token}"} if token else {}), **(headers or {})}
        connection = self.connect()
        try:
            connection.request(method, path + ("?" + urlencode(parameters) if parameters else ""),
                               body, headers)
            return Reply(connection.getresponse())
        finally:
            connection.close()

    def get(self, path, token=None, **parameters):
        return self.request("GET", path, token, **parameters)

    def write(self, body, token, **parameters):
        """Posts a remote-write body that is packed already."""
        return self.request("POST", "/api/v1/write", token, body, WRITE_HEADERS, **parameters)

    def api(self, path, token=None, **parameters):
        """What /api/v1/PATH answers, which must be a success; by default to an admin."""
        token = token or self.admin
        if not token:
            token = self.admin = self.token()
        reply = self.get("/api/v1/" + path, token, **parameters)
        assert reply.status == 200, (reply.status, reply.text)
        return reply.json

    def items(self, path, token=None, **parameters):
        """A whole list, page by page."""
        page = self.api(path, token, **parameters)
        items = page["items"]
        while page["next"]:
            page = self.api(path, token, **parameters, after=page["next"])
            items += page["items"]
        return items

    def sql(self, statement, *values):
        """The rows of one statement, run on its ledger."""
        ledger = database.connect(self.data)
        try:
            with ledger:
                return ledger.execute(statement, values).fetchall()
        finally:
            ledger.close()
