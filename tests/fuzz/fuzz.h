/* fuzz.h - the targets, which main.c lists, and what they share. */
#ifndef GPUREAP_FUZZ_H
#define GPUREAP_FUZZ_H

#include <assert.h>

#include "base/error.h"
#include "base/text.h"
#include "base/zone.h"

/* 2026-03-01T00:00:00Z, where the seeds' times start. */
#define FUZZ_START_MS INT64_C(1772323200000)

/* Nothing follows the input in memory, not even a NUL. */
typedef void fuzz_target(struct text input);

fuzz_target fuzz_telemetry, fuzz_audit, fuzz_slurm, fuzz_kubernetes;
fuzz_target fuzz_remote_write, fuzz_remote_read, fuzz_xor_chunk, fuzz_query_reply, fuzz_matchers;
fuzz_target fuzz_date, fuzz_number, fuzz_hostlist, fuzz_gres, fuzz_names, fuzz_process;
fuzz_target fuzz_config, fuzz_leases, fuzz_staff, fuzz_racks, fuzz_meters, fuzz_model_config;
fuzz_target fuzz_template, fuzz_addresses, fuzz_job_log, fuzz_scrape, fuzz_request;
fuzz_target fuzz_state, fuzz_engine_state;

enum { FUZZ_FILES = 4 };

/* Writes the file of that number, in a temporary folder. Returns its path. */
const char *fuzz_write(int number, struct text content);

/* UTC, or a zone whose clocks change: the input's length chooses. */
const struct zone *fuzz_zone(struct text input);

/* A copy that ends in a NUL. The caller frees it. */
char *fuzz_string(struct text input);

/* A failure must give its reason. Returns whether it was a success. */
static inline bool fuzz_succeeded(int rc, const struct error *err)
{
    assert(rc >= 0 || err->text[0]);
    return rc >= 0;
}

#endif
