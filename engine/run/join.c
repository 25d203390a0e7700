/* join.c: joining the project's session before a run, and what to do if it does not answer. */
#include "engine/run/join.h"

/* The mode may forbid the call, and only the session knows it. So a call never goes on without. */
static bool wait_for_session(struct client *client, const struct run_options *options,
			     enum session_status status, struct error *err) {
	auto_arena struct arena arena = {0};
	const char *session = client_describe_session(&arena, client);

	if (status == SESSION_SILENT && !options->no_prompt) {
		say("waiting for %s, which is stopped or busy; continue it (fg) or close it",
		    session);
		status = client_keep_waiting(client, options->timeout_ms ?: UINT64_MAX);
	}
	if (status == SESSION_ANSWERED)
		return true;
	error_set(err, 0, "nothing ran: %s %s, and its permission mode decides this call", session,
		  status == SESSION_LOST ? "ended before it answered" : "is stopped or busy");
	return error_cure(err, "%srun this again",
			  status == SESSION_LOST ? "" : "continue it (fg) or close it, and ");
}

bool join_session(struct client *client, struct live_settings *live,
		  const struct run_options *options, struct error *err) {
	auto_arena struct arena arena = {0};
	enum session_status status = client_connect(client);

	if (status == SESSION_NONE || status == SESSION_ANSWERED)
		return true;
	if (options->agent_call)
		return wait_for_session(client, options, status, err);
	if (status == SESSION_LOST)
		return true;
	/* The sandbox holds in every mode. Only a bypass has to wait for the session's word. */
	if (live->initial->bypass_available && live->initial->mode != MODE_DONT_ASK)
		live_settings_apply_session(
			live, &(struct shared_state){.mode = mode_names[MODE_DEFAULT]});
	say_unless(options->quiet,
		   "%s is stopped or busy; this starts without its directories, and an unlisted "
		   "host waits for it",
		   client_describe_session(&arena, client));
	return true;
}
