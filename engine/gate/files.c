/* files.c: the files that a call names, in its arguments and its redirections. */
#include "engine/gate/analysis.h"
#include "engine/policy/protected.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

static bool has_letter_option(const struct step *step, char letter, const char *long_form) {
	for (size_t i = 1; i < step->count; i++) {
		const char *option = step->words[i].text;

		if (option[0] == '-' && (option[1] == '-' ? text_starts(option, long_form)
							  : strchr(option, letter) != NULL))
			return true;
	}
	return false;
}

/* The operands that are files: for sed and grep the first is the script, unless an option gave it.
 */
static words file_operands(struct arena *arena, const struct step *step) {
	words operands = step_operands(arena, step);

	if (text_among(path_name(step->name), "sed grep") && operands.count > 0 &&
	    !has_letter_option(step, 'e', "--expression") &&
	    !has_letter_option(step, 'f', "--file") && !has_letter_option(step, 'e', "--regexp")) {
		operands.items++;
		operands.count--;
	}
	return operands;
}

static bool rule_covers(struct arena *arena, const struct entry *rule, const char *path) {
	const char *real = path_real(arena, path);

	return entry_covers(rule, path_absolute(arena, "/", path)) || entry_covers(rule, real) ||
	       path_within(real, path_real(arena, rule->path));
}

static const struct entry *find_deny(const struct analysis *analysis, const struct step *step,
				     const struct word *word, bool writes) {
	strings paths = {0};
	bool resolved = false;

	settings_each (rule, analysis->settings, KEY_DENY) {
		if (rule->path == NULL || (!writes && !text_equal(rule->tool, "Read")))
			continue;
		if (!resolved)
			word_paths(analysis, step, word, &paths);
		resolved = true;
		vec_each (path, &paths)
			if (rule_covers(analysis->arena, rule, *path))
				return rule;
	}
	return NULL;
}

const struct entry *files_find_deny(const struct analysis *analysis) {
	const struct entry *rule = NULL;

	vec_each (step, &analysis->steps) {
		const char *name = path_name(step->name);
		bool writes = text_equal(name, "tee") ||
			      (text_equal(name, "sed") && has_letter_option(step, 'i', "--in"));
		words operands = text_among(name, "cat head tail sed tee")
					 ? file_operands(analysis->arena, step)
					 : (words){0};

		vec_each (operand, &operands)
			rule = rule ?: find_deny(analysis, step, operand, writes);
		vec_each (redirection, &step->part->redirections)
			if (redirection->kind <= REDIRECT_OUTPUT)
				rule = rule
					       ?: find_deny(analysis, step, &redirection->target,
							    redirection->kind == REDIRECT_OUTPUT);
	}
	return rule;
}

