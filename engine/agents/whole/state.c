/* state.c: where a whole agent keeps what it writes. */
#include "engine/agents/whole/state.h"

#include <limits.h>
#include <string.h>
#include <sys/file.h>

#include "engine/agents/whole/private.h"
#include "platform/base/directory.h"
#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#define VERSION "1\n"

enum { LOCK_LIMIT_MS = 3000 };

bool agent_state_open(struct agent_state *state, const struct agent_kind *kind,
		      const struct places *places, const char *stage, struct error *err) {
	struct arena *arena = &state->arena;

	*state = (struct agent_state){.kind = kind, .shared = -1, .own = -1, .lock = -1};
	const char *shared =
		path_real(arena, arena_printf(arena, "%s/agents/%s", places->state, kind->name));
	const char *version = file_text(arena, path_join(arena, shared, "version"), NAME_MAX);
	if (version != NULL && !text_equal(version, VERSION)) {
		error_set(err, 0, "%s is from a newer Cordon, or damaged", shared);
		return error_cure(err, "use that Cordon, or move the directory away to start anew");
	}

	const char *name = stage != NULL
				   ? arena_printf(arena, "%s-%s.stage", places->project_id, stage)
				   : places->project_id;
	state->path = path_join(arena, shared, name);
	state->record_name = arena_printf(arena, "%s.json", name);
	/* The record of a part that the user has removed would read as the agent's log-out. */
	if (file_type(state->path) == 0)
		unlink(path_join(arena, shared, state->record_name));
	if (make_directories(state->path, 0700) && chmod(state->path, 0700) == 0) {
		state->shared = open(shared, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		state->own = open(state->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		state->lock = openat(state->shared, "lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	}
	if (state->own >= 0 && state->lock >= 0 &&
	    (version != NULL || private_write(state->shared, "version", VERSION)))
		return true;
	error_set(err, errno, "cannot create %s for the agent's state", state->path);
	return error_cure(err, env_value("CORDON") != NULL
				       ? "this is a sandbox already: run cordon agent outside"
				       : "make that directory writable, or set XDG_STATE_HOME");
}

void agent_state_close(struct agent_state *state) {
	fd_close(&state->shared);
	fd_close(&state->own);
	fd_close(&state->lock);
	arena_free(&state->arena);
}

cJSON *agent_state_load(const struct agent_state *state, const char *name) {
	auto_arena struct arena arena = {0};
	const char *text = private_read(&arena, state->shared, name, SIZE_MAX / 2) ?: "";
	cJSON *json = json_parse(text, strlen(text));

	if (cJSON_IsObject(json))
		return json;
	cJSON_Delete(json);
	return must(cJSON_CreateObject());
}

bool agent_state_save(const struct agent_state *state, const char *name, const cJSON *json,
		      struct error *err) {
	auto_arena struct arena arena = {0};
	const char *text = json_print(&arena, json);

	if (text_equal(text, private_read(&arena, state->shared, name, strlen(text))) ||
	    private_write(state->shared, name, text))
		return true;
	error_set(err, errno, "cannot save %s/%s", path_parent(&arena, state->path), name);
	return error_cure(err, "check that the disk has room");
}

bool agent_state_lock(struct agent_state *state, struct error *err) {
	if (!fd_lock(state->lock, LOCK_EX, LOCK_LIMIT_MS)) {
		error_set(err, errno, "cannot lock the state of %s", state->kind->name);
		return error_cure(err, "resume or end the Cordon that holds the lock (`lslocks` "
				       "names it), then try again");
	}
	state->record = agent_state_load(state, state->record_name);
	return true;
}

bool agent_state_unlock(struct agent_state *state, struct error *err) {
	bool saved = agent_state_save(state, state->record_name, state->record, err);

	cJSON_Delete(state->record);
	state->record = NULL;
	flock(state->lock, LOCK_UN);
	return saved;
}

bool agent_state_explain(const struct agent_state *state, const char *path, struct error *err) {
	error_set(err, errno, "cannot prepare %s/%s", state->path, path);
	return error_cure(err, "mend that; or move %s away, to start this project's state anew",
			  state->path);
}
