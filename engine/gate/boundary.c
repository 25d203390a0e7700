/* boundary.c: a chat bot's check that file commands stay in its approved directory. */
#include "engine/gate/analysis.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

static words checked_words(struct arena *arena, const struct step *step) {
	static struct word_part tilde = {PART_UNQUOTED, "~"};
	const char *name = path_name(step->name);
	words named = {0};

	if (text_among(name, "mkdir touch cp mv rm rmdir ln install tee cd") ||
	    step_is_acting_find(step))
		named = step_operands(arena, step);
	if (text_equal(name, "cd") && step->count == 1)
		vec_push(arena, &named, (struct word){"~", "~", {&tilde, 1}});
	vec_each (redirection, &step->command->redirections)
		if (redirection->kind == REDIRECT_OUTPUT &&
		    !word_is_null_device(&redirection->target))
			vec_push(arena, &named, redirection->target);
	return named;
}

static bool leaves(const struct analysis *analysis, const struct step *step,
		   const struct word *word) {
	strings paths = {0};

	/* What cannot be resolved is left to the sandbox. */
	word_paths(analysis, step, word, &paths);
	vec_each (path, &paths)
		if (!path_within(path_real(analysis->arena, *path),
				 analysis->settings->approved_directory))
			return true;
	return false;
}

const char *find_boundary_violation(const struct analysis *analysis) {
	vec_each (step, &analysis->steps) {
		words named = checked_words(analysis->arena, step);

		vec_each (word, &named)
			if (leaves(analysis, step, word))
				return arena_printf(
					analysis->arena,
					"Directory boundary violation: '%s' targets '%s' "
					"which is outside approved directory '%s'",
					path_name(step->name), word->text,
					analysis->settings->approved_directory);
	}
	return NULL;
}
