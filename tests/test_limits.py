"""Under a cap on memory and CPU time, input at a stated limit is read, and input past it is refused.

test_refusals.py and test_web.py have the other side of some of these; bench/limits.py has the large."""

import json
import socket
import unittest
from urllib.parse import urlsplit

from capped import (GIB, HEADER, KIB, MIB, POD_LIST, REPLY, ROW, SACCT, SLURM_JSON, bomb, cap_service,
                    is_sanitized, job_row, pack, padded, run_capped, write_request)
from database import PATIENCE_S
from exporters import Exporter
from harness import Case
from remote_write import field, snappy
from serving import Service, wait_until

POD = json.dumps({"metadata": {"name": "p"}, "spec": {"containers": [{}]}})
JOB = '{"job_id": 1, "job_state": "PENDING"'


@unittest.skipIf(is_sanitized(), "a sanitizer cannot be capped, and takes minutes over these")
class Capped(Case):
    """`flags` come before the file's name."""
    flags = ("audit", "--threads", 2, "gpu.csv")

    def attempt(self, content, flags):
        self.write("gpu.csv", HEADER + ROW + ROW.replace(":00:00", ":01:00"))
        return run_capped(self.folder, *(flags or self.flags), self.write("input", content).name)

    def accept(self, content, *flags):
        done = self.attempt(content, flags)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def refuse(self, words, content, *flags):
        done = self.attempt(content, flags)
        self.assertEqual((done.returncode, done.stderr.count("\n")), (2, 1), done.stderr)
        self.assertIn(words, done.stderr)


class Telemetry(Capped):
    def test_a_line_and_a_label_at_their_limits(self):
        long_row = padded(ROW.strip(), MIB) + "\n"
        for text in HEADER + long_row + ROW, HEADER + ROW * 40000 + long_row:
            for content in text, pack(text):
                self.assertNotIn("skipped", self.accept(content).stderr)
        self.accept('DCGM_FI_DEV_GPU_UTIL{gpu="0",pod="%s"} 1\n' % ("p" * 1024))

    def test_ten_years(self):
        self.accept(HEADER + ROW.replace("2026/03/01", "2016/03/02"))
        self.refuse("limit of 10 years", HEADER + ROW.replace("2026/03/01", "2016/02/28"))

    def test_wrappings(self):
        self.accept(pack(pack(HEADER + ROW)))
        self.refuse("compressed more than 2 times", pack(pack(pack(HEADER + ROW))))

    def test_bombs_that_unpack_to_no_text(self):
        self.refuse("padding past the limit", bomb(pack(HEADER + ROW), b"\0", GIB))
        self.refuse("padding past the limit", bomb((HEADER + ROW).encode("utf-16"), b"\xff\xfe", GIB))

    def test_saved_replies(self):
        series = REPLY + '{"metric": {'
        self.refuse("4 MiB with no sample", bomb(REPLY, " ", GIB))
        self.refuse("4 MiB with no sample", bomb(series + '"a": "', "x", GIB))
        self.refuse("1 MiB of labels", bomb(series, '"a": "b",', GIB))
        self.refuse("16 levels of nesting", REPLY + "[" * MIB)

    def test_an_xml_tag_that_never_ends(self):
        self.refuse("the XML is damaged", '<nvidia_smi_log>\n<gpu id="' + "x\n" * MIB)


class Schedulers(Capped):
    def test_host_lists(self):
        for at, past in ("n[1-100000]", "n[0-100000]"), ("r[1-100]n[1-1000]", "r[1-100]n[1-1000],x"), (
                "n" * 252 + "[99-100]", "n" * 252 + "[999-1000]"):
            self.accept(SACCT + job_row(1, at))
            self.refuse("the node list cannot be read", SACCT + job_row(1, past))

    def test_lists_that_are_past_the_limit_are_not_expanded_first(self):
        self.refuse("the node list cannot be read", SACCT + job_row(1, "n[1-100000][1-2]") * 20000)

    def test_damaged_records(self):
        for start, damaged, end in ((SACCT + job_row(1, "n"), job_row("x", "n"), ""),
                                    (SLURM_JSON + JOB + "}", ",0", "]}"),
                                    (POD_LIST + POD, ",{}", "]}")):
            self.assertIn("skipped 100000", self.accept(start + damaged * 100000 + end).stderr)
            self.refuse("limit of 100000 damaged rows", start + damaged * 100001 + end)

    def test_values_in_one_object(self):
        for start, others in (SLURM_JSON + JOB, 4), (POD_LIST + POD[:-1], 9):
            def document(values):
                return start + ', "x": [' + "0," * (values - others - 1) + "0]}]}"
            self.accept(document(1_000_000))
            self.refuse("limit of 1000000 values", document(1_000_001))

    def test_slurms_json_is_read_a_job_at_a_time_and_without_steps(self):
        zeros = "0," * 3_000_000 + "0"
        jobs = [JOB + ', "steps": [%s]}' % zeros, *[JOB + ', "x": [%s]}' % zeros[:200_001]] * 30]
        report = self.accept(SLURM_JSON + ",".join(jobs) + "]}", "audit", "--json").stdout
        self.assertEqual(json.loads(report)["input"]["rows"], 31)

    def test_nesting(self):
        for start, outer in (SLURM_JSON + JOB, 1), (POD_LIST + POD[:-1], 3):
            def document(depth):
                return start + ', "x": ' + "[" * (depth - outer) + "]" * (depth - outer) + "}]}"
            self.accept(document(100))
            self.refuse("nested more than 100 deep", document(101))


