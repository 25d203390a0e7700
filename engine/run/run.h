/* run.h: one command's life, from reading the settings to the last line of its report. */
#pragma once

#include <uv.h>

#include "engine/policy/hosts.h"
#include "engine/run/live_settings.h"
#include "engine/run/report/excerpts.h"
#include "engine/run/report/report.h"
#include "engine/run/staged_run.h"
#include "engine/secrets/secrets.h"

enum { EXIT_TIMED_OUT = 124, EXIT_CANNOT_EXECUTE = 126, EXIT_NOT_FOUND = 127 };
enum { MAX_KEPT_FDS = 64 };
enum { KILL_AFTER_MS = 2000 }; /* from SIGTERM to SIGKILL */

struct run_options {
	strings argv;
	const char *label;   /* the command as a person would type it */
	const char *session; /* NULL: the project's */
	const char *stage;   /* the name of the one that holds its writes; NULL: they are real */
	bool trace, no_prompt, quiet;
	bool explain;	     /* look for refused paths in output that goes to no terminal, too */
	uint64_t timeout_ms; /* 0: none */
	int keep_fds[MAX_KEPT_FDS];
	size_t keep_count;
	int control_fd;	 /* srt's; 0: none */
	int lifeline;	 /* 0, or a pipe's writing end: the command ends when the reader does */
	bool agent_call; /* rules and exclusions matter too */
	bool for_model;	 /* a model reads the output, and may hold the terminal */
	host_patterns carried_hosts;
	bool own_localhost; /* takes no part in cordon.shareLocalhost; nor does a staged run */
};

/* What a whole agent adds to its run. */
struct run_agent {
	void *context; /* NULL for any other command */
	/* Once the settings have become rules, and before those become a plan. */
	bool (*prepare)(void *context, struct paths *paths, struct error *err);
	void (*tick)(void *context); /* now and then, while the command runs */
};

struct run {
	uv_loop_t *loop;
	struct run_options *options;
	struct live_settings settings;
	struct client *client;
	struct report report;
	struct run_agent agent;

	struct sandbox *sandbox;
	struct staged_run staged;
	struct paths *paths;
	struct secrets secrets;
	struct plan plan;
	struct network *network;
	struct git_configs *git_configs;
	struct relay *relay;
	struct tap *tap;
	struct excerpts excerpts;

	int signals;
	struct alarm *tick, *deadline;
	struct watch *lifeline;
	uint64_t ends_at;    /* by --timeout; 0: never */
	int ending_signal;   /* one that asked us to end, or 0 */
	bool output_dropped; /* since nobody read it, and we had to end */
	bool started, ended, stopping, timed_out, interrupted_by_key;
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
