-- schema_crew.sql - what the instances that share a ledger on PostgreSQL keep beside it. The first
-- of them makes these tables, and none is changed in the writers' turn.

-- A service that knows nothing of instances writes only while it finds this.
DROP TABLE IF EXISTS gpureap_service;

CREATE TABLE gpureap_instances (
    id INTEGER GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name TEXT NOT NULL,
    clusters TEXT,          -- Patterns of those that it may lead, parted by commas; NULL for all.
    alone BOOLEAN NOT NULL, -- It shares the ledger with no other.
    beat BIGINT NOT NULL DEFAULT 0,
    beat_at TIMESTAMPTZ NOT NULL DEFAULT now(),
    failed_at TIMESTAMPTZ, -- When it last could not take up a stream.
    orders BIGINT NOT NULL DEFAULT 0, -- These two rise when it has something for others to see to.
    news BIGINT NOT NULL DEFAULT 0,
    sources BYTEA -- The health of those that it reads.
);

-- Who leads each stream. Stream 0 is the chair.
CREATE TABLE gpureap_posts (
    stream BIGINT PRIMARY KEY,
    instance INTEGER REFERENCES gpureap_instances ON DELETE SET NULL,
    term BIGINT NOT NULL, -- Rises each time that it is taken.
    gpus BIGINT NOT NULL DEFAULT 0,
    is_full BOOLEAN NOT NULL DEFAULT FALSE -- It has no room for more samples.
);

-- Remote-write bodies, until their time has been judged.
CREATE TABLE gpureap_inbox (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    stream BIGINT NOT NULL,
    term BIGINT NOT NULL, -- Of the last leader that read it; 0 if none has.
    latest_ms BIGINT NOT NULL,
    body BYTEA NOT NULL
);
ALTER TABLE gpureap_inbox ALTER body SET STORAGE EXTERNAL;
CREATE INDEX gpureap_inbox_by_term ON gpureap_inbox (stream, term, id);

-- The first id that no instance has reserved.
CREATE TABLE gpureap_ids (next_id BIGINT NOT NULL);
INSERT INTO gpureap_ids VALUES (0);
