-- schema_postgres.sql - what a ledger on PostgreSQL has beside the other scripts' tables.

-- Each connection's last commit, by which it learns the fate of one whose answer was lost.
CREATE TABLE gpureap_receipts (
    connection BIGINT PRIMARY KEY,
    serial BIGINT NOT NULL,
    at TIMESTAMPTZ NOT NULL
);

-- As SQLite numbers rows. Writers take turns, so two never get the same.
CREATE FUNCTION gpureap_next_id(own_table TEXT) RETURNS BIGINT LANGUAGE plpgsql AS $$
DECLARE
    next_id BIGINT;
BEGIN
    EXECUTE format('SELECT coalesce(max(id), 0) + 1 FROM %I', own_table) INTO next_id;
    RETURN next_id;
END $$;

CREATE FUNCTION gpureap_refuse() RETURNS TRIGGER LANGUAGE plpgsql AS $$
BEGIN
    RAISE integrity_constraint_violation USING MESSAGE = TG_ARGV[0];
END $$;

CREATE FUNCTION instr(TEXT, TEXT) RETURNS INTEGER LANGUAGE sql IMMUTABLE AS 'SELECT strpos($1, $2)';
