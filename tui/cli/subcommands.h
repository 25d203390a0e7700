/* subcommands.h: what main() chooses from. Each is defined in a file of its own. */
#pragma once

#include "tui/cli/options.h"

extern const struct subcommand panel_command, run_command, shell_command, agent_command,
	gate_command, check_command, config_command, doctor_command, learn_command, log_command,
	serve_command, hook_command, trust_command, srt_command, connect_command, changes_command,
	self_check_command;

void print_overall_help(void);
