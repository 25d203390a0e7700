/*
 * attempt.c: what a checkout, merge or rebase that git gave up would have written.
 *
 * Git keeps no record of where it was going, though it may have changed half of the files. So the
 * command's own words are all that there is. They only ever lead to a message.
 */
#include "engine/git/attempt.h"

#include <string.h>

#include "platform/base/map.h"
#include "platform/base/text.h"

struct attempt {
	const char *verb, *revision;
};

/* Only the plain forms count: with more operands, most of these mean something else. */
static struct attempt parse(struct arena *arena, const char *command) {
	strings words = strings_split(arena, command, " \t'\"");
	strings operands = {0};
	bool in_git = false;

	for (size_t i = 0; i < words.count; i++) {
		const char *word = words.items[i];

		if (in_git && *word != '-' && strpbrk(word, "<>") == NULL)
			vec_push(arena, &operands, word);
		in_git |= text_equal(word, "git");
		i += in_git && text_among(word, "-m -c -C -b -B -s -X"); /* these take a value */
	}

	const char *verb = operands.count > 0 ? operands.items[0] : "";
	if (text_equal(verb, "pull"))
		return (struct attempt){"merge", "FETCH_HEAD"};
	if (operands.count == 1 && text_among(verb, "merge rebase") &&
	    !strings_contain(&words, "--abort") && !strings_contain(&words, "--continue"))
		return (struct attempt){verb, "@{upstream}"};
	if (operands.count == 2 &&
	    (text_among(verb, "merge rebase switch checkout cherry-pick") ||
	     (text_equal(verb, "reset") && strings_contain(&words, "--hard"))))
		return (struct attempt){verb, operands.items[1]};
	return (struct attempt){0};
}

static git_changes compare(struct arena *arena, const char *root, const char *from,
			   const char *to) {
	return git_compare(arena, root, "diff-tree", arena_printf(arena, "%s %s", from, to));
}

git_changes git_attempted_changes(struct arena *arena, const char *root, const char *line) {
	strings commands = strings_split(arena, line, ";&|()\n");
	struct attempt last = {0};
	git_changes changes = {0};
	struct map brought = {0};

	vec_each (command, &commands) {
		struct attempt attempt = parse(arena, *command);

		last = attempt.verb != NULL ? attempt : last;
	}
	if (last.verb == NULL)
		return changes;

	git_changes all = compare(arena, root, "HEAD", last.revision);
	if (all.count == 0 || text_among(last.verb, "switch checkout reset"))
		return all;
	git_changes theirs = compare(
		arena, root, text_equal(last.verb, "cherry-pick") ? "" : "--merge-base HEAD",
		last.revision);
	if (theirs.count > 0 && text_equal(last.verb, "rebase"))
		return all; /* it starts by checking the revision out */
	vec_each (change, &theirs)
		map_mark(arena, &brought, change->name);
	vec_each (change, &all)
		if (map_get(&brought, change->name) != NULL)
			vec_push(arena, &changes, *change);
	return changes;
}
