/* move.c - gpureap move: takes the ledger from SQLite to PostgreSQL. */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "ledger/ledger.h"
#include "ledger/move.h"

static const char usage[] =
    "Usage: gpureap move --data DIR ADDRESS\n"
    "\n"
    "Moves a stopped service's ledger to an empty database of PostgreSQL, such as\n"
    "postgresql://gpureap@db.example.org/gpureap, and proves that it arrived whole.\n"
    "From then on, every command that is given DIR uses that database.\n";

static const struct flag flags[] = {
    {"--data", "DIR", options_text, 0, "the service's folder"},
    {0},
};

static void print_proof(const struct transfer *t)
{
    printf("Moved %lld rows of %zu tables, and read each value back equal. Both hold:\n"
           "  %.3f GPU-hours\n"
           "  %.3f kWh\n"
           "  %.2f of GPU time, in the ledger's currency\n"
           "The folder's file \"" LEDGER_ADDRESS_FILE
           "\" now names the database. The old ledger is "
           "\"" MOVED_FILE "\", which nothing reads.\n",
           (long long)t->rows, t->tables, (double)t->gpu_ms / HOUR_MS, (double)t->energy_mj / 3.6e9,
           (double)t->opportunity_cost / 1e6);
}

int command_move(int argc, char **argv, struct error *err)
{
    const char *folder = NULL;
    string_list operands = {0};
    struct transfer found;
    int rc = options_parse((const struct flag_group[]){{"Flags", flags, &folder}, {0}}, usage, argc,
                           argv, &operands, err);
    if (rc > 0 && (!folder || operands.count != 1))
        rc = error_set(err, "give --data DIR, and the address of one database");
    if (rc > 0 && (rc = move_ledger(folder, operands.items[0], &found, err)) == 0)
        print_proof(&found);
    string_list_release(&operands);
    return rc;
}
