/* edit_path.c: a relative path that was typed in a subdirectory of the project. */
#include "engine/settings/edit_path.h"

#include <string.h>

#include "platform/base/glob.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

static bool base_moves(const struct settings *settings, enum scope scope) {
	vec_each (source, &settings->sources)
		if ((*source)->scope == scope && (*source)->top != NULL)
			return true;
	return false;
}

/* A glob that starts with two stars is meant for the whole project. */
static bool is_relative(const char *text) {
	return text != NULL && strchr("/~$", text[0]) == NULL && !text_starts(text, "**");
}

static const char *write_out(struct arena *arena, const struct places *places, cJSON *path) {
	const char *typed = path->valuestring;
	const char *start = path_abbreviate(arena, places->working, places->home);
	const char *full =
		glob_is_pattern(typed)
			? path_join(arena, glob_escape(arena, start), typed)
			: path_abbreviate(arena, path_absolute(arena, places->working, typed),
					  places->home);

	if (text_ends(typed, "/") && !text_ends(full, "/"))
		full = arena_printf(arena, "%s/", full);
	must(cJSON_SetValuestring(path, full));
	return arena_printf(arena, "written out as %s, to mean the same from every directory",
			    full);
}

static const char *explain(struct arena *arena, const struct places *places, const char *typed) {
	const char *base = path_parent(arena, path_parent(arena, places->project_file));
	const char *here = path_absolute(arena, places->working, typed);

	if (text_equal(base, places->working))
		return NULL;
	return arena_printf(
		arena, "\"%s\" starts at %s; for the one from here, write \"%s\"", typed, base,
		path_within(here, base) && !text_equal(here, base) ? path_below(here, base) : here);
}

static const char *settle(struct arena *arena, const struct settings *settings, enum scope scope,
			  cJSON *item) {
	cJSON *path = cJSON_IsObject(item) ? cJSON_GetObjectItemCaseSensitive(item, "path") : item;

	if (!is_relative(cJSON_GetStringValue(path)))
		return NULL;
	return base_moves(settings, scope) ? write_out(arena, &settings->places, path)
					   : explain(arena, &settings->places, path->valuestring);
}

static bool is_saved_as_typed(struct arena *arena, const struct settings *settings,
			      enum scope scope, struct edit edit) {
	edit.action = EDIT_ADD;
	return edit_entries(arena, settings, scope, &edit).count > 0;
}

const char *edit_settle_paths(struct arena *arena, const struct settings *settings,
			      enum scope scope, struct edit *edit) {
	bool removing = edit->action == EDIT_REMOVE;
	const char *note = NULL;

	if (scope == SCOPE_USER || edit->value == NULL ||
	    (keys[edit->key].type != TYPE_PATH && edit->key != KEY_CREDENTIAL_FILES) ||
	    (removing && is_saved_as_typed(arena, settings, scope, *edit)))
		return NULL;

	auto_json cJSON *value = must(cJSON_Parse(edit->value));
	for (cJSON *item = cJSON_IsArray(value) ? value->child : value; item != NULL;
	     item = item->next)
		note = settle(arena, settings, scope, item) ?: note;
	edit->value = json_print(arena, value);
	return removing ? NULL : note;
}
