"""Stands in front of a real PostgreSQL, to break a connection at a commit."""

import select
import socket
import threading
from socketserver import BaseRequestHandler, ThreadingTCPServer

# A statement's text is sent only once, so this marks all of its connection's later commits.
WINDOW = b"INTO stream_states"


class Carrier(BaseRequestHandler):
    def handle(self):
        client, is_marked = self.request, False
        with socket.create_connection(("127.0.0.1", self.server.target)) as server:
            while data := (source := select.select([client, server], [], [])[0][0]).recv(1 << 20):
                if source is server:
                    client.sendall(data)
                    continue
                is_marked |= self.server.mark in data
                fault = self.server.next_fault() if is_marked and b"; COMMIT" in data else None
                is_marked &= self.server.mark == WINDOW or b"; COMMIT" not in data
                if callable(fault):
                    fault = fault()
                if fault == "withheld":
                    continue
                if fault != "question":
                    server.sendall(data)
                if fault == "answer":
                    server.recv(1)
                if fault:
                    return


class Wire(ThreadingTCPServer):
    """`faults` says what is lost at each of the next commits: the "question" or the "answer". A
    question that is "withheld" leaves the connection open. A function is called first, and returns
    one of those or None. Only transactions that send `mark` count."""

    daemon_threads = True

    def handle_error(self, *_):
        """One end has hung up."""

    def __init__(self, case, target, faults, mark=WINDOW):
        super().__init__(("127.0.0.1", 0), Carrier)
        self.target, self.faults, self.mark, self.port = target, faults, mark, self.server_address[1]
        threading.Thread(target=self.serve_forever, daemon=True).start()
        case.addCleanup(self.server_close)
        case.addCleanup(self.shutdown)

    def next_fault(self):
        return self.faults.pop(0) if self.faults else None
