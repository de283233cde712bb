"""Seeded properties: how the input is cut, ordered or read changes no result."""

import random
import time
import unittest

from harness import Case, audit, simulate

HEADER = ("timestamp, index, uuid, utilization.gpu [%], fan.speed [%], memory.used [MiB], "
          "power.draw [W]\n")


def random_rows(seed, count=2500):
    """Three GPUs that wander between states, with jitter, gaps and missing cells."""
    r = random.Random(seed)
    interval = r.choice([1, 7, 20, 45, 130, 600])
    now, states, rows = 1772323200 + r.random() * 60, [0, 1, 2], []
    for _ in range(count):
        now += interval * r.uniform(0.9, 1.1) * (r.randint(2, 90) if r.random() < 0.004 else 1)
        stamp = time.strftime("%Y/%m/%d %H:%M:%S", time.gmtime(now)) + f".{now % 1 * 1000:03.0f}"[:4]
        for gpu in range(3):
            if r.random() < 0.002:
                states[gpu] = r.randrange(5)
            util, memory, watts = [(0, 3, 60), (0, 9000, 90), (r.randint(40, 100), 9000, 400),
                                   (r.choice([0] * 9 + [9]), 9000, 90), (3, 700, 100)][states[gpu]]
            power = "[N/A]" if r.random() < 0.02 else f"{watts + r.random() * 9:.2f} W"
            rows.append(f"{stamp}, {gpu}, GPU-{gpu}, {util} %, {r.randint(0, 99)} %, "
                        f"{memory} MiB, {power}\n")
    return rows


def scrapes_of_passing_pods(gpus, count):
    """Two scrapes a minute. Each GPU gets a new pod every 20 minutes, whose first sample is low."""
    lines = []
    for step in range(count):
        for name, base, slope in (("POWER_USAGE", 100, 3), ("GPU_UTIL", 0, 1), ("FB_USED", 9000, 0)):
            for gpu in range(gpus):
                pod, age = divmod(step + 2 * gpu, 40)
                labels = (f'gpu="{gpu % 8}",UUID="GPU-{gpu:036}",modelName="NVIDIA H100 80GB HBM3",'
                          f'Hostname="node{gpu // 8}",namespace="team",pod="job-{gpu}-{pod}"')
                value = base + slope * (60 + step % 30 if age else 10)
                lines.append(f"DCGM_FI_DEV_{name}{{{labels}}} {value} {1772323200000 + 30000 * step}\n")
    return lines


