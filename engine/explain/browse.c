/* browse.c: the disk as a tree, with what the sandbox does at each path. */
#include "engine/explain/browse.h"

#include <dirent.h>
#include <string.h>

#include "engine/policy/judge.h"
#include "engine/settings/save.h"
#include "platform/base/file.h"
#include "platform/base/glob.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/sandbox.h"

const char *const path_class_names[] = {
	[PATH_WRITABLE] = "writable",	[PATH_PRIVATE] = "private copy",
	[PATH_READ_ONLY] = "read-only", [PATH_PROTECTED] = "protected",
	[PATH_MASKED] = "masked",	[PATH_HIDDEN] = "hidden",
};

strings browse_roots(struct arena *arena, const struct paths *paths) {
	const char *project = places_work_tree(arena, &paths->settings->places);
	const char *home = paths->settings->places.home;
	strings roots = {0};

	strings_add(arena, &roots, project);
	strings_add(arena, &roots, home);
	vec_each (rule, &paths->rules) {
		const char *path = (*rule)->path;

		if (rule_grants(*rule) && !path_within(path, project) && !path_within(path, home) &&
		    ((*rule)->entry == NULL || (*rule)->entry->pattern == NULL) &&
		    is_directory(path))
			strings_add(arena, &roots, path);
	}
	strings_add(arena, &roots, "/");
	return roots;
}

struct listing browse_list(struct arena *arena, const char *directory) {
	DIR *stream = opendir(directory);
	struct listing listing = {.error = stream == NULL ? errno : 0};

	if (stream == NULL)
		return listing;
	for (const struct dirent *entry; (entry = readdir(stream)) != NULL;) {
		bool opens =
			entry->d_type == DT_UNKNOWN
				? file_type(path_join(arena, directory, entry->d_name)) == S_IFDIR
				: entry->d_type == DT_DIR;
		strings *names = opens ? &listing.directories : &listing.files;

		if (!path_is_dots(entry->d_name))
			vec_push(arena, names, arena_strdup(arena, entry->d_name));
	}
	closedir(stream);
	strings_sort(&listing.directories);
	strings_sort(&listing.files);
	return listing;
}

static bool protects(const struct paths *paths, const struct path_rule *rule) {
	if (rule->kind == RULE_DENY_READ || rule->kind == RULE_SECRET)
		return paths_state(paths, rule->path).hidden != NULL;
	return rule->kind == RULE_MASK ? rule->entry != NULL
				       : rule_denies_within_allowed(paths, rule);
}

strings browse_protected(struct arena *arena, const struct paths *paths) {
	strings found = {0};
	struct map seen = {0};

	vec_each (rule, &paths->rules)
		if (protects(paths, *rule) && map_mark(arena, &seen, (*rule)->path))
			vec_push(arena, &found, (*rule)->path);
	strings_sort(&found);
	return found;
}

static enum path_class class_of(const struct path_report *report) {
	const struct path_state *state = &report->state;

	if (state->access == ACCESS_PRIVATE || state->access == ACCESS_LAYERED)
		return report->read.decision == DENY ? PATH_HIDDEN : PATH_PRIVATE;
	if (report->read.decision == DENY)
		return PATH_HIDDEN;
	if (report->write.decision == ALLOW)
		return PATH_WRITABLE;
	if (state->access == ACCESS_MASKED)
		return PATH_MASKED;
	return state->denied != NULL ? PATH_PROTECTED : PATH_READ_ONLY;
}

struct path_report browse_judge(struct arena *arena, const struct paths *paths, const char *path) {
	struct path_report report = {
		.read = paths_judge_read(arena, paths, path),
		.write = paths_judge_write(arena, paths, path),
		.state = paths_follow(arena, paths, path),
		.absent = (file_type(path) == 0 && errno != EACCES) || is_placeholder(path),
	};

	report.class = class_of(&report);
	report.entry = report.write.entry ?: report.read.entry;
	return report;
}

/* As "[*]" and not "\*": an entry with no wildcard is no glob, and keeps its backslashes. */
static const char *quote_glob(struct arena *arena, const char *text) {
	auto_buffer struct buffer quoted = {0};

	for (; *text != '\0'; text++)
		buffer_printf(&quoted,
			      strchr("*?[", *text) != NULL ? "[%c]"
			      : *text == '\\'		   ? "\\%c"
							   : "%c",
			      *text);
	return arena_strdup(arena, quoted.data);
}

const char *browse_entry_text(struct arena *arena, const struct settings *settings,
			      enum scope scope, const char *path) {
	const char *text = path_abbreviate(arena, path, settings->places.home);
	const char *file = settings_file(settings, scope);

	if (!text_equal(text_escape(arena, path), path) ||
	    !text_equal(text_trim(arena, path), path))
		return NULL;
	/* The project's files are shared, or may move with it. */
	vec_each (source, &settings->sources)
		if (scope != SCOPE_USER && text_equal((*source)->file, file) &&
		    path_within(path, (*source)->base))
			text = arena_printf(arena, "./%s", path_below(path, (*source)->base));
	return glob_is_pattern(text) ? quote_glob(arena, text) : text;
}
