/* profiles.c: named fragments of settings: the built-in ones, and the user's own. */
#include "engine/settings/profiles.h"

#include <string.h>

#include "platform/base/directory.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#define SUFFIX ".json"

static bool is_profile_name(const char *name) {
	return name[0] != '\0' &&
	       name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-")] == '\0';
}

const char *profiles_directory(struct arena *arena, const struct places *places) {
	return path_join(arena, path_xdg(arena, places->home, "XDG_CONFIG_HOME", ".config"),
			 "cordon/profiles");
}

strings profile_names(struct arena *arena, const struct places *places) {
	strings files = directory_names(arena, profiles_directory(arena, places));
	strings names = {0};

	for (const struct built_in_profile *each = built_in_profiles; each->name != NULL; each++)
		vec_push(arena, &names, each->name);
	vec_each (file, &files) {
		const char *name = arena_strndup(arena, *file, strcspn(*file, "."));

		if (is_profile_name(name) && text_equal(*file + strlen(name), SUFFIX))
			strings_add(arena, &names, name);
	}
	strings_sort(&names);
	return names;
}

const char *profile_file(struct arena *arena, const struct places *places, const char *name) {
	if (!is_profile_name(name))
		return NULL;
	return arena_printf(arena, "%s/%s" SUFFIX, profiles_directory(arena, places), name);
}

const char *profile_built_in_text(const char *name) {
	const struct built_in_profile *each = built_in_profiles;

	while (each->name != NULL && !text_equal(each->name, name))
		each++;
	return each->text;
}
