/* record.c - gpureap record: logs this machine's GPUs, or measures one command. */
#include <unistd.h>

#include "base/log.h"
#include "cli/commands.h"
#include "cli/record_command.h"
#include "cli/signals.h"
#include "cli/watch.h"

static const char usage[] = "Usage: gpureap record [FLAG...]\n"
                            "       gpureap record [FLAG...] -- COMMAND [ARGUMENT...]\n"
                            "\n"
                            "Writes a log of this machine's GPUs, and of who holds them, that "
                            "\"gpureap audit\" reads. With a\n"
                            "command, runs it, prints its efficiency and advice on standard error "
                            "when it ends, and exits as\n"
                            "it did.\n";

struct recording {
    const char *output;
    int64_t interval_ms, length_ms;
    struct auditing auditing;
    struct record_log log;
};

#define AT(member) offsetof(struct recording, member)

static const struct flag flags[] = {
    {"--output", "FILE", options_text, AT(output),
     "the log, packed if it ends in .zst or .gz (default: a pipe, else gpureap.prom.zst; none for "
     "a command)"},
    {"--interval", "TIME", monitor_parse_interval, AT(interval_ms),
     "between its reports (default 10s)"},
    {"--for", "TIME", value_duration, AT(length_ms), "stop after this long (default: on Ctrl-C)"},
    {0},
};

static int log_until_stopped(const struct recording *r, struct monitor *m, const sigset_t *signals,
                             struct error *err)
{
    int64_t last_ms = instant_monotonic(),
            end_ms = r->length_ms ? last_ms + r->length_ms : TIME_NEVER;
    struct sigaction hangup;
    sigaction(SIGHUP, NULL, &hangup);
    for (bool goes_on = true;;) {
        int64_t now_ms = instant_monotonic();
        struct snapshot s = monitor_snapshot(m, MIN(now_ms - last_ms, ARCHIVE_SPAN_MS));
        int rc = record_log_add(&r->log, &s, err);
        snapshot_release(&s);
        last_ms = now_ms;
        if (rc < 0 || !goes_on)
            return rc;
        int caught = signals_await(signals, MIN(monitor_rest_ms(m), end_ms - now_ms));
        /* Under nohup. */
        goes_on = instant_monotonic() < end_ms &&
                  (!caught || (caught == SIGHUP && hangup.sa_handler == SIG_IGN));
    }
}

static int record_machine(struct recording *r, struct error *err)
{
    const struct auditing *a = &r->auditing;
    if (a->config || a->class != CLASS_COUNT || a->prices.every_gpu_hour != UNPRICED)
        return error_set(
            err,
            "a log is not judged until it is audited, so give those flags to \"gpureap audit\"");
    sigset_t signals = signals_block();
    const char *path = r->output ? r->output : isatty(STDOUT_FILENO) ? "gpureap.prom.zst" : "-";
    struct monitor *m = monitor_start((struct monitor_options){.interval_ms = r->interval_ms}, err);
    int rc = m ? record_log_open(&r->log, path, err) : -1;
    if (rc == 0) {
        if (strcmp(path, "-") != 0)
            log_say("recording to %s; \"gpureap audit\" reads it at any time", path);
        rc = log_until_stopped(r, m, &signals, err);
        record_log_close(&r->log);
    }
    monitor_stop(m);
    return rc;
}

static int record_run(struct recording *r, char *const *command, struct error *err)
{
    if (!command[0])
        return error_set(err, "name a command after --");
    if (r->length_ms)
        return error_set(err, "a command is recorded until it ends, so --for is not for one");
    if (auditing_prepare(&r->auditing, err) < 0 ||
        (r->output && record_log_open(&r->log, r->output, err) < 0))
        return -1;
    int status = record_command(command, &r->auditing, r->output ? &r->log : NULL, r->interval_ms);
    if (r->output)
        record_log_close(&r->log);
    return status;
}

int command_record(int argc, char **argv, struct error *err)
{
    struct recording r = {.interval_ms = MONITOR_USUAL_INTERVAL_MS};
    string_list strays = {0};
    int own = 0;
    while (own < argc && strcmp(argv[own], "--") != 0)
        own++;
    auditing_init(&r.auditing);
    const struct flag_group groups[] = {
        {"Flags", flags, &r}, {"For a command", watch_flags, &r.auditing}, {0}};
    int rc = options_parse(groups, usage, own, argv, &strays, err);
    if (rc != 0 && strays.count) {
        *err = (struct error){""};
        rc = error_set(err,
                       "unexpected argument \"%.80s\"; a command follows --, and a file --output",
                       strays.items[0]);
    }
    if (rc > 0)
        rc = own < argc ? record_run(&r, argv + own + 1, err) : record_machine(&r, err);
    string_list_release(&strays);
    auditing_release(&r.auditing);
    return rc;
}
