/* rebase.c: what a paused rebase will run when it is continued. */
#include "engine/git/rebase.h"

#include <string.h>

#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_LIST = 16 << 20 };

/* Not through a link, or a command could have us quote a file that is hidden from it. */
static const char *read_part(struct arena *arena, const char *path, strings *commands) {
	mode_t type = file_type(path);
	auto_buffer struct buffer text = {0};

	if (type == 0 && errno == ENOENT)
		return "";
	if (text_equal(path_real(arena, path), path) && file_read(path, &text, MAX_LIST) &&
	    strlen(buffer_text(&text)) == text.length)
		return buffer_copy(arena, &text);
	vec_push(arena, commands,
		 arena_printf(arena, "whatever %s holds, which Cordon cannot read",
			      path_name(path)));
	return "";
}

strings git_rebase_commands(struct arena *arena, const char *directory) {
	const char *state = path_join(arena, directory, "rebase-merge");
	strings commands = {0};

	if (file_type(state) == 0)
		return commands;

	strings lines = strings_split(
		arena, read_part(arena, path_join(arena, state, "git-rebase-todo"), &commands),
		"\n");
	vec_each (each, &lines) {
		const char *line = text_trim(arena, *each);

		if (text_among(arena_strndup(arena, line, strcspn(line, " \t")), "exec x"))
			vec_push(arena, &commands, line);
	}

	const char *strategy =
		text_trim(arena, read_part(arena, path_join(arena, state, "strategy"), &commands));
	if (strategy[0] != '\0' &&
	    !text_among(strategy, "ort recursive resolve octopus ours subtree"))
		vec_push(arena, &commands, arena_printf(arena, "the strategy %s", strategy));
	return commands;
}
