/* consult.c: a look at the project's session, for a subcommand that runs nothing. */
#include "engine/session/consult.h"

static void introduce_observer(UNUSED void *context, struct message *hello) {
	hello->command = "cordon check";
}

static void ignore(UNUSED void *context) {
}

static void ignore_host(UNUSED void *context, UNUSED const char *entry) {
}

enum session_status session_consult(struct arena *arena, struct settings_options *options,
				    struct host_grants *grants) {
	static const struct client_hooks hooks = {.introduce = introduce_observer,
						  .state_changed = ignore,
						  .close_host = ignore_host,
						  .stop = ignore};
	struct places places;
	struct error err;

	if (uv_default_loop() == NULL || !places_find(arena, &places, options->directory, &err))
		return SESSION_NONE;

	struct client *client = client_create(uv_default_loop(), &places, NULL, false, &hooks);
	enum session_status status = client_connect(client);
	const struct shared_state *state = client_state(client);
	if (status == SESSION_SILENT)
		say("%s is stopped or busy, so its mode, directories and approvals are unknown",
		    client_describe_session(arena, client));
	shared_state_apply(arena, state, options, true);
	grants->approved = strings_copy(arena, &state->approved);
	grants->read_only = strings_copy(arena, &state->read_only);
	grants->in_session = status == SESSION_ANSWERED;
	client_destroy(client);
	return status;
}
