/* live_settings.c: settings that change while a command runs. */
#include "engine/run/live_settings.h"

#include "engine/settings/sources.h"
#include "platform/base/text.h"

bool live_settings_load(struct live_settings *live, const struct settings_options *options,
			bool quiet, struct error *err) {
	*live = (struct live_settings){
		.options = *options, .own_options = *options, .quiet = quiet};
	live->initial = live->current = settings_load(&live->options, NULL, err);
	return live->initial != NULL && settings_usable(live->initial, err);
}

static void adopt(struct live_settings *live, struct settings *fresh) {
	auto_arena struct arena arena = {0};
	struct settings *old = live->current;

	vec_each (notice, &fresh->notices)
		if (live->frozen && notice->level == NOTICE_WARNING &&
		    !settings_have_notice(old, notice))
			say_unless(live->quiet && !notice->insistent, "%s",
				   notice_text(&arena, notice));
	if (!live->frozen)
		live->initial = fresh;
	live->current = fresh;
	live->changes++;
	if (old != live->initial)
		settings_free(old);
}

void live_settings_refresh(struct live_settings *live, bool force) {
	struct error err;

	if (!force && !settings_stale(live->rejected ?: live->current))
		return;

	struct settings *fresh = settings_load(&live->options, live->current, &err);
	settings_free(live->rejected);
	live->rejected = NULL;
	if (settings_usable(fresh, &err)) {
		adopt(live, fresh);
	} else {
		say("%s; this command keeps the settings it had", err.text);
		live->rejected = fresh;
	}
}

/* A broken file must not keep a session's bypass alive, nor its limits away. */
static void impose_mode(struct settings *kept, const struct settings_options *options) {
	enum permission_mode mode = options->permission_mode != NULL
					    ? mode_find(options->permission_mode)
					    : MODE_DEFAULT;

	if (mode == MODE_COUNT || (mode == MODE_BYPASS && !kept->bypass_available))
		mode = MODE_DEFAULT;
	kept->mode = mode;
	kept->bypass_available &= mode == MODE_BYPASS || options->allow_bypass;
}

void live_settings_apply_session(struct live_settings *live, const struct shared_state *state) {
	struct settings_options *options = &live->options;
	struct settings_options before = *options;
	unsigned changes = live->changes;

	options->permission_mode = live->own_options.permission_mode;
	options->mode_is_inherited = live->own_options.mode_is_inherited;
	options->allow_bypass = live->own_options.allow_bypass;
	shared_state_apply(&live->arena, state, options, !live->frozen);
	if (text_equal(options->permission_mode ?: "", before.permission_mode ?: "") &&
	    options->allow_bypass == before.allow_bypass &&
	    options->added_directories.count == before.added_directories.count)
		return;
	live_settings_refresh(live, true);
	if (live->changes == changes) {
		impose_mode(live->current, options);
		live->changes++;
	}
}

bool live_settings_replace(struct live_settings *live, const char *text, struct error *err) {
	strings before = live->options.flag_settings;
	char *document = xprintf(" %s", text); /* with a space, never taken for a path */

	live->options.flag_settings = (strings){(const char *[]){document, NULL}, 1, 2};
	struct settings *fresh = settings_load(&live->options, NULL, err);
	if (fresh == NULL || !settings_usable(fresh, err)) {
		live->options.flag_settings = before;
		settings_free(fresh);
		free(document);
		return false;
	}
	adopt(live, fresh);
	free(live->document);
	live->documents[0] = live->document = document;
	live->options.flag_settings.items = live->documents;
	return true;
}

void live_settings_free(struct live_settings *live) {
	if (live->current != live->initial)
		settings_free(live->current);
	settings_free(live->rejected);
	settings_free(live->initial);
	free(live->document);
	arena_free(&live->arena);
}
