/* call.h: an agent's call from end to end: decide, ask, remember, run. */
#pragma once

#include "engine/gate/gate.h"
#include "engine/run/run.h"

/*
 * The call starts in the current directory. If it runs, this process ends as it does; otherwise
 * the exit status is returned. Unless result_fd is 0, it gets a line of JSON with the verdict,
 * and after a sandboxed command another, with the violations and warnings. If it is a pipe, the
 * command ends when its reader does.
 */
int call_run(const struct settings_options *settings_options, struct run_options *options,
	     struct call call, int result_fd);
/* The same for an agent that Cordon is installed in, whose model reads the output. */
int call_run_for_agent(struct settings_options *settings_options, struct run_options *options,
		       struct call call);

/* A call that a hook has decided, or that cannot be decided and so runs inside. */
struct decided_call {
	const char *reason; /* for the log; NULL if it is not worth a line */
	bool outside;
	bool outside_if_off;	      /* while the settings have the sandbox off */
	strings unconfined_argv;      /* in place of options->argv where no sandbox is built */
	void (*ended)(void *context); /* after a sandboxed command; may be NULL */
	void *context;
};

int call_run_decided(const struct settings_options *settings_options, struct run_options *options,
		     const struct decided_call *call);

/* Tells the log and the session of a call that will not run. */
void call_record_refusal(const struct settings_options *settings_options, const char *command,
			 const struct verdict *verdict);
/* Whether this is a sandbox of Cordon's in which no other can be built: calls then run in place. */
bool call_is_enclosed(void);
