/* boundary.c: a chat bot's check that file commands stay in its approved directory. */
#include "engine/gate/boundary.h"

#include "engine/gate/analysis.h"
#include "engine/gate/word_paths.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

static words checked_words(struct arena *arena, const struct invocation *invocation) {
	static struct word_part tilde = {PART_UNQUOTED, "~"};
	const char *name = path_name(invocation->name);
	words named = {0};

	if (text_among(name, "mkdir touch cp mv rm rmdir ln install tee cd") ||
	    invocation_is_acting_find(invocation))
		named = invocation_operands(arena, invocation);
	if (text_equal(name, "cd") && invocation->count == 1)
		vec_push(arena, &named, (struct word){"~", "~", {&tilde, 1}});
	vec_each (redirection, &invocation->command->redirections)
		if (redirection->kind == REDIRECT_OUTPUT &&
		    !word_is_null_device(&redirection->target))
			vec_push(arena, &named, redirection->target);
	return named;
}

static bool is_outside_boundary(const struct analysis *analysis,
				const struct invocation *invocation, const struct word *word) {
	strings paths = {0};

	/* A word that cannot be expanded is left to the sandbox. */
	word_paths_expand_globs(analysis, invocation, word, &paths);
	vec_each (path, &paths)
		if (!path_within(path_real(analysis->arena, *path),
				 analysis->settings->approved_directory))
			return true;
	return false;
}

const char *boundary_find_violation(const struct analysis *analysis) {
	vec_each (invocation, &analysis->invocations) {
		words named = checked_words(analysis->arena, invocation);

		vec_each (word, &named)
			if (is_outside_boundary(analysis, invocation, word))
				return arena_printf(
					analysis->arena,
					"Directory boundary violation: '%s' targets '%s' "
					"which is outside approved directory '%s'",
					path_name(invocation->name), word->text,
					analysis->settings->approved_directory);
	}
	return NULL;
}
