/* key_picker.c: finding a setting by its name or by what it does. */
#include "tui/panel/config/key_picker.h"

#include <string.h>

#include "platform/base/text.h"
#include "tui/panel/config/value_form.h"
#include "tui/panel/forms.h"
#include "tui/widgets/screen.h"

/* Without its ending, so that "hide" finds "hidden" and "hosts" finds "host". */
static const char *stem_of(struct arena *arena, const char *word) {
	size_t length = strlen(word);

	return arena_strndup(arena, word,
			     length - (length > 3 && strchr("es", word[length - 1]) != NULL));
}

enum match { IN_NAME, IN_HELP, NO_MATCH };

static enum match match_of(struct arena *arena, const struct key *key, const strings *words) {
	enum match match = IN_NAME;

	vec_each (word, words) {
		if (strcasestr(key->name, *word) != NULL)
			continue;
		if (strcasestr(key->help, stem_of(arena, *word)) == NULL)
			return NO_MATCH;
		match = IN_HELP;
	}
	return match;
}

static strings matching_keys(UNUSED struct panel *panel, struct form *form, struct arena *arena) {
	strings words = strings_split(arena, form->input.text, " ");
	enum key_id exact = key_find(text_trim(arena, form->input.text), SRT_ONLY);
	strings names = {0};

	if (exact != KEY_COUNT) {
		vec_push(arena, &names, keys[exact].name);
		return names;
	}
	for (enum match match = IN_NAME; match < NO_MATCH; match++)
		for (const struct key *key = keys; key < keys + KEY_COUNT; key++)
			if (!(key->flags & (SRT_ONLY | NO_EFFECT)) &&
			    match_of(arena, key, &words) == match)
				vec_push(arena, &names, key->name);
	return names;
}

static void review_key(struct panel *panel, struct form *form) {
	auto_arena struct arena arena = {0};
	strings names = matching_keys(panel, form, &arena);

	form_note_options(panel, form, &names);
	if (names.count == 0)
		form_note(form, STYLE_FAULT, "No setting has that in its name or description");
	else
		form_note(form, STYLE_ACCENT, "%s",
			  keys[key_find(names.items[form->selected], SRT_ONLY)].help);
}

static bool submit_key(struct panel *panel, struct form *form) {
	auto_arena struct arena arena = {0};
	strings names = matching_keys(panel, form, &arena);

	if (names.count > 0)
		open_add_form(panel, key_find(names.items[form->selected], SRT_ONLY));
	return false; /* the next form has taken this one's place */
}

void open_key_picker(struct panel *panel, const char *search) {
	struct form *form = form_open(panel, "Which setting? Type its name, or what it does");

	form->review = review_key;
	form->submit = submit_key;
	form->complete = matching_keys;
	form->action = "take it";
	input_set(&form->input, search);
	form_review(panel);
}