/* Writing here changes what the host runs, so it always takes a person's Yes. */
static bool is_sensitive(struct arena *arena, const char *path) {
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

static bool is_free_to_edit(const struct analysis *analysis, const char *path) {
	struct arena *arena = analysis->arena;

	return !is_sensitive(arena, path_absolute(arena, "/", path)) &&
	       !is_sensitive(arena, path_real(arena, path));
}

static bool may_write(const struct analysis *analysis, const char *path) {
	if (!is_free_to_edit(analysis, path))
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

static bool is_null_device(const struct word *word) {
	return text_equal(word->text, "/dev/null");
}

bool redirections_pass(const struct analysis *analysis, const struct step *step) {
	vec_each (redirection, &step->part->redirections) {
		const struct word *target = &redirection->target;
		bool output = redirection->kind == REDIRECT_OUTPUT;
		strings paths = {0};

		if (redirection->kind > REDIRECT_OUTPUT || is_null_device(target))
			continue;
		if (!word_paths(analysis, step, target, &paths) ||
		    (output && (target->text[0] == '~' || target->globs)))
			return false;
		/* Bash opens a network connection for /dev/tcp/HOST/PORT. */
		vec_each (path, &paths)
			if (output ? !may_write(analysis, *path)
				   : path_within(*path, "/dev/tcp") ||
					     path_within(*path, "/dev/udp"))
				return false;
	}
	return true;
}

/* Past the text up to an unescaped delimiter, or NULL. Versions differ on one inside [ ]. */
static const char *skip_delimited(const char *at, char delimiter, bool is_regex) {
	for (bool in_set = false; at != NULL && *at != '\0' && *at != '\n'; at++) {
		if (*at == delimiter)
			return in_set ? NULL : at + 1;
		if (*at == '\\' && (in_set || at[1] == '\0'))
			return NULL;
		if (*at == '\\')
			at++;
		else if (is_regex && *at == '[' && !in_set && (in_set = true))
			at += text_starts(at + 1, "^]") ? 2 : at[1] == ']';
		else if (in_set && text_starts(at, ":]") && at[2] != '\0')
			at++;
		else if (*at == ']')
			in_set = false;
	}
	return NULL;
}

/* Only addresses, s, y and one-letter commands: nothing that runs a program or names a file. */
static bool is_plain_sed(const char *at) {
	while (at != NULL && *(at += strspn(at, " \t\n;{}!,~+$0123456789")) != '\0') {
		char command = *at++;

		if (command == '/') {
			at = skip_delimited(at, '/', true);
		} else if ((command == 's' || command == 'y') && *at != '\0' &&
			   strchr("\\\n[]", *at) == NULL) {
			at = skip_delimited(skip_delimited(at + 1, *at, command == 's'), *at,
					    false);
			at = at != NULL ? at + strspn(at, "gpiImM0123456789") : NULL;
		} else if (strchr("dDpPqQnNgGhHxl=I", command) == NULL) {
			return false;
		}
	}
	return at != NULL;
}

/* Collects sed's files, if its options and scripts are all harmless. */
static bool read_sed(struct arena *arena, const struct step *step, words *files) {
	bool has_script = false;

	for (size_t i = 1; i < step->count; i++) {
		const struct word *word = &step->words[i];

		if (word->expands)
			return false;
		if (text_among(word->text, "-e --expression") && i + 1 < step->count) {
			has_script = true;
			word = &step->words[++i];
			if (word->expands || word->globs || word->braces ||
			    !is_plain_sed(word->text))
				return false;
		} else if (word->text[0] != '-') {
			vec_push(arena, files, *word);
		} else if (word->text[1 + strspn(word->text + 1, "nErsuz")] != '\0' &&
			   !text_among(word->text + strspn(word->text, "-nEr"),
				       "i i.bak i.orig in-place")) {
			return false;
		}
	}
	if (has_script)
		return true;
	if (files->count == 0 || files->items[0].globs || files->items[0].braces ||
	    !is_plain_sed(files->items[0].text))
		return false;
	files->items++;
	files->count--;
	return true;
}

/* An option may carry a path of its own, as in -t/etc or --target-directory=/etc. */
static bool options_are_plain(const struct step *step) {
	for (size_t i = 1; i < step->count; i++) {
		const struct word *word = &step->words[i];

		if (word->text[0] == '-' &&
		    (word->expands || word->globs || word->braces ||
		     strpbrk(word->text, "/=.~") != NULL ||
		     (word->text[1] != '-' && text_among(step->name, "cp mv") &&
		      strchr(word->text, 't') != NULL && !text_ends(word->text, "t"))))
			return false;
	}
	return true;
}

/* Copying into a directory writes the source's name there, which may be a link or sensitive. */
static bool copies_freely(const struct analysis *analysis, const strings *paths) {
	const char *destination = paths->items[paths->count - 1];

	for (size_t i = 0; i + 1 < paths->count; i++) {
		const char *landing =
			path_join(analysis->arena, destination, path_name(paths->items[i]));

		if (!is_in_working_directories(analysis, landing) ||
		    !is_free_to_edit(analysis, landing))
			return false;
	}
	return true;
}

bool step_is_accepted_edit(const struct analysis *analysis, const struct step *step) {
	words operands = {0};
	strings paths = {0};

	if (step->odd_variables || step->fed ||
	    !text_among(step->name, "mkdir touch rm rmdir mv cp sed"))
		return false;
	if (text_equal(step->name, "sed") ? !read_sed(analysis->arena, step, &operands)
					  : !options_are_plain(step))
		return false;
	if (!text_equal(step->name, "sed"))
		operands = step_operands(analysis->arena, step);
	vec_each (operand, &operands)
		if (!word_paths(analysis, step, operand, &paths))
			return false;
	vec_each (path, &paths)
		if (!is_in_working_directories(analysis, *path) ||
		    !is_free_to_edit(analysis, *path))
			return false;
	return !text_among(step->name, "cp mv") || paths.count == 0 ||
	       copies_freely(analysis, &paths);
}

const char *files_find_outside_read(const struct analysis *analysis) {
	vec_each (step, &analysis->steps) {
		bool reads =
			text_among(path_name(step->name),
				   "cat head tail sed tee ls grep find wc diff stat du cd git");
		words named = reads ? file_operands(analysis->arena, step) : (words){0};

		vec_each (redirection, &step->part->redirections)
			if (redirection->kind == REDIRECT_INPUT)
				vec_push(analysis->arena, &named, redirection->target);
		vec_each (word, &named) {
			strings paths = {0};

			if (!word_paths(analysis, step, word, &paths))
				return word->text;
			vec_each (path, &paths)
				if (!is_null_device(word) &&
				    !is_in_working_directories(analysis, *path))
					return word->text;
		}
	}
	return NULL;
}

const char *files_find_boundary_violation(const struct analysis *analysis) {
	struct word home = {"~", "~", {&(struct piece){PIECE_PLAIN, "~"}, 1}};
	const char *approved = analysis->settings->approved_directory;
	struct arena *arena = analysis->arena;

	vec_each (step, &analysis->steps) {
		const char *name = path_name(step->name);
		bool changes = text_among(name, "mkdir touch cp mv rm rmdir ln install tee cd") ||
			       step_is_acting_find(step);
		words named = changes ? step_operands(arena, step) : (words){0};

		if (text_equal(name, "cd") && step->count == 1)
			vec_push(arena, &named, home);
		vec_each (redirection, &step->part->redirections)
			if (redirection->kind == REDIRECT_OUTPUT &&
			    !is_null_device(&redirection->target))
				vec_push(arena, &named, redirection->target);
		vec_each (word, &named) {
			strings paths = {0};

			word_paths(analysis, step, word,
				   &paths); /* what cannot be resolved is left to the sandbox */
			vec_each (path, &paths)
				if (!path_within(path_real(arena, *path), approved))
					return arena_printf(
						arena,
						"Directory boundary violation: '%s' targets '%s' "
						"which is outside approved directory '%s'",
						name, word->text, approved);
		}
	}
	return NULL;
}
