/*
 * infer.c: naming refused paths without tracing, from what the command printed.
 *
 * A command can print anything, and may read our answer. So a path counts only if the policy would
 * cause that very error there, and we look at nothing on the disk that the command cannot see.
 */
#include "engine/run/report/infer.h"

#include <string.h>

#include "engine/policy/judge.h"
#include "engine/policy/protected_git.h"
#include "engine/run/report/mention.h"
#include "engine/run/report/refusal.h"
#include "engine/settings/variables.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_LINKS = 40, MAX_PATHS_PER_LINE = 4 };

struct inference {
	struct arena *arena;
	struct report *report;
	const struct paths *paths;
	const char *directory;
	bool failed;
};

/* Where path leads from at, by the links that the command sees. NULL past the kernel's limits. */
static const char *walk(const struct inference *inference, const char *at, const char *path,
			bool follow_last, int *links) {
	struct arena *arena = inference->arena;
	strings names = strings_split(arena, path, "/");

	at = path[0] == '/' ? "/" : at;
	for (size_t i = 0; i < names.count && at != NULL; i++) {
		const char *next = path_absolute(arena, at, names.items[i]);
		bool follows = (follow_last || i + 1 < names.count) &&
			       (paths_show(inference->paths, next) ||
				strings_contain(&inference->paths->kept_links, next));
		const char *target = follows ? path_link_text(arena, next) : NULL;

		if (strlen(next) >= PATH_MAX || (target != NULL && ++*links > MAX_LINKS))
			return NULL;
		at = target != NULL ? walk(inference, at, target, true, links) : next;
	}
	return at;
}

/* Git names files from the top of the work tree, wherever it runs. */
static const char *locate(const struct inference *inference, const char *text, bool follow_last) {
	const struct places *places = &inference->paths->settings->places;
	const char *written = path_expand_home(inference->arena, text, places->home);
	const char *path = walk(inference, inference->directory, written, follow_last, &(int){0});

	if (path == NULL || places->git.root == NULL || !paths_show(inference->paths, path) ||
	    file_type(path) != 0 || strchr(text, '/') == NULL || text_starts(text, "../"))
		return path;

	const char *other = walk(inference, places->git.root, written, follow_last, &(int){0});
	return other != NULL && paths_show(inference->paths, other) && file_type(other) != 0 ? other
											     : path;
}

/* By the outermost cover: a rule further in would tell that something is there. */
static struct verdict judge_hidden(struct arena *arena, const struct paths *paths,
				   const char *path) {
	while (!text_equal(path, "/") &&
	       paths_state(paths, path_parent(arena, path)).access == ACCESS_HIDDEN)
		path = path_parent(arena, path);
	return paths_judge_read(arena, paths, path);
}

/* Whether a write to a path in that state ends in that error. */
static bool would_cause(const struct path_state *state, int code, enum file_intent intent) {
	if (code == EBUSY)
		return state->granted != NULL;
	if (code == EISDIR) /* a placeholder */
		return state->granted != NULL && state->denied != NULL && state->denied->absent;
	if (code == EOVERFLOW) /* no rule does */
		return false;
	if (code == EACCES)
		return state->access == ACCESS_MASKED;
	/* Node's recursive mkdir reports the parent that it could not make as missing. */
	return code == EROFS || intent == FILE_CREATE_DIRECTORY;
}

static bool judge_write(const struct inference *inference, struct refusal *refusal, int code) {
	struct arena *arena = inference->arena;
	const struct paths *paths = inference->paths;
	struct path_state state = paths_state(paths, refusal->path);
	bool stand_in = code == EACCES && protected_git_has_stand_ins(paths->settings) &&
			protected_git_could_stand_in(paths, refusal->path);

	if (!(stand_in || would_cause(&state, code, refusal->intent)) ||
	    (state.access != ACCESS_MASKED && !paths_show(paths, refusal->path)))
		return false;
	/* A program that reads every name in a directory trips over placeholders too. */
	if (code == EISDIR && !inference->failed)
		return false;
	if (code == EBUSY)
		refusal->intent = FILE_REMOVE;
	else if (refusal->intent == FILE_REMOVE && file_type(refusal->path) == 0)
		refusal->intent = FILE_WRITE_OR_CREATE; /* the target of a rename */
	if ((state.access == ACCESS_WRITABLE || state.access == ACCESS_STAGED) && code != EBUSY &&
	    refusal->intent != FILE_REMOVE)
		return false;
	if (!refusal_judge(arena, paths, refusal))
		return false;
	if (state.granted != NULL)
		return true;

	/* Tools name the path that they were after, not the directory that they failed to make. */
	if (inference->failed || refusal->intent == FILE_CREATE_DIRECTORY) {
		for (const char *parent;
		     file_type(parent = path_parent(arena, refusal->path)) == 0 &&
		     errno == ENOENT && paths_show(paths, parent);) {
			refusal->path = parent;
			refusal->intent = FILE_CREATE_DIRECTORY;
		}
	}
	refusal->futile = !refusal_was_possible(arena, refusal);
	return !refusal->futile || (inference->failed && code == EROFS);
}

static bool take_path(const struct inference *inference, const char *text, int code,
		      enum file_intent intent) {
	struct refusal refusal = {locate(inference, text, intent != FILE_REMOVE && code != EBUSY),
				  intent};

	if (refusal.path == NULL || path_within(refusal.path, "/proc") ||
	    path_within(refusal.path, "/dev"))
		return false;
	if (code != EISDIR && paths_state(inference->paths, refusal.path).access == ACCESS_HIDDEN) {
		refusal.intent = code == EROFS || code == EBUSY ? FILE_WRITE : FILE_READ;
		refusal.verdict = judge_hidden(inference->arena, inference->paths, refusal.path);
	} else if (!judge_write(inference, &refusal, code)) {
		return false;
	}
	refusal_report(inference->report, inference->paths, &refusal);
	return true;
}

static struct mention mention_keyring(struct arena *arena, const struct places *places) {
	struct expanded keyring = path_expand_variables(arena, places, "$GNUPGHOME/pubring.kbx");
	struct mention mention = {.intent = FILE_READ};

	vec_push(arena, &mention.paths, path_absolute(arena, keyring.base, keyring.rest));
	return mention;
}

void infer_refusals(struct report *report, const struct paths *paths,
		    const struct excerpts *excerpts, const char *directory, bool failed) {
	bool read_only = false;
	bool named = false;

	vec_each (excerpt, &excerpts->list) {
		auto_arena struct arena arena = {0};
		struct inference inference = {&arena, report, paths, directory, failed};
		struct mention mention = excerpt->code == ENOKEY
						 ? mention_keyring(&arena, &paths->settings->places)
						 : mention_find(&arena, excerpt);
		bool taken = false;

		for (size_t i = 0; !taken && i < mention.paths.count && i < MAX_PATHS_PER_LINE; i++)
			taken = take_path(&inference, mention.paths.items[i], excerpt->code,
					  mention.intent);
		read_only |= excerpt->code == EROFS;
		named |= taken && excerpt->code != ENOENT;
	}
	if (failed && read_only && !named)
		report_remark(report,
			      "the output speaks of a read-only file system, but names no path "
			      "that is refused; to find it, run the command with --trace");
}
