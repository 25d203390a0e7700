/* handover.c: what Claude Code's hook tells its prefix, through the hidden state directory. */
#include "engine/agents/handover.h"

#include <inttypes.h>
#include <string.h>

#include "engine/agents/known_agents.h"
#include "engine/settings/places.h"
#include "platform/base/clock.h"
#include "platform/base/directory.h"
#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/json.h"
#include "platform/base/path.h"
#include "platform/base/random.h"
#include "platform/base/text.h"
#include "platform/base/text_id.h"
#include "platform/inspect.h"

/* Each Claude Code has a directory: a JSON file for each call, a link for each added directory. */
#define CALL "call-"
#define DIRECTORY "directory-"
#define MARK "# outside the sandbox, once: "

enum { FORMAT_VERSION = 1, MAX_HANDOVER = 1 << 20, MARK_BYTES = 12 };
enum { BACKGROUND_START_MS = 2000, POLL_US = 2000 };

const char *handover_mark(struct arena *arena, const char *command) {
	unsigned char bytes[MARK_BYTES];

	random_bytes(bytes, sizeof(bytes));
	return arena_printf(arena, MARK "%s\n%s", text_hex(arena, bytes, sizeof(bytes)), command);
}

const char *handover_unmark(const char *command) {
	const char *end = text_starts(command, MARK) ? strchr(command, '\n') : NULL;

	return end != NULL ? end + 1 : command;
}

static const char *top_directory(struct arena *arena) {
	return path_join(arena, places_state(arena), "handovers");
}

static const char *name_of_process(struct arena *arena, pid_t pid) {
	return arena_printf(arena, "%d-%" PRIu64, pid, inspect_start_time(pid));
}

static const char *own_directory(struct arena *arena) {
	return path_join(arena, top_directory(arena),
			 name_of_process(arena, agent_pid(AGENT_CLAUDE)));
}

static const char *file_for(struct arena *arena, const char *kind, const char *text) {
	return arena_printf(arena, "%s/%s%s", own_directory(arena), kind, text_id(arena, text));
}

static strings list_files(struct arena *arena, const char *directory, const char *kind) {
	strings names = directory_names(arena, directory);
	strings files = {0};

	vec_each (name, &names)
		if (text_starts(*name, kind))
			vec_push(arena, &files, path_join(arena, directory, *name));
	return files;
}

static bool cannot_write(const char *file, struct error *err) {
	error_set(err, errno, "cannot write %s", file);
	return error_cure(err, "make room there, or set XDG_STATE_HOME");
}

/* Written in place and not synced: a torn one does not parse, and the call then runs inside. */
bool handover_put(const struct handover *handover, struct error *err) {
	auto_arena struct arena arena = {0};
	auto_json cJSON *json = must(cJSON_CreateObject());
	const char *file = file_for(&arena, CALL, handover->command);

	json_put_count(json, "v", FORMAT_VERSION);
	json_put_text(json, "command", handover->command);
	json_put_text(json, "project", handover->project);
	json_put_text(json, "mode", handover->mode);
	json_put_text(json, "reason", handover->reason);
	json_put_text(json, "subagent", handover->subagent);
	cJSON_AddBoolToObject(json, "outside", handover->outside);
	cJSON_AddBoolToObject(json, "background", handover->background);
	make_directories(path_parent(&arena, file), 0700);

	auto_close int fd = open(file, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
	return (fd >= 0 && fd_write_text(fd, json_print(&arena, json))) || cannot_write(file, err);
}

static bool read_handover(struct arena *arena, const char *file, struct handover *handover) {
	const char *text = file_text(arena, file, MAX_HANDOVER) ?: "";
	auto_json cJSON *json = json_parse(text, strlen(text));

	*handover = (struct handover){
		arena_copy(arena, json_text(json, "command")),
		arena_copy(arena, json_text(json, "project")),
		arena_copy(arena, json_text(json, "mode")),
		arena_copy(arena, json_text(json, "reason")),
		arena_copy(arena, json_text(json, "subagent")),
		json_flag(json, "outside"),
		json_flag(json, "background"),
	};
	return json_count(json, "v") == FORMAT_VERSION;
}

bool handover_take(struct arena *arena, const char *command, struct handover *handover) {
	const char *file = file_for(arena, CALL, command);
	struct handover found;

	/* Of two that read it, only one can remove it. */
	if (!read_handover(arena, file, &found) || !text_equal(found.command, command) ||
	    unlink(file) != 0)
		return false;
	*handover = found;
	return true;
}

void handover_expire(const char *subagent, bool all) {
	auto_arena struct arena arena = {0};
	strings files = list_files(&arena, own_directory(&arena), CALL);
	uint64_t deadline = now_ms() + BACKGROUND_START_MS;
	struct handover handover;

	vec_each (file, &files) {
		if (!read_handover(&arena, *file, &handover) && !all)
			continue;
		if (!all && !text_equal(handover.subagent, subagent))
			continue;
		/* Claude Code goes on while a background call's prefix is still starting. */
		while (handover.background && file_type(*file) != 0 && now_ms() < deadline)
			usleep(POLL_US);
		unlink(*file);
	}
}

bool handover_add_directory(const char *path, struct error *err) {
	auto_arena struct arena arena = {0};
	const char *real = path_real(&arena, path);
	const char *link = file_for(&arena, DIRECTORY, real);

	make_directories(path_parent(&arena, link), 0700);
	return symlink(real, link) == 0 || errno == EEXIST || cannot_write(link, err);
}

void handover_list_directories(struct arena *arena, strings *directories) {
	strings links = list_files(arena, own_directory(arena), DIRECTORY);

	vec_each (link, &links) {
		const char *path = path_link_text(arena, *link);

		if (path != NULL && is_directory(path))
			strings_add(arena, directories, path);
	}
}

void handover_sweep(void) {
	auto_arena struct arena arena = {0};
	strings directories = list_files(&arena, top_directory(&arena), "");

	vec_each (directory, &directories) {
		const char *name = path_name(*directory);
		pid_t pid = (pid_t)strtol(name, NULL, 10);

		if (pid != 0 && text_equal(name, name_of_process(&arena, pid)))
			continue;
		strings files = list_files(&arena, *directory, "");
		vec_each (file, &files)
			unlink(*file);
		rmdir(*directory);
	}
}
