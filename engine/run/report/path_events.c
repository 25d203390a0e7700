/* path_events.c: what init saw happen to paths, put into words and proposals. */
#include "engine/run/report/path_events.h"

#include <string.h>
#include <unistd.h>

#include "engine/changes/quarantined.h"
#include "engine/explain/cure.h"
#include "engine/policy/staged.h"
#include "engine/run/report/refusal.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

/* Some calls change a name in its directory, and leave alone what a link of that name leads to. */
static const char *locate(struct arena *arena, const char *path, enum file_intent intent) {
	if (intent != FILE_REMOVE && intent != FILE_CREATE && intent != FILE_CREATE_DIRECTORY)
		return path_real(arena, path);

	char *name = arena_strdup(arena, path);
	for (size_t length = strlen(name); length > 1 && name[length - 1] == '/'; length--)
		name[length - 1] = '\0';
	return path_absolute(arena, path_real(arena, path_parent(arena, name)), path_name(name));
}

static void take_file_call(struct report *report, const struct paths *paths,
			   const struct sandbox_event *event) {
	auto_arena struct arena arena = {0};
	enum file_intent intent = (enum file_intent)event->number;
	const char *written = path_absolute(&arena, "/", event->path);

	if (path_within(written, "/proc") || path_within(written, "/dev"))
		return;			/* we see the host's, and the command its own */
	if (intent == FILE_RENAME_ONTO) /* what had the new name goes */
		intent = file_type(event->path) != 0 ? FILE_REMOVE : FILE_WRITE_OR_CREATE;

	struct refusal refusal = {
		locate(&arena, event->path, intent), intent, event->call, event->process,
		event->number == FILE_REMOVE && text_starts(event->call, "rename")};
	vec_each (directory, &paths->lenient)
		if (text_equal(path_parent(&arena, refusal.path), *directory))
			return;
	if (refusal_judge(&arena, paths, &refusal) && refusal_was_possible(&arena, &refusal))
		refusal_report(report, paths, &refusal);
}

static void take_socket_refusal(struct report *report, const struct settings *settings,
				const struct sandbox_event *event) {
	auto_arena struct arena arena = {0};
	const char *reason = "not on the allow list of Unix sockets";
	struct violation violation = {0};

	/* The C library tries these before it looks a name up by itself. */
	if (strstr(event->path, "/nscd/") != NULL ||
	    strstr(event->path, "/systemd/userdb/") != NULL ||
	    strstr(event->path, "/sss/pipes/") != NULL)
		return;
	violation.line = arena_printf(&arena, "deny connect %s", event->path);
	violation.what =
		arena_printf(&arena, "socket %s (%s): %s", event->path, event->process, reason);
	violation.cure = socket_cure(&arena, settings, event->path);

	struct event refusal = {.kind = EVENT_SOCKET,
				.verdict = VERDICT_DENY,
				.target = event->path,
				.process = event->process,
				.reason = reason};
	report_violation(report, &violation, report_event(&arena, report, refusal, NULL));
}

static bool was_awaited(const struct paths *paths, const char *path) {
	vec_each (rule, &paths->followed)
		if (rule->absent && rule->kind == RULE_DENY_READ && text_equal(rule->path, path))
			return true;
	return false;
}

/* "git stash -u" and "git clean" remove placeholders, and one line does for all. */
static bool is_held_again(const struct path_state *state, const char *path) {
	return state->denied != NULL && state->denied->absent &&
	       (is_placeholder(path) || file_type(path) == 0);
}

void path_event_report(struct report *report, const struct paths *paths,
		       const struct sandbox_event *event) {
	auto_arena struct arena arena = {0};
	const char *path = event->path;

	if (event->kind == SANDBOX_FILE_CALL) {
		take_file_call(report, paths, event);
	} else if (event->kind == SANDBOX_SOCKET_REFUSED) {
		take_socket_refusal(report, paths->settings, event);
	} else if (event->kind == SANDBOX_RENAMED) {
		report_warning(report, path,
			       "a hidden path was renamed to %s from outside during the run, "
			       "and was covered again a moment later",
			       path);
	} else if (event->kind == SANDBOX_NO_LAYER) {
		/* Husky's hooks get a layer too, but the policy explains a refusal there. */
		if (paths_state(paths, path).access == ACCESS_LAYERED)
			report_warning(report, path,
				       "the cache %s stays read-only, since the kernel refuses an "
				       "overlay on it (%s); move it to a local disk, or add it to "
				       "sandbox.filesystem.allowWrite",
				       path, strerror(event->number));
	} else if (event->kind == SANDBOX_QUARANTINED) {
		quarantined_record(&paths->settings->places, path);
		report_warning(report, path,
			       "quarantined %s, a protected path that appeared during "
			       "the run; it is now %s: if it is yours, see `cordon changes`",
			       path, path_name(quarantine_name(&arena, path, event->number)));
	} else if (!paths_were_staged_earlier(paths, path)) {
		struct path_state state = paths_state(paths, path);

		if (was_awaited(paths, path))
			report_warning(report, path,
				       "%s appeared during the run, and was hidden a moment later",
				       path);
		else if (is_held_again(&state, path))
			report_warning(report, path,
				       "placeholders were removed from outside during the run, "
				       "and their paths were covered again a moment later");
		else if (state.access != ACCESS_MASKED || state.special->entry != NULL)
			report_warning(report, path,
				       "%s was replaced from outside during the run, "
				       "and was covered again a moment later",
				       path);
	}
}
