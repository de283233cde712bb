"""Opens a service's ledger for a test. With GPUREAP_POSTGRESQL set to a server's address, each
service gets a schema there, and the same tests run against that."""

import os
import re
import sqlite3
import unittest
import uuid
from contextlib import closing
from decimal import Decimal
from pathlib import Path

PATIENCE_S = int(os.environ.get("GPUREAP_PATIENCE_S", 120))
SERVER = os.environ.get("GPUREAP_POSTGRESQL")
of_the_file = unittest.skipIf(SERVER, "it is about SQLite's file")


def new_schema(server):
    """Returns its address."""
    name = "t" + uuid.uuid4().hex
    with closing(Postgres(server)) as db, db:
        db.execute(f"CREATE SCHEMA {name}")
    return f"{server}?options=-csearch_path%3D{name}"


def place(data):
    """Decides where the ledger of a new folder will be."""
    if SERVER and not Path(data).exists():
        Path(data).mkdir(0o700)
        (Path(data) / "postgresql").write_text(new_schema(SERVER))


def connect(data):
    naming = Path(data) / "postgresql"
    return (Postgres(naming.read_text().strip()) if naming.exists() else
            sqlite3.connect(Path(data) / "ledger.db", timeout=PATIENCE_S))


def as_sqlite_gives(value):
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return bytes(value) if isinstance(value, memoryview) else value


def as_gpureap_keeps(text):
    return re.sub("[\udc80-\udcff]", lambda stray: chr(ord(stray[0]) - 0xDC00 + 0x10FE00),
                  text.decode(errors="surrogateescape"))


class Rows(list):
    def fetchall(self):
        return list(self)

    def fetchone(self):
        return self[0] if self else None


class Postgres:
    """As much of sqlite3's connection as the tests use. A write takes the writers' turn."""

    TURN = ("SELECT pg_advisory_xact_lock((SELECT oid::int FROM pg_namespace "
            "WHERE nspname = current_schema()), 1735423346)")

    def __init__(self, address):
        import psycopg2
        self.own, self.refusal = psycopg2.connect(address), psycopg2.IntegrityError
        self.commit, self.rollback, self.close = self.own.commit, self.own.rollback, self.own.close

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.rollback() if failure else self.commit()

    def execute(self, statement, values=()):
        values, places = [int(v) if isinstance(v, bool) else v for v in values], []

        def mark(found):
            places.append(int(found[1] or len(places) + 1) - 1)
            if found[0].startswith("CAST"):
                values[places[-1]] = as_gpureap_keeps(values[places[-1]])
            return "%s"
        statement = re.sub(r"CAST\(\? AS TEXT\)|\?(\d*)", mark, statement.replace("%", "%%"))
        statement = {"BEGIN": "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
                     "BEGIN IMMEDIATE": self.TURN}.get(statement, statement)
        verb, cursor = statement.split()[0], self.own.cursor()
        if verb in ("INSERT", "UPDATE", "DELETE"):
            cursor.execute(self.TURN)
        try:
            cursor.execute(statement + " RETURNING *" * (verb == "INSERT"), [values[i] for i in places])
        except self.refusal as refusal:
            raise sqlite3.IntegrityError(str(refusal)) from refusal
        rows = Rows(tuple(map(as_sqlite_gives, row)) for row in (cursor if cursor.description else ()))
        if verb != "INSERT":
            return rows
        done = Rows()
        done.lastrowid = rows[-1][0] if rows else None
        return done

    def executemany(self, statement, rows):
        for values in rows:
            self.execute(statement, values)
