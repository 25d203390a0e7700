/* readonly.c: the commands that need no rule, because they change nothing. */
#include "engine/gate/readonly.h"

#include "engine/gate/analysis.h"
#include "engine/gate/word_paths.h"
#include "platform/base/text.h"

/* For find and git, an argument that we cannot read might be an option that writes. */
static bool has_unseen_arguments(const struct invocation *invocation) {
	for (size_t i = 1; i < invocation->count; i++)
		if (!word_is_literal(&invocation->words[i]))
			return true;
	return invocation->via_xargs;
}

static bool find_is_read_only(const struct invocation *invocation) {
	return !has_unseen_arguments(invocation) && !invocation_is_acting_find(invocation) &&
	       !invocation_has_option(invocation, "-fls -fprint -fprint0 -fprintf");
}

static bool git_is_read_only(const struct analysis *analysis, const struct invocation *invocation) {
	size_t verb = 1;

	while (verb < invocation->count &&
	       text_among(invocation->words[verb].text, "--no-pager -P --no-optional-locks"))
		verb++;
	/* Another directory may be another repository, whose configuration runs programs. */
	if (verb == invocation->count || analysis->changes_directory ||
	    has_unseen_arguments(invocation) ||
	    !text_among(invocation->words[verb].text,
			"status log diff show blame rev-parse ls-files"))
		return false;
	for (size_t i = verb + 1; i < invocation->count; i++) {
		const char *option = invocation->words[i].text;

		/* Git takes a long option by any prefix that is not ambiguous. */
		if (text_among(option, "-c -C") || text_starts(option, "--ou") ||
		    text_starts(option, "--ext-") || text_equal(option, "--ext"))
			return false;
	}
	return true;
}

static bool cd_is_read_only(const struct analysis *analysis, const struct invocation *invocation) {
	words operands = invocation_operands(analysis->arena, invocation);
	strings paths = {0};

	if (invocation->count == 1)
		return is_in_working_directories(analysis, analysis->settings->places.home);
	if (operands.count != 1 ||
	    !word_paths_expand_globs(analysis, invocation, &operands.items[0], &paths))
		return false;
	vec_each (path, &paths)
		if (!is_in_working_directories(analysis, *path))
			return false;
	return true;
}

bool readonly_allows(const struct analysis *analysis, const struct invocation *invocation) {
	if (invocation->unsafe_assignment)
		return false;
	if (text_equal(invocation->name, "find"))
		return find_is_read_only(invocation);
	if (text_equal(invocation->name, "git"))
		return git_is_read_only(analysis, invocation);
	if (text_equal(invocation->name, "cd"))
		return cd_is_read_only(analysis, invocation);
	return invocation->count == 0 ||
	       text_among(invocation->name, "ls cat echo pwd head tail grep wc which diff stat du");
}
