/* readonly.c: the commands that need no rule, because they change nothing. */
#include "engine/gate/analysis.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

bool step_is_acting_find(const struct step *step) {
	return text_equal(path_name(step->name), "find") &&
	       step_has_option(step, "-delete -exec -execdir -ok -okdir");
}

/* For find and git, an argument that we cannot read might be an option that writes. */
static bool has_unseen_arguments(const struct step *step) {
	for (size_t i = 1; i < step->count; i++)
		if (!word_is_literal(&step->words[i]))
			return true;
	return step->fed;
}

static bool find_is_read_only(const struct step *step) {
	return !has_unseen_arguments(step) && !step_is_acting_find(step) &&
	       !step_has_option(step, "-fls -fprint -fprint0 -fprintf");
}

static bool git_is_read_only(const struct analysis *analysis, const struct step *step) {
	size_t verb = 1;

	while (verb < step->count &&
	       text_among(step->words[verb].text, "--no-pager -P --no-optional-locks"))
		verb++;
	/* Another directory may be another repository, whose configuration runs programs. */
	if (verb == step->count || analysis->moves || has_unseen_arguments(step) ||
	    !text_among(step->words[verb].text, "status log diff show blame rev-parse ls-files"))
		return false;
	for (size_t i = verb + 1; i < step->count; i++) {
		const char *option = step->words[i].text;

		/* Git takes a long option by any prefix that is not ambiguous. */
		if (text_among(option, "-c -C") || text_starts(option, "--ou") ||
		    text_starts(option, "--ext-") || text_equal(option, "--ext"))
			return false;
	}
	return true;
}

static bool cd_is_read_only(const struct analysis *analysis, const struct step *step) {
	words operands = step_operands(analysis->arena, step);
	strings paths = {0};

	if (step->count == 1)
		return is_in_working_directories(analysis, analysis->settings->places.home);
	if (operands.count != 1 || !word_paths(analysis, step, &operands.items[0], &paths))
		return false;
	vec_each (path, &paths)
		if (!is_in_working_directories(analysis, *path))
			return false;
	return true;
}

bool step_is_read_only(const struct analysis *analysis, const struct step *step) {
	if (step->odd_variables)
		return false;
	if (text_equal(step->name, "find"))
		return find_is_read_only(step);
	if (text_equal(step->name, "git"))
		return git_is_read_only(analysis, step);
	if (text_equal(step->name, "cd"))
		return cd_is_read_only(analysis, step);
	return step->count == 0 ||
	       text_among(step->name, "ls cat echo pwd head tail grep wc which diff stat du");
}
