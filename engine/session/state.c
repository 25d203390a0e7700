/* state.c: what a session shares with its commands. */
#include "engine/session/state.h"

#include "engine/settings/dialect.h"
#include "platform/base/text.h"

void shared_state_apply(struct arena *arena, const struct shared_state *state,
			struct settings_options *options, bool directories) {
	bool own_mode = options->permission_mode != NULL && !options->mode_is_inherited;

	if (dialect_of(options)->standalone)
		return;
	options->allow_bypass |= state->allow_bypass;
	if (!own_mode && state->mode != NULL) {
		options->permission_mode = arena_strdup(arena, state->mode);
		options->mode_is_inherited = true;
	}
	vec_each (directory, &state->directories)
		if (directories)
			strings_add(arena, &options->added_directories,
				    arena_strdup(arena, *directory));
}

void shared_state_copy(struct shared_state *copy, const struct shared_state *state) {
	arena_free(&copy->arena);
	*copy = *state;
	copy->arena = (struct arena){0};
	copy->approved = strings_copy(&copy->arena, &state->approved);
	copy->read_only = strings_copy(&copy->arena, &state->read_only);
	copy->directories = strings_copy(&copy->arena, &state->directories);
	copy->mode = arena_copy(&copy->arena, state->mode);
	copy->where = arena_copy(&copy->arena, state->where);
}

void shared_state_end_grants(struct shared_state *state) {
	state->approved.count = state->read_only.count = 0;
	state->directories.count = 0;
	state->allow_bypass = false;
	if (text_equal(state->mode, mode_names[MODE_BYPASS]))
		state->mode = NULL;
}
