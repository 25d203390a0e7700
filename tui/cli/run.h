/* run.h: what the subcommands that run a command share. */
#pragma once

#include "tui/cli/options.h"

/* Settles what to run from -c or the operands. False if there is nothing. */
bool choose_command(struct command_line *command_line);
/* Passes on the pipes that the arguments name, as after <(...). Never for an agent's text. */
void keep_named_pipes(struct command_line *command_line);
/* Runs it sandboxed and exits as it did. Returns failure_status if it could not be started. */
int run_to_exit(struct command_line *command_line, int failure_status);
/* main() of cordon-prefix. */
int prefix_main(int argc, char **argv);
