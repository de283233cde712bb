/* serve.c - gpureap serve: watches the fleet until it is told to stop. */
#include <malloc.h>
#include <stddef.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/commands.h"
#include "cli/serve_demo.h"
#include "cli/serve_flags.h"
#include "cli/serve_local.h"
#include "cli/signals.h"
#include "cli/simulation.h"
#include "ledger/ledger.h"
#include "model/config.h"
#include "notify/notifier.h"
#include "power/site.h"
#include "scheduler/leases.h"
#include "server/demo_past.h"
#include "server/doorman.h"
#include "server/web.h"

static const char usage[] =
    "Usage: gpureap serve --data DIR [FLAG...]\n"
    "       gpureap serve --local\n"
    "       gpureap serve --demo\n"
    "\n"
    "Judges the fleet as its samples come, keeps a ledger of every GPU-hour, and tells owners.\n"
    "It takes remote write at once; the configuration adds servers, exporters and schedulers.\n"
    "SIGHUP reads the configuration again, and SIGTERM stops it.\n";

struct serving {
    const char *folder, *config, *timezone, *clusters;
    bool is_demo, is_local;
    struct world_options fleet;
    struct web_options web_options;

    bool began_empty; /* Its configuration. */
    struct zone zone; /* The flag's. */
    struct db *db;
    struct member *member;
    struct notifier *notifier;
    struct service *service;
    struct web *web;
    struct monitor *monitor;
    struct doorman *doorman;
};

#define AT(member) offsetof(struct serving, member)

static const struct flag flags[] = {
    {"--data", "DIR", options_text, AT(folder), "the folder for the ledger, made if need be"},
    {"--config", "FILE", options_text, AT(config),
     "YAML file of sources, prices, tenants and notices"},
    {"--timezone", "ZONE", options_text, AT(timezone),
     "the site's, for days, months and dates (default: the configuration's, or UTC)"},
    {"--clusters", "LIST", options_text, AT(clusters),
     "of several instances on PostgreSQL, lead only these clusters, as in east,gpu-*"},
    {"--local", NULL, NULL, AT(is_local),
     "watch this machine's own GPUs, and tell owners on their terminals"},
    {"--demo", NULL, NULL, AT(is_demo),
     "watch a simulated fleet with a week of history, and print a link to its dashboard"},
    {"--fleet", "NAME", simulation_parse_fleet, AT(fleet.fleet),
     "the demo's: mixed (default), or colo, with a day of history"},
    {"--gpus", "N", simulation_parse_gpus, AT(fleet.gpus), "the demo's (default 192; colo 2400)"},
    {0},
};

static int read_setup(const struct serving *s, struct setup *setup, struct error *err)
{
    struct settings *settings = &setup->settings;
    if (s->is_local)
        serve_local_prepare(settings);
    if (s->config ? config_load(settings, s->config, err) < 0
                  : s->is_demo && serve_demo_configure(settings, &s->fleet, err) < 0)
        return -1;
    if (s->is_local)
        serve_local_settle(settings);
    if (s->timezone)
        settings->zone = s->zone;
    /* A reload refuses another zone, and must not disturb the threads that use this one. */
    if (!s->service)
        zone_use(&setup->settings.zone);
    if (s->is_demo &&
        (settings->servers.count || settings->scrapes.count || settings->schedulers.count))
        return error_set(err, "%s: a demo takes no telemetry and no schedulers", s->config);
    if (s->is_demo)
        serve_demo_add_leases(&s->fleet, &setup->leases);
    if ((settings->staff &&
         staff_load(&setup->staff, settings->staff, &setup->settings.zone, err) < 0) ||
        leases_read(settings, &setup->settings.zone, &setup->leases, err) < 0 ||
        site_check(settings->power, err) < 0)
        return -1;
    return service_check(setup, err) < 0 || notifier_check(setup, err) < 0
               ? error_prefix(err, "%s", s->config)
               : 0;
}

/* That the record cannot be written is no reason not to run, or not to stop. */
static void record(const struct serving *s, const char *action, const char *text)
{
    ledger_add_event(
        s->db, &(struct event){
                   .at_ms = instant_now(), .actor = "gpureap", .action = action, .text = text});
    db_undo(s->db);
}

static bool is_empty(const char *file)
{
    struct stat status;
    return file && stat(file, &status) == 0 && S_ISREG(status.st_mode) && !status.st_size;
}

/* A file is empty for a moment while an editor saves it, or for good if the disk was full. */
static int check_not_emptied(const struct serving *s, struct error *err)
{
    return is_empty(s->config) && !s->began_empty
               ? error_set(err, "%s is empty; write {} in it to mean the defaults", s->config)
               : 0;
}

static void reload(const struct serving *s)
{
    struct error err = {""}, tls = {""};
    struct setup *setup = setup_create();
    bool is_taken = check_not_emptied(s, &err) == 0 && read_setup(s, setup, &err) == 0 &&
                    service_reload(s->service, setup, &err) == 0;
    if (is_taken)
        notifier_reload(s->notifier, setup);
    setup_release(setup);
    if (web_reload(s->web, &tls) < 0)
        log_say("warning: the old certificate stays: %s", tls.text);
    record(s, is_taken ? "config.reloaded" : "config.refused", is_taken ? NULL : err.text);
    if (is_taken)
        log_say("the configuration was read again");
    else
        log_say("warning: the old configuration stays: %s", err.text);
}

static void wake_notifier(void *notifier)
{
    notifier_wake(notifier);
}

static void turn_notifier_on(void *notifier)
{
    notifier_turn_on(notifier);
}

