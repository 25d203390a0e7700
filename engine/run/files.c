/* files.c: what init saw happen to paths, put into words and proposals. */
#include <string.h>
#include <unistd.h>

#include "engine/explain/propose.h"
#include "engine/run/parts.h"
#include "engine/settings/git.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

/* Whether the call would have worked outside. If not, no setting is to blame. */
static bool was_possible(struct arena *arena, enum file_intent intent, const char *path) {
	bool exists = file_type(path) != 0 && !is_placeholder(path);
	const char *parent = path_parent(arena, path);
	bool may_change_parent = is_directory(parent) && access(parent, W_OK) == 0;

	if (intent == FILE_CREATE || (intent == FILE_WRITE_OR_CREATE && !exists))
		return !exists && may_change_parent;
	if (intent == FILE_REMOVE)
		return exists && may_change_parent;
	/* An owner can change the mode, whatever it is. */
	return exists &&
	       (access(path, intent == FILE_READ ? R_OK : W_OK) == 0 || file_is_ours(path));
}

/* Some calls change a name in its directory, and leave alone what a link of that name leads to. */
static const char *locate(struct arena *arena, const char *path, enum file_intent intent) {
	if (intent != FILE_REMOVE && intent != FILE_CREATE)
		return path_real(arena, path);

	char *name = arena_strdup(arena, path);
	for (size_t length = strlen(name); length > 1 && name[length - 1] == '/'; length--)
		name[length - 1] = '\0';
	return path_absolute(arena, path_real(arena, path_parent(arena, name)), path_name(name));
}

static struct verdict judge_call(struct arena *arena, const struct paths *paths, const char *path,
				 enum file_intent intent) {
	if (intent == FILE_READ)
		return paths_judge_read(arena, paths, path);
	if (S_ISLNK(file_type(path)) && paths_state(paths, path).denied == NULL)
		path = path_parent(arena, path);
	return paths_judge_write(arena, paths, path);
}

static const char *describe_refusal(struct arena *arena, const struct run *run,
				    const struct sandbox_event *event, const char *path,
				    const struct verdict *verdict) {
	const char *what = arena_printf(arena, "%s %s (%s): %s",
					event->number == FILE_READ ? "reading" : "writing", path,
					event->process, verdict->reason);

	if (verdict->entry == NULL)
		return what;
	return arena_printf(arena, "%s, by %s", what,
			    entry_origin(arena, run->settings, verdict->entry, ", "));
}

static const char *write_cure(struct arena *arena, const struct settings *settings,
			      const struct proposal *proposal) {
	if (!settings->options->srt)
		return arena_printf(arena, "to allow it: %s",
				    proposal_command(arena, settings, proposal));
	return arena_printf(arena, "to allow it: add \"%s\" to filesystem.allowWrite%s",
			    proposal->value, proposal->create != NULL ? ", and create it" : "");
}

static const char *socket_cure(struct arena *arena, const struct settings *settings,
			       const char *path) {
	enum scope scope = settings->admin_required ? SCOPE_USER : SCOPE_LOCAL;

	if (settings->options->srt)
		return arena_printf(arena, "to allow it: add \"%s\" to network.allowUnixSockets",
				    path);
	return arena_printf(arena, "to allow it: %s",
			    cure_command(arena, "add", scope, KEY_UNIX_SOCKETS, path));
}

/* As mkdtemp() is usually asked to name one. It has another name each time. */
static bool looks_temporary(const char *name) {
	return text_starts(name + (name[0] == '.'), "tmp") && strlen(name) >= strlen("tmpXXXXXX");
}

