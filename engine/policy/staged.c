/* staged.c: what is different about the paths of a command whose writes are held. */
#include "engine/policy/staged.h"

#include "engine/policy/judge.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/walk.h"

void paths_stage_home(struct paths *paths) {
	const char *home = paths->settings->places.home;

	/* An account without a home has "/", /nonexistent or the like. */
	if (!text_equal(home, "/") && !path_is_kernels(home) && is_directory(home))
		paths_add(paths, (struct path_rule){RULE_STAGED, home, NULL, "the home directory"});
}

/* Seen through an overlay, a socket is another file, on which nobody listens. */
static void show_socket(const struct glob_match *match, void *context) {
	struct paths *paths = context;

	if (S_ISSOCK(match->type) && !match->via_link &&
	    paths_state(paths, match->path).access == ACCESS_STAGED)
		paths_add(paths, (struct path_rule){RULE_DENY_WRITE,
						    arena_strdup(&paths->arena, match->path), NULL,
						    "an allowed socket", .unlisted = true});
}

bool paths_finish_staged(struct paths *paths, struct error *err) {
	struct arena *arena = &paths->arena;
	strings patterns = paths_socket_patterns(arena, paths);

	if (settings_flag(paths->settings, KEY_FILESYSTEM_DISABLED)) {
		error_set(err, 0, "cannot stage writes while sandbox.filesystem.disabled is set");
		return error_cure(err, "unset it; `cordon config` shows where it is set");
	}
	if (paths_state(paths, "/").access == ACCESS_STAGED) {
		error_set(err, 0, "cannot stage writes while all of / is writable");
		return error_cure(err, "start in another directory, and grant narrower ones");
	}
	/* A directory stands for the sockets in it. */
	for (size_t i = 0, count = patterns.count; i < count; i++)
		vec_push(arena, &patterns, path_join(arena, patterns.items[i], "**"));
	glob_walk(&patterns, paths->settings->places.state, show_socket, paths);
	return true;
}

bool paths_are_scratch(const struct paths *paths, const char *path) {
	const struct path_rule *grant = paths_state(paths, path).granted;

	return grant != NULL && grant->kind == RULE_GRANT && grant->entry == NULL &&
	       (text_equal(grant->path, paths->temp) || text_equal(grant->path, paths->cache));
}

bool paths_were_staged_earlier(const struct paths *paths, const char *path) {
	auto_arena struct arena arena = {0};
	struct stat info;

	return paths->stage != NULL && file_type(path) == 0 &&
	       lstat(arena_printf(&arena, "%s%s", paths->stage->changes, path), &info) == 0 &&
	       info.st_ctim.tv_sec * INT64_C(1000000000) + info.st_ctim.tv_nsec <
		       paths->stage->since;
}

strings paths_staged_roots(struct arena *arena, const struct paths *paths) {
	strings roots = {0};

	vec_each (each, &paths->rules) {
		const struct path_rule *rule = *each;

		if ((rule_grants(rule) || rule->kind == RULE_STAGED) &&
		    !paths_are_scratch(paths, rule->path))
			strings_add(arena, &roots, rule->path);
	}
	return roots;
}
