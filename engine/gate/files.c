/* files.c: checks the files that a call names against deny rules and the read block. */
#include "engine/gate/files.h"

#include "engine/gate/analysis.h"
#include "engine/gate/word_paths.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

/* The first operand of sed or grep is not a file, unless an option gave the script or pattern. */
static words file_operands(struct arena *arena, const struct invocation *invocation) {
	words operands = invocation_operands(arena, invocation);

	if (text_among(path_name(invocation->name), "sed grep") && operands.count > 0 &&
	    !invocation_has_flag(invocation, "e", "--expression") &&
	    !invocation_has_flag(invocation, "f", "--file") &&
	    !invocation_has_flag(invocation, "e", "--regexp")) {
		operands.items++;
		operands.count--;
	}
	return operands;
}

struct file_access {
	const char *written, *real; /* the path before and after its links are followed */
	bool writes;
};

typedef VEC(struct file_access) accesses;

static void add_accesses(const struct analysis *analysis, const struct invocation *invocation,
			 const struct word *word, bool writes, accesses *all) {
	struct arena *arena = analysis->arena;
	strings paths = {0};

	word_paths_expand_globs(analysis, invocation, word, &paths);
	vec_each (path, &paths)
		vec_push(arena, all,
			 (struct file_access){path_absolute(arena, "/", *path),
					      path_real(arena, *path), writes});
}

static accesses find_accesses(const struct analysis *analysis) {
	accesses all = {0};

	vec_each (invocation, &analysis->invocations) {
		const char *name = path_name(invocation->name);
		bool writes =
			text_equal(name, "tee") ||
			(text_equal(name, "sed") && invocation_has_flag(invocation, "i", "--in"));
		words operands = {0};

		if (text_among(name, "cat head tail sed tee"))
			operands = file_operands(analysis->arena, invocation);
		vec_each (operand, &operands)
			add_accesses(analysis, invocation, operand, writes, &all);
		vec_each (redirection, &invocation->command->redirections)
			if (redirection_opens_file(redirection))
				add_accesses(analysis, invocation, &redirection->target,
					     redirection->kind == REDIRECT_OUTPUT, &all);
	}
	return all;
}

static bool rule_forbids(struct arena *arena, const struct entry *rule, const accesses *all) {
	const char *real = all->count > 0 ? path_real(arena, rule->path) : NULL;
	bool forbids_reads = text_equal(rule->tool, "Read");

	vec_each (access, all) {
		if (!access->writes && !forbids_reads)
			continue;
		if (path_within(access->real, real) || entry_covers(rule, access->real) ||
		    (!text_equal(access->written, access->real) &&
		     entry_covers(rule, access->written)))
			return true;
	}
	return false;
}

const struct entry *files_find_deny(const struct analysis *analysis) {
	accesses all = {0};
	bool resolved = false; /* resolving paths is slow: wait for a rule that names one */

	settings_each (rule, analysis->settings, KEY_DENY) {
		if (rule->path == NULL)
			continue;
		if (!resolved)
			all = find_accesses(analysis);
		resolved = true;
		if (rule_forbids(analysis->arena, rule, &all))
			return rule;
	}
	return NULL;
}

const char *files_find_outside_read(const struct analysis *analysis) {
	vec_each (invocation, &analysis->invocations) {
		bool reads =
			text_among(path_name(invocation->name),
				   "cat head tail sed tee ls grep find wc diff stat du cd git");
		words named = reads ? file_operands(analysis->arena, invocation) : (words){0};

		vec_each (redirection, &invocation->command->redirections)
			if (redirection->kind == REDIRECT_INPUT)
				vec_push(analysis->arena, &named, redirection->target);
		vec_each (word, &named) {
			strings paths = {0};

			if (!word_paths_expand_globs(analysis, invocation, word, &paths))
				return word->text;
			vec_each (path, &paths)
				if (!word_is_null_device(word) &&
				    !is_in_working_directories(analysis, *path))
					return word->text;
		}
	}
	return NULL;
}
