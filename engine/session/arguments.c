/* arguments.c: the options that pass settings and a session on to a new Cordon process. */
#include "engine/session/arguments.h"

void session_add_arguments(struct arena *arena, strings *argv, const char *name,
			   const struct settings *settings) {
	vec_push(arena, argv, arena_printf(arena, "--session=%s", name));
	vec_push(arena, argv, arena_printf(arena, "--project=%s", settings->places.working));
	settings_add_arguments(arena, argv, settings->options);
}

void settings_add_arguments(struct arena *arena, strings *argv,
			    const struct settings_options *options) {
	strings sources = {0};

	vec_each (given, &options->flag_settings)
		vec_push(arena, argv, arena_printf(arena, "--settings=%s", *given));
	vec_each (name, &options->profiles)
		vec_push(arena, argv, arena_printf(arena, "--profile=%s", *name));
	if (options->env_file != NULL)
		vec_push(arena, argv, arena_printf(arena, "--env-file=%s", options->env_file));
	if (options->trust_all)
		vec_push(arena, argv, "--trust");
	for (enum scope scope = SCOPE_LOCAL; scope < SCOPE_COUNT; scope++)
		if (!(options->omitted_scopes & 1U << scope))
			vec_push(arena, &sources, scope_names[scope]);
	if (options->omitted_scopes != 0)
		vec_push(arena, argv,
			 arena_printf(arena, "--setting-sources=%s",
				      strings_join(arena, &sources, ",")));
}
