/* commands.h - the commands, each in a file of its own. */
#ifndef GPUREAP_CLI_COMMANDS_H
#define GPUREAP_CLI_COMMANDS_H

#include "base/error.h"

enum { EXIT_FINDINGS = 1, EXIT_REFUSED = 2 };

/* Takes the arguments after the command's name. Returns the exit status, or -1 with `err` set. */
typedef int command_fn(int argc, char **argv, struct error *err);

command_fn command_audit, command_explain, command_doctor, command_mfu, command_demo,
    command_simulate;
command_fn command_replay, command_report;
command_fn command_serve, command_backup, command_move;
command_fn command_agent, command_top, command_record;
command_fn command_policy;
command_fn command_token, command_status, command_explain_remote;
command_fn command_snooze, command_exempt, command_extend, command_resume, command_approve,
    command_withdraw, command_pause, command_quota;

#endif
