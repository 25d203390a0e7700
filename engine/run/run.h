/* run.h: one command's life, from reading the settings to the last line of its report. */
#pragma once

#include "engine/policy/hosts.h"
#include "engine/secrets/secrets.h"
#include "engine/session/client.h"
#include "platform/sandbox.h"

enum { EXIT_TIMED_OUT = 124, EXIT_CANNOT_EXECUTE = 126, EXIT_NOT_FOUND = 127 };
enum { MAX_KEPT_FDS = 64, MAX_VIOLATIONS = 4096 };

struct run_options {
	strings argv;
	const char *label;   /* the command as a person would type it */
	const char *session; /* NULL: the project's */
	bool trace, no_prompt, quiet;
	uint64_t timeout_ms; /* 0: none */
	int keep_fds[MAX_KEPT_FDS];
	size_t keep_count;
	int control_fd;	 /* srt's; 0: none */
	bool agent_call; /* rules and exclusions matter too */
	host_patterns carried_hosts;
};

/* One distinct refusal. */
struct violation {
	const char *line; /* for an agent: "deny network-outbound HOST:PORT (reason)" */
	const char *what; /* for a person */
	const char *cure; /* or NULL */
	enum key_id key; /* the setting that would cover it; KEY_COUNT if none should be proposed */
	const char *value;
	const char *create; /* a path that must exist first; ends in "/" for a directory */
};

struct run {
	struct arena arena;
	uv_loop_t *loop;
	struct run_options *options;
	struct settings_options settings_options;
	struct settings *settings; /* as they were at the start: the mounts follow these */
	struct settings *current;  /* as they are now: hosts follow these */
	struct settings *rejected; /* the latest, if those cannot be used */
	struct client *client;
	struct sandbox *sandbox;
	struct paths *paths;
	struct secrets secrets;
	struct plan plan;
	struct relay *relay;
	struct network *network;
	struct alarm *deadline;

	VEC(struct violation) violations;
	struct map reported; /* what has been counted or logged already */
	strings notes;
	const char *redacted_label;
	bool had_git, started, ended, stopping, timed_out, interrupted_by_key;
	bool suspending; /* we got a SIGTSTP, and stop once the command has */
	int status;	 /* as from wait() */
};

/* Prepares a sandbox and loads the settings. Call it before reading any secret. Borrows options. */
struct run *run_begin(const struct settings_options *settings_options, struct run_options *options,
		      struct error *err);
bool run_sandbox_available(struct run *run, struct error *err);
/* Runs options->argv to its end. False if it could not be started. */
bool run_execute(struct run *run, struct error *err);
void run_free(struct run *run);
/* Frees the run, and ends this process as the command ended. */
__attribute__((noreturn)) void run_exit(struct run *run);

/* report.c */
void run_say(const struct run *run, const char *format, ...) PRINTF(2, 3);
/* Prints what was refused, each with its cure. */
void run_print_report(struct run *run);
/* The lines for an agent, less those that ignoreViolations names. */
strings run_violation_lines(struct run *run);
void run_log_verdict(struct run *run, const struct verdict *verdict, bool sandboxed);

/* environment.c: for a command outside the sandbox. */
strings environment_unsandboxed(struct arena *arena, const struct settings *settings,
				const char *command);
