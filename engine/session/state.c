/* state.c: what a session shares with its commands. */
#include "engine/session/state.h"

#include "engine/settings/dialect.h"
#include "platform/base/text.h"

bool shared_state_apply(struct arena *arena, const struct shared_state *state,
			struct settings_options *options, bool directories) {
	bool own_mode = options->permission_mode != NULL && !options->mode_is_inherited;
	bool changed = state->allow_bypass && !options->allow_bypass;

	if (dialect_of(options)->standalone)
		return false;
	options->allow_bypass |= state->allow_bypass;
	if (!own_mode && state->mode != NULL &&
	    !text_equal(state->mode, options->permission_mode)) {
		options->permission_mode = arena_strdup(arena, state->mode);
		options->mode_is_inherited = changed = true;
	}
	vec_each (directory, &state->directories) {
		if (directories && !strings_contain(&options->added_directories, *directory)) {
			vec_push(arena, &options->added_directories,
				 arena_strdup(arena, *directory));
			changed = true;
		}
	}
	return changed;
}
