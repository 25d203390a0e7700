/* refusal.c: one refused path, traced or inferred: its rule, its cure and its record. */
#include "engine/run/report/refusal.h"

#include <unistd.h>

#include "engine/explain/cure.h"
#include "engine/policy/judge.h"
#include "engine/policy/protected_git.h"
#include "engine/policy/unprotect.h"
#include "engine/settings/describe.h"
#include "engine/settings/dialect.h"
#include "platform/base/directory.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

/* The write succeeds, and what it made is renamed. */
static bool is_only_quarantined(struct arena *arena, const struct paths *paths, const char *path) {
	struct path_state state = paths_state(paths, path);
	const struct path_rule *rule = state.denied;

	return state.access == ACCESS_READONLY && rule != NULL && rule->absent &&
	       rule->if_absent == ABSENT_QUARANTINE &&
	       paths_state(paths, path_parent(arena, rule->path)).access == ACCESS_WRITABLE;
}

/* A directory on the way to a covered path can be neither removed nor renamed. */
static bool judge_holder(struct arena *arena, const struct paths *paths, struct refusal *refusal) {
	vec_each (each, &paths->rules) {
		const struct path_rule *rule = *each;

		if (rule->absent || !path_within(rule->path, refusal->path) ||
		    text_equal(rule->path, refusal->path) ||
		    paths_state(paths, path_parent(arena, rule->path)).access != ACCESS_WRITABLE)
			continue;
		refusal->verdict = paths_judge_write(arena, paths, rule->path);
		if (refusal->verdict.decision == DENY) {
			refusal->verdict.reason = arena_printf(arena, "it holds a path that is %s",
							       refusal->verdict.reason);
			return true;
		}
	}
	return false;
}

bool refusal_judge(struct arena *arena, const struct paths *paths, struct refusal *refusal) {
	const char *path = refusal->path;

	if (refusal->intent == FILE_READ) {
		refusal->verdict = paths_judge_read(arena, paths, path);
		return refusal->verdict.decision == DENY;
	}
	if (is_only_quarantined(arena, paths, path))
		return false;
	if (S_ISLNK(file_type(path)) && paths_state(paths, path).denied == NULL)
		path = path_parent(arena, path);
	refusal->verdict = paths_judge_write(arena, paths, path);
	/* A writable directory may stand in a protected one, as .claude/worktrees does. */
	if (refusal->verdict.decision != DENY && refusal->intent == FILE_REMOVE &&
	    paths_state(paths, path_parent(arena, path)).denied != NULL)
		refusal->verdict = paths_judge_write(arena, paths, path_parent(arena, path));
	/* A traced rmdir of a directory with something in it would fail outside too. */
	return refusal->verdict.decision == DENY ||
	       (refusal->intent == FILE_REMOVE && (refusal->call == NULL || refusal->renames) &&
		judge_holder(arena, paths, refusal));
}

bool refusal_was_possible(struct arena *arena, const struct refusal *refusal) {
	const char *path = refusal->path;
	enum file_intent intent = refusal->intent;
	bool exists = file_type(path) != 0 && !is_placeholder(path);
	const char *parent = path_parent(arena, path);
	bool may_change_parent = is_directory(parent) && access(parent, W_OK) == 0;

	/* A message may name the directory in which something was to be made. */
	if (intent == FILE_CREATE_DIRECTORY && exists && refusal->call == NULL)
		return access(path, W_OK) == 0;
	if (intent == FILE_CREATE || intent == FILE_CREATE_DIRECTORY ||
	    (intent == FILE_WRITE_OR_CREATE && !exists))
		return !exists && may_change_parent;
	if (intent == FILE_REMOVE)
		return exists && may_change_parent;
	/* An owner can change the mode, whatever it is. */
	return exists &&
	       (access(path, intent == FILE_READ ? R_OK : W_OK) == 0 || file_is_ours(path));
}

static bool holds_only_git(struct arena *arena, const char *root) {
	return directory_names(arena, root).count == 1;
}

/* The checkout of which a removal has left little but the protected paths, or NULL. */
static const struct repository *half_removed(struct arena *arena, const struct paths *paths,
					     const char *path) {
	vec_each (git, &paths->git.repositories) {
		if (git->root == NULL || git->directory == NULL ||
		    path_within(paths->settings->places.working, git->root) ||
		    (!path_within(path, git->root) && !path_within(path, git->directory)))
			continue;
		/*
		 * "git worktree remove" stops at the first protected path, and then names the git
		 * directory.
		 */
		if (file_type(path_join(arena, git->directory, "HEAD")) == 0 ||
		    (!text_equal(git->directory, git->common) &&
		     (text_equal(path, git->directory) || holds_only_git(arena, git->root))))
			return git;
	}
	return NULL;
}

