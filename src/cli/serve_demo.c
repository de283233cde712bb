#include "cli/serve_demo.h"

#include <errno.h>
#include <stdio.h>

#include "base/file.h"
#include "cli/simulation.h"
#include "ledger/tokens.h"
#include "model/config.h"
#include "simulate/campus.h"
#include "simulate/colo.h"

/* All of its history waits in memory to be judged. */
enum { USUAL_MIXED_GPUS = 192, MOST_MIXED_GPUS = 256, MOST_COLO_GPUS = 4 * COLO_GPUS };

/* After a week, this fleet has a workload on each rung of the ladder that lasts. */
enum { MIXED_SEED = 6 };

int serve_demo_settle(struct world_options *fleet, struct error *err)
{
    int most = fleet->fleet == FLEET_COLO ? MOST_COLO_GPUS : MOST_MIXED_GPUS;
    if (fleet->fleet == FLEET_MIXED) {
        fleet->interval_ms = MINUTE_MS;
        fleet->is_neglected = true;
        fleet->seed = MIXED_SEED;
        fleet->gpus = fleet->gpus ? fleet->gpus : USUAL_MIXED_GPUS;
    }
    simulation_settle(fleet);
    return fleet->gpus > most ? error_set(err, "--gpus: past this demo's limit of %d", most) : 0;
}

int serve_demo_configure(struct settings *settings, const struct world_options *fleet,
                         struct error *err)
{
    struct buffer yaml = {0};
    char *campus = fleet->fleet == FLEET_MIXED ? campus_config(fleet->gpus) : NULL;
    buffer_format(&yaml, "%s%s", simulation_config(fleet->fleet), campus ? campus : "");
    int rc = config_parse(settings, text_of(buffer_string(&yaml)), err);
    buffer_release(&yaml);
    free(campus);
    return rc;
}

/* They hold from before any start. */
void serve_demo_add_leases(const struct world_options *fleet, struct roster *leases)
{
    struct world_options always = *fleet;
    struct world world;
    always.start_ms = TIME_NONE;
    world_create(&world, &always);
    colo_add_leases(&world, leases);
    world_release(&world);
}

int serve_demo_welcome(struct db *db, const char *url, int64_t campus_gpus, struct error *err)
{
    bool has_owners = campus_gpus == USUAL_MIXED_GPUS; /* In another, these two may hold nothing. */
    static const struct grant grants[] = {{.role = ROLE_ADMIN},
                                          {.role = ROLE_TENANT, .tenant = "birch"},
                                          {.role = ROLE_USER, .user = "elm-user3"}};
    struct secret secrets[COUNT_OF(grants)];
    for (size_t i = 0; i < (has_owners ? COUNT_OF(grants) : 1); i++) {
        struct token token = {
            .grant = grants[i], .label = "demo", .expires_ms = instant_now() + 30 * DAY_MS};
        if (tokens_create(db, &token, "gpureap", instant_now(), &secrets[i], err) < 0)
            return -1;
    }
    printf("This fleet is simulated. Open the dashboard:\n\n  %s/#token=%s\n\n", url,
           secrets[0].text);
    if (has_owners)
        printf("  As a tenant:  %s/#token=%s\n  As a user:    %s/#token=%s\n\n", url,
               secrets[1].text, url, secrets[2].text);
    printf("Or, in another terminal:\n\n"
           "  export GPUREAP_TOKEN=%s\n"
           "  gpureap status --server %s\n\n",
           secrets[0].text, url);
    fflush(stdout);
    return 0;
}

char *serve_demo_make_folder(struct error *err)
{
    struct buffer path = {0};
    buffer_format(&path, "%s/gpureap-demo-XXXXXX",
                  text_of(getenv("TMPDIR")).length ? getenv("TMPDIR") : "/tmp");
    char *folder = buffer_take(&path);
    if (mkdtemp(folder))
        return folder;
    error_write(err, "cannot make %s: %s", folder, strerror(errno));
    free(folder);
    return NULL;
}

void serve_demo_remove_folder(char *folder)
{
    if (folder)
        file_remove_tree(folder);
    free(folder);
}