static void take_file_call(struct run *run, const struct sandbox_event *event) {
	auto_arena struct arena arena = {0};
	enum file_intent intent = (enum file_intent)event->number;
	const char *written = path_absolute(&arena, "/", event->path);

	if (path_within(written, "/proc") || path_within(written, "/dev"))
		return; /* we see the host's, and the command its own */
	if (text_starts(event->call, "rename") && file_type(event->path) != 0)
		intent = FILE_REMOVE; /* what had the new name goes too */

	const char *path = locate(&arena, event->path, intent);
	struct verdict verdict = judge_call(&arena, run->paths, path, intent);
	if (verdict.decision == ALLOW || !was_possible(&arena, intent, path))
		return;

	struct violation violation = {.line = arena_printf(&arena, "deny %s %s", event->call, path),
				      .key = KEY_COUNT};
	if (map_get(&run->reported, violation.line) != NULL)
		return;
	violation.what = describe_refusal(&arena, run, event, path, &verdict);

	struct proposal proposal;
	bool makes_directory =
		text_starts(event->call, "mkdir") && !looks_temporary(path_name(path));
	if (intent != FILE_READ &&
	    propose_write(&arena, run->paths, path, intent, makes_directory, &proposal)) {
		violation.key = proposal.key;
		violation.value = proposal.value;
		violation.create = proposal.create;
		violation.cure = write_cure(&arena, run->settings, &proposal);
	}
	run_add_violation(run, violation,
			  event_create(run, "file", "deny", path, event->process, verdict.reason,
				       verdict.entry));
}

static void take_socket_refusal(struct run *run, const struct sandbox_event *event) {
	auto_arena struct arena arena = {0};
	const char *reason = "not on the allow list of Unix sockets";
	struct violation violation = {.key = KEY_COUNT};

	/* The C library tries these before it looks a name up by itself. */
	if (strstr(event->path, "/nscd/") != NULL ||
	    strstr(event->path, "/systemd/userdb/") != NULL ||
	    strstr(event->path, "/sss/pipes/") != NULL)
		return;
	violation.line = arena_printf(&arena, "deny connect %s", event->path);
	violation.what =
		arena_printf(&arena, "socket %s (%s): %s", event->path, event->process, reason);
	violation.cure = socket_cure(&arena, run->settings, event->path);
	run_add_violation(
		run, violation,
		event_create(run, "socket", "deny", event->path, event->process, reason, NULL));
}

void run_take_file_event(struct run *run, const struct sandbox_event *event) {
	auto_arena struct arena arena = {0};
	const char *path = event->path;

	if (event->kind == SANDBOX_FILE_CALL) {
		take_file_call(run, event);
	} else if (event->kind == SANDBOX_SOCKET_REFUSED) {
		take_socket_refusal(run, event);
	} else if (event->kind == SANDBOX_QUARANTINED) {
		run_add_note(run, path,
			     arena_printf(&arena,
					  "quarantined %s, a protected path that appeared during "
					  "the run; it is now %s: rename it back if it is yours",
					  path,
					  path_name(quarantine_name(&arena, path, event->number))));
	} else {
		struct path_state state = paths_state(run->paths, path);

		if (state.access != MOUNT_CONTENT || state.special->entry != NULL)
			run_add_note(run, path,
				     arena_printf(&arena,
						  "%s was replaced from outside during the run, "
						  "and was covered again a moment later",
						  path));
	}
}

static bool runs_a_program(const struct git_setting *setting) {
	static const char names[] =
		"fsmonitor hookspath sshcommand editor pager askpass gitproxy helper program "
		"command "
		"cmd textconv external driver uploadpack receivepack alternaterefscommand";

	return text_among(setting->section, "alias filter include includeif pager") ||
	       text_among(setting->name, names);
}

void run_inspect_new_repository(struct run *run) {
	auto_arena struct arena arena = {0};
	const char *git = path_join(&arena, run->settings->places.working, ".git");

	if (run->had_git || file_type(git) == 0)
		return;

	strings suspects = {0};
	strings hooks = directory_names(&arena, path_join(&arena, git, "hooks"));
	git_settings config = git_read_config(&arena, path_join(&arena, git, "config"));
	if (!S_ISDIR(file_type(git)))
		vec_push(&arena, &suspects, "a .git that points elsewhere");
	vec_each (hook, &hooks)
		if (!text_ends(*hook, ".sample"))
			vec_push(&arena, &suspects, arena_printf(&arena, ".git/hooks/%s", *hook));
	vec_each (setting, &config)
		if (runs_a_program(setting))
			strings_add(&arena, &suspects,
				    arena_printf(&arena, "%s.%s", setting->section, setting->name));
	if (suspects.count > 0)
		run_add_note(run, git,
			     arena_printf(&arena,
					  "the command created a repository that makes git run "
					  "programs (%.600s); read those before you run git here",
					  strings_join(&arena, &suspects, ", ")));
}
