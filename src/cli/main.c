/* main.c - picks the command, and prints its error. */
#include <errno.h>

#include "base/alloc.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/console.h"

static const struct {
    const char *name, *summary;
    command_fn *run;
} commands[] = {
    {"audit", "find and price the zombies, from Prometheus or from files", command_audit},
    {"explain", "draw one workload's signals, and walk through its verdict", command_explain},
    {"replay", "what a policy would have stopped, saved and regretted", command_replay},
    {"report", "showback, statements, reviews, capacity and power", command_report},
    {"doctor", "check each connection, permission and signal", command_doctor},
    {"top", "each GPU, who holds it, its verdict and its cost, live", command_top},
    {"record", "log this machine's GPUs, or measure one command", command_record},
    {"agent", "export this machine's GPUs and who holds them", command_agent},
    {"serve", "watch the fleet, keep its ledger, and tell owners", command_serve},
    {"status", "what a running service sees now", command_status},
    {"snooze", "keep a workload from being stopped for a short while", command_snooze},
    {"exempt", "the same for longer, with a reason", command_exempt},
    {"extend", "add to a workload's time limit", command_extend},
    {"resume", "undo a stop", command_resume},
    {"approve", "list, grant or refuse requests", command_approve},
    {"withdraw", "take back an order or a request", command_withdraw},
    {"pause", "hold all actions, or let them go on", command_pause},
    {"quota", "show the teams' quotas, or ask for a raise", command_quota},
    {"token", "create, list and revoke the service's tokens", command_token},
    {"backup", "copy the service's ledger while it runs", command_backup},
    {"move", "move the service's ledger to PostgreSQL", command_move},
    {"policy", "write the schedulers' own rules against waste", command_policy},
    {"mfu", "model FLOPs utilisation from tokens per second", command_mfu},
    {"demo", "audit a simulated fleet", command_demo},
    {"simulate", "write a simulated fleet's telemetry", command_simulate},
};

static void print_usage(FILE *file)
{
    fputs("Usage: gpureap COMMAND [FLAG...]\n\nFinds GPUs that are held but do no useful work, and "
          "what they cost.\n\nCommands:\n",
          file);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(file, "  %-10s %s\n", commands[i].name, commands[i].summary);
    fputs("\n\"gpureap COMMAND --help\" lists a command's flags, and \"gpureap --version\" gives "
          "the version.\n",
          file);
}

static int run_command(const char *name, int argc, char **argv, struct error *err)
{
    struct nearest nearest = {.word = name};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(name, commands[i].name) == 0)
            return commands[i].run(argc, argv, err);
        nearest_offer(&nearest, commands[i].name);
    }
    return error_set(err,
                     "unknown command \"%.80s\"; the nearest is \"%s\", and --help lists them all",
                     name, nearest.best);
}

static int run(int argc, char **argv, struct error *err)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_REFUSED;
    }
    bool wants_help = text_is_any(text_of(argv[1]), "help|--help|-h");
    if (wants_help && argc > 2)
        return run_command(argv[2], 1, (char *[]){"--help", NULL}, err);
    if (wants_help)
        print_usage(stdout);
    else if (text_is_any(text_of(argv[1]), "version|--version"))
        puts("gpureap " GPUREAP_VERSION);
    else
        return run_command(argv[1], argc - 2, argv + 2, err);
    return 0;
}

int main(int argc, char **argv)
{
    struct error err = {""};
    int rc = run(argc, argv, &err);
    if (fflush(stdout) != 0 || ferror(stdout))
        rc = error_set(&err, "cannot write to standard output: %s", strerror(errno));
    if (rc < 0)
        console_say("", err.text);
    return rc < 0 ? EXIT_REFUSED : rc;
}
