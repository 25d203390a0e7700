/* judge.c: saying in words what the sandbox will do with a path. */
#include "engine/policy/judge.h"

#include <string.h>

#include "engine/policy/paths.h"
#include "engine/policy/verdict.h"
#include "platform/base/glob.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

static struct verdict by_rule(struct arena *arena, enum decision decision, const char *what,
			      const struct path_rule *rule) {
	const char *cause =
		rule->why != NULL ? rule->why : strrchr(keys[rule->entry->list].name, '.') + 1;

	return (struct verdict){
		decision, arena_printf(arena, "%s: %s (%s)", what, rule->path, cause), rule->entry};
}

static bool is_usual_device(const char *path) {
	return text_among(
		       path,
		       "/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/ptmx "
		       "/dev/stdin /dev/stdout /dev/stderr") ||
	       path_within(path, "/dev/pts") || path_within(path, "/dev/fd");
}

static bool is_kept(const struct paths *paths, const char *link) {
	return strings_contain(&paths->kept_links, link);
}

struct path_state paths_follow(struct arena *arena, const struct paths *paths, const char *path) {
	struct resolved real = path_resolve(arena, path);

	vec_each (link, &real.links) {
		struct path_state state = paths_state(paths, *link);

		if ((state.access == ACCESS_HIDDEN || state.access == ACCESS_PRIVATE) &&
		    !is_kept(paths, *link))
			return state;
	}
	return paths_state(paths, real.path);
}

static struct verdict hidden(struct arena *arena, const struct path_state *state) {
	return by_rule(arena, DENY, "hidden", state->hidden ?: state->denied);
}

struct verdict paths_judge_read(struct arena *arena, const struct paths *paths, const char *path) {
	if (is_usual_device(path))
		return (struct verdict){ALLOW, "one of the usual devices"};

	struct path_state state = paths_follow(arena, paths, path);
	if (state.access == ACCESS_HIDDEN)
		return hidden(arena, &state);
	if (state.access == ACCESS_MASKED)
		return by_rule(arena, ALLOW, "masked", state.special);
	if ((state.access == ACCESS_PRIVATE || state.access == ACCESS_DEVICES) &&
	    !text_equal(path, state.special->path))
		return by_rule(arena, DENY, "the host's file is not shown", state.special);
	if (state.reopened != NULL)
		return by_rule(arena, ALLOW, "opened again", state.reopened);
	return (struct verdict){ALLOW, "reads are open unless an entry hides the path"};
}

static bool is_only_quarantined(const struct path_state *state) {
	return state->granted != NULL && state->denied != NULL && state->denied->absent &&
	       state->denied->if_absent == ABSENT_QUARANTINE;
}

struct verdict paths_judge_write(struct arena *arena, const struct paths *paths, const char *path) {
	if (is_usual_device(path))
		return (struct verdict){ALLOW, "one of the usual devices"};

	struct path_state state = paths_follow(arena, paths, path);
	switch (state.access) {
	case ACCESS_WRITABLE:
		return by_rule(arena, ALLOW, "writable", state.granted);
	case ACCESS_PRIVATE:
	case ACCESS_LAYERED:
	case ACCESS_STAGED:
	case ACCESS_DEVICE:
		return by_rule(arena, ALLOW, "writable", state.special);
	case ACCESS_HIDDEN:
		return hidden(arena, &state);
	case ACCESS_READONLY:
		if (is_only_quarantined(&state))
			return by_rule(arena, DENY, "quarantined if it appears", state.denied);
		if (state.denied != NULL)
			return by_rule(arena, DENY, "read-only", state.denied);
		return (struct verdict){DENY, "outside the writable directories"};
	default:
		return by_rule(arena, DENY, "read-only", state.special);
	}
}

/* By this command, or by one whose writes are not held. */
static bool can_be_changed(struct path_state state) {
	return state.access == ACCESS_WRITABLE ||
	       (state.access == ACCESS_STAGED && state.granted != NULL);
}

static const char *socket_pattern(struct arena *arena, const struct paths *paths,
				  const struct entry *entry) {
	const char *root = entry->pattern != NULL ? glob_root(arena, entry->pattern) : entry->path;
	const char *rest =
		entry->pattern != NULL ? entry->pattern + strlen(glob_escape(arena, root)) : "";
	struct resolved real = path_resolve(arena, root);

	/* A command could point such a link at any socket. */
	vec_each (link, &real.links)
		if (can_be_changed(paths_state(paths, *link)) &&
		    !settings_flag(paths->settings, KEY_FILESYSTEM_DISABLED))
			return entry->pattern ?: glob_escape(arena, root);
	return path_join(arena, glob_escape(arena, real.path), rest + (*rest == '/'));
}

strings paths_socket_patterns(struct arena *arena, const struct paths *paths) {
	strings patterns = {0};

	settings_each (entry, paths->settings, KEY_UNIX_SOCKETS)
		vec_push(arena, &patterns, socket_pattern(arena, paths, entry));
	return patterns;
}

struct verdict paths_judge_socket(struct arena *arena, const struct paths *paths, const char *path,
				  bool broker) {
	const struct settings *settings = paths->settings;
	struct verdict visible = paths_judge_read(arena, paths, path);

	if (visible.decision == DENY)
		return visible;
	if (settings_flag(settings, KEY_ALL_UNIX_SOCKETS))
		return (struct verdict){ALLOW, "every Unix socket is allowed",
					settings_first(settings, KEY_ALL_UNIX_SOCKETS)};
	if (!broker)
		return (struct verdict){DENY,
					"without the connect broker, Unix sockets are refused",
					settings_first(settings, KEY_CONNECT_BROKER)};
	settings_each (entry, settings, KEY_UNIX_SOCKETS)
		if (glob_covers(socket_pattern(arena, paths, entry), path_real(arena, path)))
			return (struct verdict){ALLOW, "the socket is on the allow list", entry};
	return (struct verdict){
		DENY, "the host's Unix sockets are out of reach; a command may use only its own"};
}