/* Users can do without the door, with tokens that are made for them. */
static int open_to_users(struct serving *s, struct error *err)
{
    struct error cause = {""};
    if (serve_local_welcome(s->db, web_url(s->web), err) < 0)
        return -1;
    s->doorman = doorman_start(s->folder, web_url(s->web), &cause);
    if (!s->doorman)
        log_say("warning: this machine's users get no tokens of their own: %s", cause.text);
    return 0;
}

static int run(struct serving *s, struct setup *setup, const sigset_t *signals, struct error *err)
{
    struct service_options options = {
        .folder = s->folder, .is_demo = s->is_demo, .fleet = s->fleet, .monitor = s->monitor};
    bool is_campus = s->is_demo && !s->config && s->fleet.fleet == FLEET_MIXED;
    if (is_campus && demo_past_play(&options, setup, err) < 0)
        return -1;
    options.member = s->member;
    options.on_news = wake_notifier;
    options.on_chair = turn_notifier_on;
    options.context = s->notifier = notifier_start(s->folder, setup, err);
    if (!s->notifier || !(s->service = service_start(&options, setup, err)) ||
        !(s->web = web_start(s->service, &s->web_options, err)) ||
        (s->is_local && open_to_users(s, err) < 0) ||
        (s->is_demo &&
         serve_demo_welcome(s->db, web_url(s->web), is_campus ? s->fleet.gpus : 0, err) < 0))
        return -1;
    record(s, "service.started", GPUREAP_VERSION);
    for (int caught = 0; sigwait(signals, &caught) == 0 && caught == SIGHUP;)
        reload(s);
    return 0;
}

/* A few arenas keep the memory of many short-lived threads from piling up, and fixed thresholds
 * return a window's large arrays as they are freed. */
static void tune_allocator(void)
{
    mallopt(M_ARENA_MAX, 4);
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
}

static const char *_Atomic loss;

/* Without its ledger, the samples that it went on taking would never be judged. */
static void stop_for_loss(const char *why)
{
    loss = why;
    kill(getpid(), SIGTERM);
}

/* The connection is made anew, as the member's own. */
static int open_ledger(struct serving *s, struct error *err)
{
    if (!(s->db = ledger_open(s->folder, DB_CREATE, err)))
        return -1;
    if (ledger_upgrade(s->db, err) < 0)
        return error_prefix(err, "%s", s->folder);
    if (db_is_sqlite(s->db))
        return s->clusters ? error_set(err, "--clusters is for a ledger on PostgreSQL") : 0;
    db_close(s->db);
    s->member = member_join(
        &(struct member_options){s->folder, s->clusters, s->is_local || s->is_demo, stop_for_loss},
        err);
    s->db = s->member ? ledger_open(s->folder, DB_WRITE, err) : NULL;
    return s->db ? 0 : -1;
}

static int serve(struct serving *s, struct error *err)
{
    sigset_t signals = signals_block();
    tune_allocator();
    s->began_empty = is_empty(s->config);
    struct setup *setup = setup_create();
    bool is_ready = read_setup(s, setup, err) == 0 &&
                    (!s->is_local || (s->monitor = serve_local_watch(&setup->settings, err)));
    int lock = is_ready ? ledger_lock(s->folder, err) : -1;
    int rc = lock >= 0 && open_ledger(s, err) == 0 ? run(s, setup, &signals, err) : -1;
    if (loss)
        rc = error_set(err, "%s: %s", s->folder, loss);
    doorman_stop(s->doorman);
    web_stop(s->web);
    service_stop(s->service);
    monitor_stop(s->monitor);
    notifier_stop(s->notifier);
    if (rc == 0) {
        db_hurry(s->db);
        record(s, "service.stopped", NULL);
    }
    db_close(s->db);
    member_leave(s->member);
    setup_release(setup);
    if (lock >= 0)
        close(lock);
    return rc;
}

static int serve_in_usual_folder(struct serving *s, struct error *err)
{
    char *folder = serve_local_folder(err);
    if (!folder)
        return -1;
    s->folder = folder;
    log_say("the ledger is in %s", folder);
    int rc = serve(s, err);
    free(folder);
    return rc;
}

int command_serve(int argc, char **argv, struct error *err)
{
    struct serving s = {.fleet = simulation_defaults()};
    const struct flag_group groups[] = {
        {"Flags", flags, &s}, {"Listening", serve_web_flags, &s.web_options}, {0}};
    int rc = options_parse(groups, usage, argc, argv, NULL, err);
    if (rc <= 0)
        return rc;
    if (s.timezone && zone_read(&s.zone, s.timezone, err) < 0)
        return error_prefix(err, "--timezone");
    if (!s.is_demo && (s.fleet.fleet || s.fleet.gpus))
        return error_set(err, "--fleet and --gpus are for --demo");
    if (s.is_demo && serve_demo_settle(&s.fleet, err) < 0)
        return -1;
    if (s.is_demo && s.is_local)
        return error_set(err, "give --local or --demo, not both");
    if (s.clusters && (s.is_demo || s.is_local))
        return error_set(err, "--clusters is not for --local or --demo");
    if (s.folder)
        return serve(&s, err);
    if (s.is_local)
        return serve_in_usual_folder(&s, err);
    if (!s.is_demo)
        return error_set(err, "give --data DIR, the folder for the ledger; or --local or --demo");
    char *folder = serve_demo_make_folder(err);
    s.folder = folder;
    rc = folder ? serve(&s, err) : -1;
    serve_demo_remove_folder(folder);
    return rc;
}
