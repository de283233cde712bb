"""For tests of services whose ledger is on a real PostgreSQL."""

import database
from fleets import QUICK, Served
from serving import wait_until


class OnPostgres(Served):
    """Its module sets `bed`. Each test has a schema of its own."""

    def setUp(self):
        super().setUp()
        self.address = database.new_schema(self.bed.env["URL"])

    def serve_there(self, name="service", address=None, config=QUICK, flags=()):
        self.write(f"{name}/data/postgresql", address or self.address)
        return self.serve(config, *flags, name=name)

    def through(self, wire):
        return self.address.replace(f":{self.bed.port}/", f":{wire.port}/")

    def shares(self, service):
        """The streams that each instance leads, by its folder's name."""
        return {one["name"].split("/")[-2]: one["streams"]
                for one in service.api("status")["instances"]}

    def await_shares(self, service, **counts):
        wait_until(lambda: {name: len(own) for name, own in self.shares(service).items()} == counts,
                   f"shares of {counts}")
