/* entry_path.c: the path or glob that an entry names. */
#include "engine/settings/entry_path.h"

#include <string.h>

#include "engine/settings/entry.h"
#include "engine/settings/notices.h"
#include "engine/settings/variables.h"
#include "platform/base/glob.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

char *strip_subtree(struct arena *arena, const char *written) {
	char *text = arena_strdup(arena, written);

	for (size_t length = strlen(text); length > 1; length = strlen(text)) {
		if (text_ends(text, "/**"))
			text[length - 2] = '\0';
		else if (text_ends(text, "/"))
			text[length - 1] = '\0';
		else
			break;
	}
	return text;
}

void entry_anchor(struct settings *settings, struct entry *entry, const char *base,
		  const char *text, bool literal) {
	struct arena *arena = &settings->arena;
	const char *home = settings->places.home;

	entry->path = path_absolute(arena, base, path_expand_home(arena, text, home));
	if (!literal && glob_is_pattern(text))
		entry->pattern =
			path_absolute(arena, glob_escape(arena, base),
				      path_expand_home(arena, text, glob_escape(arena, home)));
}

static void take_path(struct settings *settings, struct entry *entry, const char *text) {
	entry_anchor(settings, entry, entry->source->base, strip_subtree(&settings->arena, text),
		     false);
}

void entry_take_path_readings(struct settings *settings, struct entry *entry, const char *written,
			      const strings *readings, const char *lead, reading_taker *take) {
	struct arena *arena = &settings->arena;
	const struct source *source = entry->source;
	struct entry twin = *entry;
	strings from_top = {0};

	entry_take_readings(settings, entry, written, readings, take);
	if (source->top == NULL || !entry_restricts(entry))
		return;

	const char *up = lead;
	for (const char *at = source->base; !text_equal(at, source->top);
	     at = path_parent(arena, at))
		up = arena_printf(arena, "%s../", up);
	vec_each (reading, readings)
		if (text_starts(*reading, lead) && strchr("/~", (*reading)[strlen(lead)]) == NULL)
			vec_push(arena, &from_top,
				 arena_printf(arena, "%s%s", up, *reading + strlen(lead)));
	twin.alternative = true;
	if (from_top.count > 0)
		entry_take_readings(settings, entry_add(settings, twin), written, &from_top, take);
}

static void advise_on_path(struct settings *settings, const struct entry *entry) {
	const char *text = entry->text;

	if (text[0] == '$' || (text[0] == '~' && strchr("/", text[1]) == NULL)) {
		bool home = text_starts(text, "$HOME") || text_starts(text, "${HOME}");

		entry_notice(settings, NOTICE_ADVICE, entry, "\"%s\" means %s: only ~/ is expanded",
			     text, entry->path)
			->cure =
			home ? arena_printf(&settings->arena, "write ~%s", strchrnul(text, '/'))
			     : "write the path out";
	} else if (entry->source->scope == SCOPE_USER && entry->source->profile == NULL &&
		   text[0] != '/' && text[0] != '~') {
		entry_notice(settings, NOTICE_ADVICE, entry,
			     "\"%s\" means %s, since it is in the user's settings", text,
			     entry->path)
			->cure = "for a path in the project, use the project's settings";
	}
}

void entry_take_path(struct settings *settings, struct entry *entry) {
	strings readings = entry_readings(settings, entry, TEXT_PATH, entry->text);

	entry_take_path_readings(settings, entry, entry->text, &readings, "", take_path);
	if (readings.count == 1 && text_equal(readings.items[0], entry->text))
		advise_on_path(settings, entry);
}

/* A socket moves with each login, and a profile has to serve on every machine. */
static bool takes_variables(const struct entry *entry) {
	return !entry_restricts(entry) && strchr(entry->text, '$') != NULL &&
	       (entry->key == KEY_UNIX_SOCKETS || entry->source->profile != NULL);
}

static void take_path_with_variables(struct settings *settings, struct entry *entry) {
	struct arena *arena = &settings->arena;
	struct expanded path = path_expand_variables(arena, &settings->places, entry->text);

	entry_anchor(settings, entry, path.base ?: entry->source->base,
		     strip_subtree(arena, path.rest), false);
	if (path.unset != NULL)
		entry_ignore(entry, arena_printf(arena, "%s is not set to a path", path.unset));
	entry->variable_unset = path.unset != NULL;
}

void path_entry_interpret(struct settings *settings, struct entry *entry) {
	const cJSON *value = entry->node->value;
	bool from_option = entry->source->file == NULL && entry->key == KEY_ADDITIONAL_DIRECTORIES;

	if (cJSON_IsObject(value))
		entry->text = json_text(value, "path");
	if (entry->text[0] == '\0') {
		entry_reject(settings, entry, "an empty path names nothing");
		return;
	}
	if (entry->key == KEY_REVIEWER && entry->text[0] != '/' &&
	    !text_starts(entry->text, "~/")) {
		entry_reject(settings, entry, "must be an absolute path");
		return;
	}
	if (!json_flag(value, "literal") && takes_variables(entry)) {
		take_path_with_variables(settings, entry);
	} else if (json_flag(value, "literal") || from_option ||
		   !(keys[entry->key].flags & IS_LIST)) {
		entry_anchor(settings, entry, entry->source->base, entry->text, true);
		advise_on_path(settings, entry);
	} else {
		entry_take_path(settings, entry);
	}
	if (entry->key == KEY_DEVICES && !text_starts(entry->path, "/dev/"))
		entry_reject(settings, entry, "a device must lie in /dev");
	if (entry->key == KEY_ADDITIONAL_DIRECTORIES)
		entry_derive(settings, entry, KEY_ALLOW_WRITE);
}