static const char *cure_for_protected(struct arena *arena, const struct paths *paths,
				      const struct refusal *refusal) {
	const char *outside =
		"no setting can safely be proposed for that; do that step outside the sandbox";
	const char *worktrees = path_join(arena, paths->settings->places.project, AGENT_WORKTREES);
	const char *entry = unprotect_entry_for(arena, paths, refusal->path);

	if (dialect_of(paths->settings->options)->standalone)
		return outside;
	if (refusal->intent == FILE_READ && refusal->verdict.entry != NULL &&
	    refusal->verdict.entry->list == KEY_DENY_READ)
		return arena_printf(arena,
				    "%s or, if it is a file that the tool insists on, mask it in "
				    "place of that entry (sandbox.credentials.files)",
				    outside);
	if (path_within(refusal->path, worktrees) && !is_directory(worktrees))
		return arena_printf(arena,
				    "commands can use that directory once it is there; outside the "
				    "sandbox: mkdir -p %s",
				    shell_quote(arena, worktrees));
	if (text_equal(path_name(refusal->path), ".git") && S_ISREG(file_type(refusal->path)) &&
	    refusal->intent != FILE_READ && refusal->intent != FILE_REMOVE)
		return "a checkout with --recurse-submodules stops halfway at that file; "
		       "put back what `git status` lists, and run it outside the sandbox, or "
		       "with --no-recurse-submodules and then `git submodule update`";
	if (protected_git_could_stand_in(paths, refusal->path))
		return arena_printf(
			arena, "%s, or %s", outside,
			protected_git_has_stand_ins(paths->settings)
				? "change it with `git config`"
				: "let git save harmless keys: set cordon.gitConfig to \"filter\"");
	if (entry != NULL)
		return arena_printf(arena,
				    "%s or, if the host may run what commands put there, add "
				    "\"%s\" to cordon.unprotect",
				    outside, entry);
	return outside;
}

static const char *cure_for_removal(struct arena *arena, const struct repository *git) {
	const char *removal = arena_printf(
		arena, "that checkout is half removed; to finish, outside the sandbox: rm -rf %s",
		shell_quote(arena, git->root));

	if (text_equal(git->directory, git->common))
		return removal;
	return arena_printf(arena, "%s %s", removal, shell_quote(arena, git->directory));
}

static const char *cure_without_setting(struct arena *arena, const struct paths *paths,
					const struct refusal *refusal) {
	const struct repository *git = refusal->intent == FILE_REMOVE && refusal->call == NULL
					       ? half_removed(arena, paths, refusal->path)
					       : NULL;

	if (refusal->futile)
		return "no setting would help: this user may not do that outside the sandbox "
		       "either";
	return git != NULL ? cure_for_removal(arena, git)
			   : cure_for_protected(arena, paths, refusal);
}

/* "rm -r" meets each file below a protected directory, and one line says it all. */
static bool repeats_rule(struct report *report, const struct paths *paths,
			 const struct refusal *refusal) {
	auto_free char *key = xprintf("inferred %s", refusal->verdict.reason);

	return refusal->call == NULL && refusal->intent == FILE_REMOVE &&
	       paths_state(paths, refusal->path).denied != NULL && !report_first_time(report, key);
}

void refusal_report(struct report *report, const struct paths *paths,
		    const struct refusal *refusal) {
	auto_arena struct arena arena = {0};
	const struct verdict *verdict = &refusal->verdict;
	const char *path = refusal->path;
	const char *reason = verdict->reason;
	bool reading = refusal->intent == FILE_READ;
	struct violation violation = {.inferred = refusal->call == NULL, .about_path = true};

	if (verdict->entry != NULL)
		reason = arena_printf(&arena, "%s, by %s", reason,
				      entry_origin(&arena, paths->settings, verdict->entry, ", "));
	violation.line = refusal->call != NULL
				 ? arena_printf(&arena, "deny %s %s", refusal->call, path)
				 : arena_printf(&arena, "deny file-%s %s (inferred; %s)",
						reading ? "read" : "write", path, verdict->reason);
	if (map_get(&report->seen, violation.line) != NULL || repeats_rule(report, paths, refusal))
		return;
	violation.what = arena_printf(&arena, "%s %s (%s): %s", reading ? "reading" : "writing",
				      path, refusal->process ?: "inferred from the output", reason);
	if (reading && !refusal->futile && verdict->entry != NULL &&
	    verdict->entry->key == KEY_CREDENTIAL_PRESET)
		violation.cure = preset_cure(&arena, paths->settings, verdict->entry, path);
	else if (!reading && !refusal->futile &&
		 propose_write(&arena, paths, path, refusal->intent, &violation.proposal))
		violation.cure = arena_printf(
			&arena, "to allow it: %s",
			proposal_command(&arena, paths->settings, &violation.proposal));
	else
		violation.cure = cure_without_setting(&arena, paths, refusal);
	if (refusal->call != NULL && refusal->intent == FILE_REMOVE)
		violation.removed_from = path_parent(&arena, path);

	struct event event = {.kind = EVENT_FILE,
			      .verdict = VERDICT_DENY,
			      .target = path,
			      .process = refusal->process,
			      .reason = verdict->reason,
			      .inferred = refusal->call == NULL};
	report_violation(report, &violation, report_event(&arena, report, event, verdict->entry));
}

static bool tried_to_remove(const struct report *report, const char *root) {
	vec_each (violation, &report->violations)
		if (violation->removed_from != NULL && path_within(violation->removed_from, root))
			return true;
	return false;
}

void refusals_name_half_removed(struct report *report, const struct paths *paths) {
	vec_each (violation, &report->violations) {
		auto_arena struct arena arena = {0};
		const struct repository *git =
			violation->removed_from != NULL
				? half_removed(&arena, paths, violation->removed_from)
				: NULL;

		if (git != NULL && tried_to_remove(report, git->root))
			violation->cure = cure_for_removal(&report->arena, git);
	}
}