class Sheets(Capped):
    flags = (*Capped.flags, "--leases")

    def test_size(self):
        def sheet(size):
            return pack("tenant,hosts\na,n1\n") + pack("#" * (MIB - 1) + "\n") * 63 + pack(
                "#" * (size - 63 * MIB - 18))
        self.accept(sheet(64 * MIB))
        self.refuse("larger than the limit of 64 MiB", sheet(64 * MIB + 1))

    def test_line_length(self):
        self.accept("tenant,hosts\n" + padded("a,n1", MIB, ",") + "\nb,n2\n")
        self.refuse("line 2 is longer than the limit", "tenant,hosts\n" + padded("a,n1", MIB + 1, ","))

    def test_quotes_that_never_close(self):
        self.write("staff.csv", "user\n" + 'a","\n' * 400_000)
        self.accept("staff: staff.csv", *Capped.flags, "--config")

    def test_leases_of_one_host(self):
        self.refuse("line 10002: n1 has more leases than the limit", "tenant,hosts\n" + "a,n1\n" * MIB)

    def test_the_map_of_racks(self):
        flags = "report", "power", "gpu.csv", "--racks"
        self.accept("rack,hosts,pdus\nr,n,p[1-100]\n", *flags)
        self.refuse("more PDUs than the limit", "rack,hosts,pdus\nr,n,p[1-101]\n", *flags)
        self.refuse("line 502: the map names more", "rack,hosts\n" + "r,n[1-1000]\n" * 100_000, *flags)


class Configuration(Capped):
    flags = (*Capped.flags, "--config")

    def test_size(self):
        self.accept(padded("slot: 1m\n", MIB, "#"))
        self.refuse("limit of 1 MiB", padded("slot: 1m\n", MIB + 1, "#"))

    def test_targets_to_scrape(self):
        self.refuse("limit of 100000 targets",
                    'telemetry: [{scrape: ["http://127.0.[1-250].[1-250]:1/metrics"]}, '
                    '{scrape: ["http://127.1.[1-250].[1-250]:1/metrics"]}]',
                    "serve", "--data", "data", "--config")

    def test_anchors(self):
        def anchors(count):
            return "requests: [" + ", ".join(f"&a{i} m{i}" for i in range(count)) + "]"
        self.accept(anchors(1000))
        self.refuse("more anchors than the limit", anchors(1001))

    def test_aliases(self):
        def tenants(count):
            return "tenants:\n  t: &t {accounts: [%s]}\n" % ("a" * 100_000) + "".join(
                f"  t{i}: *t\n" for i in range(count))
        self.accept(tenants(40))
        self.refuse("line 43: with its aliases written out", tenants(41))
        self.refuse("an alias is inside what it stands for", "requests: &a [*a]")


class Served(Case):
    def serve(self, threads=16, **settings):
        self.service = Service(self.folder, settings).start()
        self.addCleanup(self.service.close)
        cap_service(self.service, 256 * MIB, threads)
        return self.service

    def test_bodies(self):
        service = self.serve()
        token = service.token("ingest")
        whole = snappy(field(15, bytes(16 * MIB - 14)))
        self.assertEqual(len(whole), 16 * MIB)
        bodies = whole, write_request(64 * MIB), write_request(64 * MIB + 1)
        self.assertEqual([service.write(body, token).status for body in bodies], [204, 204, 413])

    def test_an_orders_body(self):
        service = self.serve()
        token, order = service.token(), '{"kind": "snooze", "workload": "1", "for": "1h"}'
        self.assertEqual([service.request("POST", "/api/v1/orders", token, padded(order, size)).status
                          for size in (16 * KIB, 16 * KIB + 1)], [404, 413])

    def test_headers(self):
        service = self.serve()
        self.assertEqual([service.request("GET", "/healthz", headers={"X": "x" * size}).status
                          for size in (63 * KIB, 64 * KIB)], [200, 431])

    def test_the_usual_number_of_connections_from_one_address(self):
        url = urlsplit(self.serve(160, server={"request_timeout": "10m"}).url)
        statuses = []
        for _ in range(129):
            client = socket.create_connection((url.hostname, url.port), PATIENCE_S)
            self.addCleanup(client.close)
            client.sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
            statuses.append(int(client.recv(999).split()[1]))
        self.assertEqual(statuses, [200] * 128 + [429])

    def test_a_scraped_page(self):
        exporter = Exporter(self, "a")
        size = 32 * MIB + 1
        exporter.answer = lambda _: (200, padded(exporter.page() + b"\n", size, b"#"))
        service = self.serve(telemetry=[{"scrape": exporter.url, "interval": "1s", "timeout": "1m"}])
        wait_until(lambda: "limit of 32 MiB" in str(service.items("sources")), "a refusal")
        size -= 1
        wait_until(lambda: service.items("sources")[0]["samples"], "its samples")


if __name__ == "__main__":
    unittest.main()
