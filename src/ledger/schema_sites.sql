-- schema_sites.sql - format 2 of the ledger: jobs that span sites.

-- Each stream has a workload of its own for its part of such a job. This is the id of the job's
-- first part, which may be this one; NULL for any other workload.
ALTER TABLE workloads ADD COLUMN whole_id BIGINT;
CREATE INDEX workloads_by_whole ON workloads (whole_id, id) WHERE whole_id IS NOT NULL;

-- When it last passed every guard but that its job's other sites are ready.
ALTER TABLE actions ADD COLUMN ready_ms BIGINT;
