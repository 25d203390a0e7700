/* patch.c: holding codex's apply_patch to the sandbox's write rules. */
#include "engine/agents/patch.h"

#include <string.h>

#include "engine/policy/build.h"
#include "engine/policy/judge.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/base/utf8.h"

/* Codex trims blanks of every script from a line. Only the plain ones are trimmed here. */
static bool ends_in_blank(const char *path) {
	uint32_t last = ' ';

	for (size_t left = strlen(path), size; left > 0; path += size, left -= size)
		if ((size = utf8_decode(path, left, &last)) == 0)
			return true;
	return unicode_is_blank(last) || unicode_is_invisible(last) || last <= ' ';
}

/* The path that the line names, or NULL. Added and removed lines are content, whatever they say. */
static const char *path_in(struct arena *arena, const char *line) {
	static const char *const headers[] = {
		"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"};

	for (size_t i = 0; i < COUNT(headers) && line[0] != '+' && line[0] != '-'; i++) {
		const char *header = strstr(line, headers[i]);

		if (header != NULL)
			return text_trim(arena, header + strlen(headers[i]));
	}
	return NULL;
}

static struct verdict judge_path(struct arena *arena, const struct paths *paths,
				 const char *directory, const char *path) {
	if (ends_in_blank(path) || path[0] == '~' || strstr(path, "://") != NULL)
		return (struct verdict){DENY, "it is not a plain path"};

	/* After a link, ".." leads elsewhere on disk than in the text. Either may apply. */
	struct verdict verdict =
		paths_judge_write(arena, paths, path_absolute(arena, directory, path));
	if (verdict.decision != ALLOW)
		return verdict;
	return paths_judge_write(arena, paths,
				 path[0] == '/' ? path : path_join(arena, directory, path));
}

static struct verdict judge_lines(struct arena *arena, const struct paths *paths,
				  const char *directory, const char *patch) {
	strings lines = strings_split(arena, patch, "\n");
	struct verdict verdict = {DENY, "the patch names no file in a way that Cordon knows"};

	vec_each (line, &lines) {
		const char *path = path_in(arena, *line);

		if (path == NULL)
			continue;
		verdict = judge_path(arena, paths, directory, path);
		verdict.reason =
			arena_printf(arena, "the patch writes %s: %s", path, verdict.reason);
		if (verdict.decision != ALLOW)
			break;
	}
	return verdict;
}

struct verdict patch_judge(struct arena *arena, const struct settings *settings,
			   const char *directory, const char *patch) {
	struct error err;
	struct paths *paths = paths_build(settings, false, &err);
	const struct error *gap = &paths->git.failure;
	struct verdict verdict = {DENY};

	if (gap->text[0] != '\0') /* some of what git obeys may be unprotected */
		verdict.reason = arena_printf(arena, "%s; %s", gap->text, gap->cure);
	else
		verdict = judge_lines(arena, paths, directory, patch);
	paths_free(paths);
	return verdict;
}