class Properties(Case):
    def write_parts(self, r, header, lines, count):
        cuts = [0, *sorted(r.sample(range(1, len(lines)), count - 1)), len(lines)]
        names = r.sample(range(1000, 9999), count)
        paths = [self.write(f"{name}x.txt", header + "".join(lines[start:end]))
                 for name, start, end in zip(names, cuts, cuts[1:])]
        r.shuffle(paths)
        return paths

    def test_splitting_a_table_and_reordering_its_parts(self):
        for seed in range(12):
            with self.subTest(seed=seed):
                rows = random_rows(seed)
                whole = audit("-", stdin=(HEADER + "".join(rows)).encode())
                parts = self.write_parts(random.Random(seed), HEADER, rows, 6)
                self.assert_same(audit(*parts), whole)

    def test_sorting_a_table_by_gpu_or_newest_first(self):
        for seed in range(20, 26):
            rows = random_rows(seed)
            whole = audit(self.write("a.csv", HEADER + "".join(rows)))
            for order in (sorted(rows, key=lambda row: row.split(",")[1]), rows[::-1]):
                with self.subTest(seed=seed):
                    self.assert_same(audit(self.write("a.csv", HEADER + "".join(order))), whole)

    def test_shuffled_rows_are_not_taken_for_the_clock_going_back(self):
        header, *rows = simulate("--gpus", 2, "--duration", "9h", "--interval", "1m",
                                 "--format", "nvidia-smi").splitlines(True)
        whole = audit(self.write("a.csv", header + "".join(rows)))
        blocks = [rows[i:i + 60] for i in range(0, len(rows), 60)]
        orders = [random.Random(seed).sample(rows, len(rows)) for seed in range(8)]
        for order in (*orders, sum(blocks[::-1], [])):
            self.assert_same(audit(self.write("a.csv", header + "".join(order))), whole)

    def test_a_copy_of_a_file_adds_nothing(self):
        for seed in range(30, 34):
            text = HEADER + "".join(random_rows(seed))
            self.assert_same(audit(self.write("a.csv", text), self.write("b.csv", text)),
                             audit(self.folder / "a.csv"))

    def test_rows_read_by_pattern_agree_with_rows_read_carefully(self):
        """A quoted delimiter in an unused cell keeps every row off the fast path."""
        for seed in range(40, 46):
            r = random.Random(seed)
            rows = random_rows(seed, 800)
            for i in r.sample(range(30, len(rows)), 200):
                at = r.randrange(4, len(rows[i]) - 1)
                rows[i] = rows[i][:at] + r.choice(["", "7", "7", " ", ".", "x", ","]) + rows[i][at + 1:]
            fast = audit(self.write("a.csv", "n, " + HEADER + "".join("1, " + x for x in rows)))
            careful = audit(self.write("a.csv",
                                       "n, " + HEADER + "".join('"1,", ' + x for x in rows)))
            self.assertGreater(fast["input"]["skipped_rows"], 20)
            self.assertEqual(fast["input"], careful["input"])
            self.assert_same(fast, careful)

    def test_splitting_metrics_and_reordering_their_series(self):
        for seed in range(3):
            r = random.Random(seed)
            fleet = ("--seed", seed, "--gpus", 12, "--duration", "14h", "--interval", "100s")
            lines = simulate(*fleet).splitlines(True)[1:]
            whole = audit(self.write("a.prom", "".join(lines)))
            self.assertGreater(whole["totals"]["gpu_hours"]["zombie"], 0)
            self.assert_same(audit(*self.write_parts(r, "", lines, 7)), whole)

            series = {}
            for line in lines:
                series.setdefault(line.split("} ")[0], []).append(line)
            shuffled = r.sample(list(series.values()), len(series))
            self.assert_same(audit(self.write("a.prom", "".join(sum(shuffled, [])))), whole)
            openmetrics = simulate(*fleet, "--format", "openmetrics")
            self.assert_same(audit(self.write("a.om", openmetrics)), whole)

    def test_cutting_a_scrape_in_the_minute_in_which_a_pod_starts(self):
        lines = scrapes_of_passing_pods(gpus=1, count=60)
        whole = audit(self.write("a.prom", "".join(lines)))
        self.assertEqual(len(whole["workloads"]), 2)
        for cut in range(3 * 39, 3 * 43):
            with self.subTest(cut=cut):
                self.assert_same(audit(self.write("a.prom", "".join(lines[:cut])),
                                       self.write("b.prom", "".join(lines[cut:]))), whole)

    def test_a_file_and_a_pipe_agree_though_their_chunks_cut_scrapes_differently(self):
        path = self.write("a.prom", "".join(scrapes_of_passing_pods(gpus=40, count=900)))
        self.assertGreater(path.stat().st_size, 17 << 20)
        self.assert_same(audit(path), audit("-", stdin=path.read_bytes()))

    def test_threads_pipes_and_the_portable_scanner_on_a_file_of_many_chunks(self):
        for form, interval in (("nvidia-smi", "10s"), ("dcgm", "100s")):
            lines = simulate("--gpus", 16, "--duration", "40h", "--interval", interval,
                             "--format", form).splitlines(True)
            damaged = [len(lines) // 2, len(lines) - 5]
            for number in damaged:
                lines[number - 1] = "damaged\n"
            path = self.write("large.txt", "".join(lines))
            self.assertGreater(path.stat().st_size, 24 << 20)
            alone = audit(path, "--threads", 1, env={"GPUREAP_NO_SIMD": "1"})
            for other in (audit(path, "--threads", 5),
                          audit("-", "--threads", 3, stdin=path.read_bytes())):
                self.assert_same(other, alone)
                skipped = other["input"]["files"][0]["skipped"]
                self.assertEqual([row["line"] for row in skipped], damaged)

    def test_a_new_header_or_the_clock_going_back_deep_in_a_pipe(self):
        def row(step, back=0, swap=False):
            stamp = time.strftime("%Y/%m/%d %H:%M:%S", time.gmtime(1772323200 + step - back))
            cells = [f"{step % 90} %", "9000 MiB"]
            return f"{stamp}, 0, {', '.join(cells[::-1] if swap else cells)}\n"

        def read(text):
            return audit("-", "--threads", 4, stdin=text.encode())

        header = "timestamp, index, utilization.gpu [%], memory.used [MiB]\n"
        swapped = "timestamp, index, memory.used [MiB], utilization.gpu [%]\n"
        rows = [row(step) for step in range(120000)]
        clean = read(header + "".join(rows))
        edge = (header + "".join(rows))[:2 << 20].count("\n") - 1
        for at in (edge - 1, edge, edge + 1, 70000):
            with self.subTest(at=at):
                start = header + "".join(rows[:at])
                later = range(at, len(rows))
                self.assert_same(read(start + "".join(row(i, back=3600) for i in later)), clean)
                self.assert_same(read(start + swapped + "".join(row(i, swap=True) for i in later)),
                                 clean)


if __name__ == "__main__":
    unittest.main()
