/* edit_parse.c: making an edit from what a person typed. */
#include "engine/settings/edit_parse.h"

#include <string.h>

#include "engine/settings/guess.h"
#include "platform/base/text.h"
#include "platform/base/utf8.h"

static bool find_key(struct arena *arena, struct edit *edit, const char *name, struct error *err) {
	edit->key = key_find(name, SRT_ONLY);
	for (enum key_id id = 0; edit->key == KEY_COUNT && id < KEY_COUNT; id++) {
		if ((keys[id].flags & IS_MAP) &&
		    text_starts(name, arena_printf(arena, "%s.", keys[id].name))) {
			edit->key = id;
			edit->name = arena_strdup(arena, name + strlen(keys[id].name) + 1);
		}
	}
	if (edit->key != KEY_COUNT)
		return true;

	const char *dot = strrchr(name, '.');
	const char *group = arena_strndup(arena, name, dot != NULL ? (size_t)(dot - name) : 0);
	struct key_guess guess = key_guess(arena, group, name, SRT_ONLY);
	error_set(err, 0, "there is no setting %s", name);
	if (guess.name != NULL && key_find(guess.name, SRT_ONLY) != KEY_COUNT)
		return error_cure(err, "did you mean %s?", guess.name);
	return error_cure(err, "`cordon config keys` lists them");
}

/* Plain words are text; JSON is needed only where text would not do. */
static const char *value_as_json(struct arena *arena, const struct edit *edit, const char *typed) {
	const struct key *key = &keys[edit->key];
	auto_json cJSON *json = json_parse(typed, strlen(typed));
	bool whole_list = edit->action == EDIT_SET && (key->flags & IS_LIST);
	bool whole_map = (key->flags & IS_MAP) && edit->name == NULL;
	bool textual = key->type >= TYPE_CHOICE && key->type <= TYPE_RULE;

	if (json != NULL && (!textual || whole_map || (whole_list && cJSON_IsArray(json))))
		typed = json_print(arena, json);
	else if (key->type == TYPE_CREDENTIAL && typed[0] != '{' && edit->action != EDIT_REMOVE)
		typed = arena_printf(arena, "{\"%s\":%s,\"mode\":\"deny\"}",
				     edit->key == KEY_CREDENTIAL_FILES ? "path" : "name",
				     json_quote(arena, typed));
	else
		typed = json_quote(arena, typed);
	return whole_list && !whole_map && typed[0] != '[' ? arena_printf(arena, "[%s]", typed)
							   : typed;
}

bool edit_parse(struct arena *arena, struct edit *edit, enum edit_action action, const char *key,
		const char *value, struct error *err) {
	*edit = (struct edit){.action = action};
	if (!find_key(arena, edit, key, err))
		return false;

	unsigned flags = keys[edit->key].flags;
	if (action >= EDIT_ADD &&
	    (!(flags & IS_LIST) || ((flags & IS_MAP) && edit->name == NULL))) {
		error_set(err, 0, "%s is not a list", keys[edit->key].name);
		return error_cure(err,
				  flags & IS_MAP ? "name one of its members, as in %s.NAME"
						 : "use set or unset for %s",
				  keys[edit->key].name);
	}
	if (value != NULL && !utf8_valid(value, strlen(value)))
		return error_set(err, 0, "a setting must be UTF-8 text");
	if (value != NULL)
		edit->value = value_as_json(arena, edit, value);
	return true;
}
