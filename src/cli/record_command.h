/* record_command.h - runs a command, and tells how well it used its GPUs. */
#ifndef GPUREAP_CLI_RECORD_COMMAND_H
#define GPUREAP_CLI_RECORD_COMMAND_H

#include "cli/auditing.h"
#include "cli/record_log.h"

/* Returns the command's exit status, as a shell gives it. `log` may be NULL. Nothing
 * that goes wrong with the measuring harms the command. */
int record_command(char *const *arguments, struct auditing *a, const struct record_log *log,
                   int64_t interval_ms);

#endif
