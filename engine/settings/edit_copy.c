/* edit_copy.c: an entry as another scope has to write it, to mean the same. */
#include "engine/settings/edit_copy.h"

#include <string.h>

#include "engine/settings/save.h"
#include "platform/base/glob.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

static const char *base_of(const struct settings *settings, enum scope scope) {
	vec_each (source, &settings->sources)
		if (text_equal((*source)->file, settings_file(settings, scope)))
			return (*source)->base;
	return NULL;
}

static const char *written_out(struct arena *arena, const struct settings *settings,
			       const struct entry *entry, const char *relative) {
	const char *path = path_absolute(arena, glob_escape(arena, entry->source->base), relative);

	return path_abbreviate(arena, path, settings->places.home);
}

/* NULL if its text means the same in every file. */
static const char *anchored_text(struct arena *arena, const struct settings *settings,
				 const struct entry *entry) {
	const char *specifier = entry->specifier;

	if (entry->path == NULL || keys[entry->key].type == TYPE_CHOICE)
		return NULL;
	if (keys[entry->key].type != TYPE_RULE)
		return strchr("/~$", entry->text[0]) == NULL
			       ? written_out(arena, settings, entry, entry->text)
			       : NULL;
	if (specifier[0] != '/' || specifier[1] == '/')
		return NULL;

	const char *path =
		written_out(arena, settings, entry, arena_printf(arena, ".%s", specifier));
	return arena_printf(arena, "%s(%s%s)", entry->tool, path[0] == '/' ? "/" : "", path);
}

/* Whether it is read in several ways, of which one starts at its file's base. */
static bool is_ambiguous(const struct settings *settings, const struct entry *entry) {
	bool several = false;
	bool anchored = false;

	if (entry->path == NULL || (entry->specifier != NULL && entry->specifier[0] != '/'))
		return false;
	settings_each_written (each, settings, entry->list) {
		if (each->node != entry->node || each->path == NULL)
			continue;
		several |= each->alternative;
		anchored |= path_within(each->path, entry->source->base);
	}
	return several && anchored;
}

static struct edit respell(struct arena *arena, const struct settings *settings,
			   const struct entry *entry, bool same_base) {
	unsigned flags = keys[entry->key].flags;
	struct edit edit = {flags & IS_LIST ? EDIT_ADD : EDIT_SET, entry->key,
			    flags & IS_MAP ? arena_strdup(arena, entry->name) : NULL,
			    json_print(arena, entry->node->value)};
	const char *text = same_base ? NULL : anchored_text(arena, settings, entry);

	if (text != NULL && cJSON_IsObject(entry->node->value)) {
		auto_json cJSON *copy = must(cJSON_Duplicate(entry->node->value, true));

		cJSON_DeleteItemFromObject(copy, "path");
		json_put_text(copy, "path", text);
		edit.value = json_print(arena, copy);
	} else if (text != NULL) {
		edit.value = json_quote(arena, text);
	}
	return edit;
}

bool edit_copy(struct arena *arena, const struct settings *settings, const struct entry *entry,
	       enum scope scope, struct edit *edit, struct notice *objection) {
	bool same_base = text_equal(base_of(settings, scope), entry->source->base);

	*edit = respell(arena, settings, entry, same_base);
	if (same_base || !is_ambiguous(settings, entry))
		return edit_check(arena, settings, scope, edit, objection);
	*objection = (struct notice){NOTICE_FATAL,
				     .problem = "it is read in several ways, and would cover less "
						"there: write it as Cautions says first"};
	return false;
}
