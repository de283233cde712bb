"""A job whose parts are in several streams, as the API shows it."""

import unittest

from fleets import QUICK, Served, end_of, joined, steady, time_of


def part(host, util):
    pod = f'namespace="training",pod="fit",uid="{host}"'
    facts = (f'kube_pod_labels{{{pod},label_gpureap_io_multisite="big"}}',
             f'kube_pod_container_resource_requests{{{pod},node="{host}",resource="nvidia_com_gpu"}}')
    return [lines + [f"{fact} 1 {time_of(lines[0])}" for fact in facts] for lines in steady(host, util)]


class Sites(Served):
    def begin(self, utils, **config):
        service = self.serve({**QUICK, **config})
        for cluster, util in utils.items():
            rounds = part(cluster, util)
            self.send(service, service.token("ingest"), joined(rounds), cluster=cluster)
            self.await_judged(service, end_of(rounds), cluster=cluster)
        service.sql("UPDATE streams SET fresh_until_ms = ?", 2 ** 50)
        return service

    def test_it_is_one_workload_and_its_idle_site_is_a_finding(self):
        service = self.begin({"east": 0, "west": 90})
        [job] = service.items("workloads")
        self.assertEqual((job["cluster"], job["gpus"], job["verdict"], job["idle_since"]),
                         (None, 2, "working", None))
        self.assertEqual([(s["cluster"], s["verdict"]) for s in job["sites"]],
                         [("east", "zombie"), ("west", "working")])
        [finding] = service.items("findings")
        self.assertEqual((finding["cluster"], finding["gpu_hours"]),
                         ("east", job["waste"]["gpu_hours"]))
        self.assertIn("one site's part", finding["advice"])
        whole = service.api(f"workloads/{job['sites'][1]['workload']}")
        self.assertEqual((whole["gpu_hours"], len(whole["holds"]), len(whole["findings"])),
                         (job["gpu_hours"], 2, 1))
        for count, filters in ((1, {"cluster": "west"}), (1, {"tenant": "west/training"}),
                               (1, {"name": "fit", "live": "true"}), (0, {"verdict": "zombie"})):
            self.assertEqual(len(service.items("workloads", **filters)), count, filters)

    def test_a_tenant_sees_only_its_own_part(self):
        service = self.begin({"east": 0, "west": 90})
        token = service.token("tenant", tenant="east/training")
        [own] = service.items("workloads", token)
        self.assertEqual((own["cluster"], own["gpus"], own["verdict"], own["sites"]),
                         ("east", 1, "zombie", []))
        self.assertNotIn("west", service.get(f"/api/v1/workloads/{own['id']}", token).text)

    def test_a_site_that_is_out_of_date_makes_the_whole_unknown(self):
        service = self.begin({"east": 0, "west": 0})
        self.assertEqual([w["verdict"] for w in service.items("workloads")], ["zombie"])
        service.sql("UPDATE streams SET fresh_until_ms = 0 WHERE cluster = 'west'")
        self.assertEqual([w["verdict"] for w in service.items("workloads")], ["unknown"])

    def test_two_tenants_jobs_of_one_name_stay_apart(self):
        service = self.begin({"east": 0, "west": 90}, attribute=[
            {"cluster": name, "set": {"tenant": name + "-co"}} for name in ("east", "west")])
        self.assertEqual([w["sites"] for w in service.items("workloads")], [[], []])


if __name__ == "__main__":
    unittest.main()
