/*
 * husky.c: letting husky's installer run again, though its hooks are protected.
 *
 * Each "npm install" starts it, and fails unless it can write the same files to .husky/_ once more.
 * Git tracks nothing there, so the directory gets a layer that is thrown away.
 */
#include "engine/run/git/husky.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "platform/base/directory.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/tree.h"

#define INSTALLERS "husky npm npx pnpm yarn bun corepack make just"
#define SHELLS "sh dash bash ksh zsh fish"

enum { MAX_COMPARED = 1 << 20 };

static bool may_install(struct arena *arena, const char *line) {
	if (line == NULL || text_among(path_name(line), SHELLS))
		return true;

	strings words = strings_split(arena, line, " \t\n;&|()'\"");
	vec_each (word, &words)
		if (text_among(path_name(*word), INSTALLERS))
			return true;
	return false;
}

static const char *layers_directory(struct arena *arena, const struct paths *paths) {
	return arena_printf(arena, "%s/husky/%d", path_real(arena, paths->settings->places.state),
			    getpid());
}

/* No entry of the user's may lose its force, and a lost layer must leave it read-only. */
static bool may_layer(struct arena *arena, const struct plan *plan, const struct paths *paths,
		      const char *directory) {
	vec_each (rule, &paths->rules)
		if (path_within((*rule)->path, directory) &&
		    ((*rule)->entry != NULL || !text_equal((*rule)->path, directory)))
			return false;
	vec_each (rule, &plan->followed)
		if (path_within(rule->path, directory))
			return false;

	struct path_state above = paths_state(paths, path_parent(arena, directory));
	return above.access == ACCESS_READONLY && above.granted != NULL && above.denied != NULL &&
	       above.denied->entry == NULL && S_ISDIR(file_type(directory)) &&
	       S_ISREG(file_type(path_join(arena, directory, ".gitignore")));
}

static void add_layer(struct plan *plan, struct paths *paths, const char *directory) {
	struct arena *arena = &paths->arena;
	size_t index = 0;

	while (index < plan->rules.count && strcmp(plan->rules.items[index].path, directory) < 0)
		index++;
	if (index == plan->rules.count || !text_equal(plan->rules.items[index].path, directory)) {
		vec_push(arena, &plan->rules, (struct access_rule){0});
		memmove(plan->rules.items + index + 1, plan->rules.items + index,
			(plan->rules.count - 1 - index) * sizeof(*plan->rules.items));
	}
	plan->rules.items[index] = (struct access_rule){
		directory, ACCESS_LAYERED,
		.layer = arena_printf(arena, "%s/%" PRIx64, layers_directory(arena, paths),
				      text_hash(directory, strlen(directory)))};
	strings_add(arena, &paths->lenient, directory);
}

void husky_prepare(struct plan *plan, struct paths *paths, const char *line) {
	struct arena *arena = &paths->arena;

	vec_each (input, &paths->git.inputs) {
		if (input->role != GIT_HOOKS || input->setting == NULL)
			continue;
		const char *directory = path_join(arena, path_real(arena, input->path), "_");

		if (may_install(arena, line) && may_layer(arena, plan, paths, directory))
			add_layer(plan, paths, directory);
	}
}

static bool is_same_file(const char *path, const char *other) {
	return S_ISREG(file_type(path)) && S_ISREG(file_type(other)) &&
	       files_equal(path, other, MAX_COMPARED);
}

static void name_dropped(struct arena *arena, struct report *report,
			 const struct access_rule *rule) {
	strings names = directory_names(arena, rule->layer);
	strings changed = {0};

	vec_each (name, &names)
		if (!is_same_file(path_join(arena, rule->layer, *name),
				  path_join(arena, rule->path, *name)))
			vec_push(arena, &changed, *name);
	if (changed.count > 0)
		report_warning(report, rule->path,
			       "dropped the command's changes to %s (%s), since git runs those as "
			       "hooks; to update them, run husky outside the sandbox",
			       rule->path, strings_name_some(arena, &changed));
}

void husky_finish(struct report *report, const struct plan *plan, const struct paths *paths) {
	auto_arena struct arena arena = {0};

	if (paths->lenient.count == 0)
		return;
	vec_each (rule, &plan->rules)
		if (strings_contain(&paths->lenient, rule->path))
			name_dropped(&arena, report, rule);
	tree_remove(layers_directory(&arena, paths));
}
