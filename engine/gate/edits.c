/* edits.c: the writes that need no prompt: some redirections, and edits in acceptEdits mode. */
#include "engine/gate/edits.h"

#include <string.h>

#include "engine/gate/analysis.h"
#include "engine/gate/sed.h"
#include "engine/gate/word_paths.h"
#include "engine/policy/protected.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

/* Programs outside the sandbox run what these files say, so no Edit rule covers them. */
static bool is_obeyed_outside(struct arena *arena, const char *path) {
	static const char directories[] =
		".git .husky .cargo .devcontainer .yarn .mvn " EDITOR_DIRECTORIES;
	static const char files[] = PROTECTED_FILES
		" .claude.json .npmrc .yarnrc .yarnrc.yml .pnp.cjs .pnp.loader.mjs "
		".pnpmfile.cjs bunfig.toml .bunfig.toml .bazelrc .bazelversion .bazeliskrc "
		".pre-commit-config.yaml "
		"lefthook.yml lefthook.yaml .lefthook.yml .lefthook.yaml gradle-wrapper.properties "
		"maven-wrapper.properties .devcontainer.json pyrightconfig.json";
	strings names = strings_split(arena, path, "/");

	vec_each (name, &names) {
		if (text_among(name[0], directories) ||
		    (text_equal(name[0], ".config") && text_equal(name[1], "git")) ||
		    (text_equal(name[0], ".claude") && !text_equal(name[1], "worktrees")))
			return true;
	}
	return text_among(path_name(path), files);
}

static bool is_editable(const struct analysis *analysis, const char *path) {
	struct arena *arena = analysis->arena;

	return !is_obeyed_outside(arena, path_absolute(arena, "/", path)) &&
	       !is_obeyed_outside(arena, path_real(arena, path));
}

static bool may_write(const struct analysis *analysis, const char *path) {
	if (!is_editable(analysis, path))
		return false;
	if (analysis->settings->mode == MODE_ACCEPT_EDITS &&
	    is_in_working_directories(analysis, path))
		return true;
	settings_each (rule, analysis->settings, KEY_ALLOW)
		if (analysis->settings->mode != MODE_PLAN && text_equal(rule->tool, "Edit") &&
		    rule->path != NULL && entry_covers(rule, path_real(analysis->arena, path)))
			return true;
	return false;
}

/* Bash opens a network connection for /dev/tcp/HOST/PORT. */
static bool is_connection(const char *path) {
	return path_within(path, "/dev/tcp") || path_within(path, "/dev/udp");
}

bool edits_allow_redirections(const struct analysis *analysis,
			      const struct invocation *invocation) {
	vec_each (redirection, &invocation->command->redirections) {
		const struct word *target = &redirection->target;
		bool output = redirection->kind == REDIRECT_OUTPUT;
		strings paths = {0};

		if (!redirection_opens_file(redirection) || word_is_null_device(target))
			continue;
		if (!word_paths_expand_globs(analysis, invocation, target, &paths) ||
		    (output && (target->text[0] == '~' || target->globs)))
			return false;
		vec_each (path, &paths)
			if (output ? !may_write(analysis, *path) : is_connection(*path))
				return false;
	}
	return true;
}

/* An option may carry a path of its own, as in -t/etc or --target-directory=/etc. */
static bool options_are_plain(const struct invocation *invocation) {
	for (size_t i = 1; i < invocation->count; i++) {
		const struct word *word = &invocation->words[i];

		if (word->text[0] != '-')
			continue;
		if (!word_is_literal(word) || strpbrk(word->text, "/=.~") != NULL)
			return false;
		/* With -t the destination comes first, where we do not look for it. */
		if (text_among(invocation->name, "cp mv") &&
		    (word->text[1] == '-' ? text_starts(word->text, "--t")
					  : strchr(word->text, 't') != NULL))
			return false;
	}
	return true;
}

/* Copying into a directory writes the source's name there, which may be a link or sensitive. */
static bool copies_are_editable(const struct analysis *analysis, const strings *paths) {
	const char *destination = paths->items[paths->count - 1];

	for (size_t i = 0; i + 1 < paths->count; i++) {
		const char *copy =
			path_join(analysis->arena, destination, path_name(paths->items[i]));

		if (!is_in_working_directories(analysis, copy) || !is_editable(analysis, copy))
			return false;
	}
	return true;
}

bool edits_allow_invocation(const struct analysis *analysis, const struct invocation *invocation) {
	words operands = {0};
	strings paths = {0};

	if (invocation->unsafe_assignment || invocation->via_xargs ||
	    !text_among(invocation->name, "mkdir touch rm rmdir mv cp sed"))
		return false;
	if (text_equal(invocation->name, "sed")) {
		if (!sed_files(analysis->arena, invocation, &operands))
			return false;
	} else if (options_are_plain(invocation)) {
		operands = invocation_operands(analysis->arena, invocation);
	} else {
		return false;
	}
	vec_each (operand, &operands)
		if (!word_paths_expand_globs(analysis, invocation, operand, &paths))
			return false;
	vec_each (path, &paths)
		if (!is_in_working_directories(analysis, *path) || !is_editable(analysis, *path))
			return false;
	return !text_among(invocation->name, "cp mv") || paths.count == 0 ||
	       copies_are_editable(analysis, &paths);
}
