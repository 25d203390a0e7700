/* cli.h: the subcommands, and the command line that they share. */
#pragma once

#include "engine/run/run.h"

enum { EXIT_USAGE = 2, EXIT_ASK = 3 };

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
};

struct invocation {
	struct arena arena;
	const struct subcommand *subcommand;
	int argc;
	char **argv;
	struct settings_options settings;
	struct run_options run;
	strings operands;
	const char *line; /* -c */
	strings hosts;	  /* --host */
	const char *scope;
	int result_fd; /* where "cordon serve" wants to hear how a call went; 0: nowhere */
	bool json, retry, apply, create, follow, install, uninstall, revoke;
};

struct subcommand {
	const char *name;
	const char *summary; /* NULL: for Cordon's own use */
	const char *usage;
	unsigned groups; /* 0: it reads its arguments itself */
	int usage_status;
	int (*main)(struct invocation *invocation);
};

extern const struct subcommand panel_command, run_command, shell_command, gate_command,
	check_command, config_command, doctor_command, learn_command, log_command, serve_command,
	hook_command, trust_command, srt_command, connect_command, self_check_command;

void print_overall_help(void);
int prefix_main(int argc, char **argv);

/* options.c */
int subcommand_run(const struct subcommand *subcommand, int argc, char **argv);
/* Says what is wrong and how to ask for help. Returns the subcommand's status for that. */
int usage_error(const struct invocation *invocation, const char *format, ...) PRINTF(2, 3);
/* The same for the "?" or ":" that getopt_long() returned. */
int option_error(const struct invocation *invocation, int id);
/* Takes what getopt_long() left. */
void take_operands(struct invocation *invocation);

/* run.c */
/* Settles what to run from -c or the operands. False if there is nothing. */
bool choose_command(struct invocation *invocation);
/* Runs it sandboxed and exits as it did. Returns failure_status if it could not be started. */
int run_to_exit(struct invocation *invocation, int failure_status);

/* gate.c: what follows a call's stderr when something was refused. */
const char *violations_block(struct arena *arena, const strings *violations);

/* output.c */
/* Prints the line escaped. */
void print_line(const char *format, ...) PRINTF(1, 2);
void print_json(const cJSON *json);
/* text between the codes of an SGR style, if stdout takes colour. */
const char *styled(struct arena *arena, const char *style, const char *text);
/* Says why if it returns NULL. */
struct settings *load_or_say(const struct invocation *invocation);
