/* options.h: the command line that the subcommands share. */
#pragma once

#include "engine/run/run.h"

enum { EXIT_USAGE = 2, EXIT_ASK = 3 };
enum { GO_ON = -1 }; /* in place of an exit status, while options are read */

/* Which options a subcommand takes, besides those for all. */
enum option_group {
	FOR_ALL = 1 << 0,
	FOR_RUNNING = 1 << 1,
	FOR_LINE = 1 << 2,
	FOR_CALL = 1 << 3,
	FOR_JSON = 1 << 4,
	FOR_CONFIG = 1 << 5,
	FOR_LEARN = 1 << 6,
	FOR_LOG = 1 << 7,
	FOR_HOOK = 1 << 8,
	FOR_TRUST = 1 << 9,
	FOR_CHANGES = 1 << 10,
	FOR_STAGE = 1 << 11,
	FOR_PANEL = 1 << 12,
};

/* A parsed command line. */
struct command_line {
	struct arena arena;
	const struct subcommand *subcommand;
	int argc;
	char **argv;
	struct settings_options settings;
	struct run_options run;
	const struct agent_kind *agent; /* if the command is a whole agent */
	strings operands;
	const char *line; /* -c */
	strings hosts;	  /* --host */
	const char *scope, *agent_name;
	bool as_shell, expire; /* how an installed agent calls "cordon hook" */
	bool all, force;
	int result_fd; /* where "cordon serve" wants to hear how a call went; 0: nowhere */
	bool json, retry, apply, create, follow, install, uninstall, revoke;
};

struct subcommand {
	const char *name;
	const char *summary; /* NULL: for Cordon's own use */
	const char *usage;
	unsigned groups; /* 0: it reads its arguments itself */
	int usage_status;
	int (*main)(struct command_line *command_line);
};

/* Parses the options and runs it. Returns the exit status. */
int subcommand_run(const struct subcommand *subcommand, int argc, char **argv);
/* Says what is wrong and how to ask for help. Returns the subcommand's status for that. */
int usage_error(const struct command_line *command_line, const char *format, ...) PRINTF(2, 3);
/* The same for the "?" or ":" that getopt_long() returned. */
int option_error(const struct command_line *command_line, int id);
/* Takes what getopt_long() left. */
void take_operands(struct command_line *command_line);
