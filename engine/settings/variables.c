/* variables.c: the variables in a path. */
#include "engine/settings/variables.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

/*
 * Only a directory's name, and only at the start of the path. Otherwise a repository could deny
 * "./$TOKEN", and its commands read the secret off the placeholder.
 */
const char *leading_variable(struct arena *arena, const struct places *places, const char *name) {
	static const char *const usual[][2] = {{"XDG_CONFIG_HOME", "~/.config"},
					       {"XDG_DATA_HOME", "~/.local/share"},
					       {"XDG_STATE_HOME", "~/.local/state"},
					       {"XDG_CACHE_HOME", "~/.cache"},
					       {"GNUPGHOME", "~/.gnupg"}};
	const char *value = env_value(name);

	if (text_among(name, "HOME USERPROFILE"))
		return "~";
	if (text_equal(name, "PWD"))
		value = places->working;
	else if (text_among(name, "CLAUDE_PROJECT_DIR workspaceFolder"))
		value = places->project;
	else if (text_equal(name, "CLAUDE_CONFIG_DIR"))
		value = places->config;
	if (value != NULL && value[0] == '/' &&
	    is_directory(arena_strndup(arena, value, 1 + strcspn(value + 1, "/"))))
		return arena_printf(arena, "/%s", value); /* "//" is the root in a rule too */
	for (size_t i = 0; i < COUNT(usual); i++)
		if (text_equal(name, usual[i][0]))
			return usual[i][1];
	return NULL;
}

const char *account_variable(struct arena *arena, const char *name) {
	const struct passwd *account =
		text_among(name, "USER LOGNAME") ? getpwuid(geteuid()) : NULL;

	if (account != NULL)
		return arena_strdup(arena, account->pw_name);
	return text_equal(name, "UID") ? arena_printf(arena, "%u", geteuid()) : NULL;
}

/* NULL unless the component is a variable. */
static const char *variable_name(struct arena *arena, const char *component) {
	if (text_starts(component, "${") && text_ends(component, "}"))
		return arena_strndup(arena, component + 2, strlen(component) - 3);
	return component[0] == '$' ? component + 1 : NULL;
}

struct expanded path_expand_variables(struct arena *arena, const struct places *places,
				      const char *text) {
	strings components = strings_split(arena, text, "/");
	struct expanded path = {0};

	vec_each (component, &components) {
		const char *name = variable_name(arena, *component);
		const char *value = name != NULL ? account_variable(arena, name) : NULL;

		if (value != NULL) {
			*component = value;
		} else if (name != NULL && component == components.items && text[0] == '$') {
			value = leading_variable(arena, places, name);
			if (value == NULL)
				return (struct expanded){.rest = text, .unset = name};
			path.base = path_absolute(arena, "/",
						  path_expand_home(arena, value, places->home));
			*component = ".";
		}
	}
	path.rest = arena_printf(arena, "%s%s", text[0] == '/' ? "/" : "",
				 strings_join(arena, &components, "/"));
	return path;
}
