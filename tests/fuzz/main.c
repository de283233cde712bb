/* main.c - libFuzzer's entry points. GPUREAP_FUZZ names the target; without it, they are listed. */
#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct target {
    const char *name;
    fuzz_target *run;
    int short_runs; /* A second or two of them. */
} targets[] = {
    {"audit", fuzz_audit, 600},
    {"telemetry", fuzz_telemetry, 2000},
    {"slurm", fuzz_slurm, 3000},
    {"kubernetes", fuzz_kubernetes, 2000},
    {"remote-write", fuzz_remote_write, 1000},
    {"remote-read", fuzz_remote_read, 10000},
    {"xor-chunk", fuzz_xor_chunk, 2000},
    {"query-reply", fuzz_query_reply, 10000},
    {"matchers", fuzz_matchers, 10000},
    {"scrape", fuzz_scrape, 2000},
    {"request", fuzz_request, 10000},
    {"job-log", fuzz_job_log, 2000},
    {"config", fuzz_config, 3000},
    {"leases", fuzz_leases, 2000},
    {"staff", fuzz_staff, 2000},
    {"racks", fuzz_racks, 2000},
    {"meters", fuzz_meters, 2000},
    {"model-config", fuzz_model_config, 5000},
    {"template", fuzz_template, 2000},
    {"addresses", fuzz_addresses, 2000},
    {"date", fuzz_date, 10000},
    {"number", fuzz_number, 10000},
    {"hostlist", fuzz_hostlist, 2000},
    {"gres", fuzz_gres, 10000},
    {"names", fuzz_names, 3000},
    {"process", fuzz_process, 10000},
    {"state", fuzz_state, 2000},
    {"engine-state", fuzz_engine_state, 1000},
};

/* A rule needs no zone file. */
static const struct zone zones[] = {
    {0}, {.given = true, .named = true, .name = "CET-1CEST,M3.5.0,M10.5.0/3"}};

static const struct target *chosen;
static char folder[512];
static int folder_fd, first_fd;

/* Relative, because readers look for hosts and times in a path, and the folder's is random. */
static const char *const paths[FUZZ_FILES] = {"node1", "node2", "node3-20260301-0000", "node4"};

const struct zone *fuzz_zone(struct text input)
{
    return &zones[input.length % COUNT_OF(zones)];
}

char *fuzz_string(struct text input)
{
    return alloc_string(input.length ? input.at : "", input.length);
}

const char *fuzz_write(int number, struct text content)
{
    assert(number < FUZZ_FILES);
    /* Some file systems flush a file that is cut to nothing and written again. */
    unlink(paths[number]);
    FILE *file = fopen(paths[number], "wb");
    if (!file || (content.length && !fwrite(content.at, content.length, 1, file)) || fclose(file))
        abort();
    return paths[number];
}

static void remove_folder(void)
{
    for (int i = 0; i < FUZZ_FILES; i++)
        unlinkat(folder_fd, paths[i], 0);
    rmdir(folder);
}

static void make_folder(void)
{
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/gpureap-fuzz-XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(folder) || atexit(remove_folder))
        abort();
    folder_fd = open(folder, O_PATH | O_CLOEXEC);
    first_fd = open(".", O_PATH | O_CLOEXEC);
    setenv("TMPDIR", ".", 1);
    /* It is never a folder, so no zone's name leads to a file. */
    setenv("TZDIR", paths[0], 1);
}

static void draw_same_bytes(void *into, size_t length)
{
    randombytes_buf_deterministic(into, length, (unsigned char[randombytes_SEEDBYTES]){0});
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    const char *name = getenv("GPUREAP_FUZZ");
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        if (!name)
            printf("%s %d\n", targets[i].name, targets[i].short_runs);
        else if (strcmp(name, targets[i].name) == 0)
            chosen = &targets[i];
    }
    if (name && !chosen)
        fprintf(stderr, "fuzz: there is no target \"%s\"\n", name);
    if (!chosen)
        exit(name ? 2 : 0);
    make_folder();
    zone_use(&zones[1]);
    /* The cache of series hashes under a random secret, which would make each run differ. */
    static randombytes_implementation same_bytes = {.buf = draw_same_bytes};
    randombytes_set_implementation(&same_bytes);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (fchdir(folder_fd) < 0)
        abort();
    chosen->run((struct text){(const char *)data, size});
    if (fchdir(first_fd) < 0)
        abort();
    return 0;
}
