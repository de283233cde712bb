"""Stands in front of a real PostgreSQL, to break a connection at a window's commit."""

import select
import socket
import threading
from socketserver import BaseRequestHandler, ThreadingTCPServer


class Carrier(BaseRequestHandler):
    def handle(self):
        client, is_window = self.request, False
        with socket.create_connection(("127.0.0.1", self.server.target)) as server:
            while data := (source := select.select([client, server], [], [])[0][0]).recv(1 << 20):
                if source is server:
                    client.sendall(data)
                    continue
                is_window |= b"INTO stream_states" in data
                fault = self.server.next_fault() if is_window and b"; COMMIT" in data else None
                if fault != "question":
                    server.sendall(data)
                if fault == "answer":
                    server.recv(1)
                if fault:
                    return


class Wire(ThreadingTCPServer):
    """`faults` says what is lost at each of the next commits: the "question" or the "answer"."""

    daemon_threads = True

    def __init__(self, case, target, faults):
        super().__init__(("127.0.0.1", 0), Carrier)
        self.target, self.faults, self.port = target, faults, self.server_address[1]
        threading.Thread(target=self.serve_forever, daemon=True).start()
        case.addCleanup(self.server_close)
        case.addCleanup(self.shutdown)

    def next_fault(self):
        return self.faults.pop(0) if self.faults else None
