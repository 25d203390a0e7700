/*
 * login.c: a whole agent's log-in.
 *
 * It follows the user's own until the agent writes one, and from then on it is apart. A renewed
 * token voids the old one, so a change has to reach the agents that run in other projects at once.
 */
#include "engine/agents/whole/login.h"

#include <fcntl.h>
#include <string.h>

#include "engine/agents/members.h"
#include "engine/agents/whole/private.h"
#include "engine/agents/whole/settings.h"
#include "engine/policy/paths.h"
#include "platform/base/path.h"

#define SHARED "login.json"

enum { MAX_LOGIN = 1 << 20 };

login_items login_find(struct agent_state *state, const struct paths *paths) {
	struct arena *arena = &state->arena;
	login_items items = {0};

	agent_directories_each (directory, state->kind) {
		strings names = strings_split(arena, directory->login ?: "", " ");

		vec_each (name, &names) {
			strings parts = strings_split(arena, *name, ":");
			const char *host = agent_host_path(arena, &paths->settings->places,
							   directory, parts.items[0]);

			vec_push(arena, &items,
				 (struct login_item){
					 path_join(arena, directory->name, *name),
					 path_join(arena, directory->name, parts.items[0]),
					 parts.items[1],
					 agent_may_copy(paths, host) ? path_real(arena, host)
								     : NULL});
		}
	}
	return items;
}

static uint64_t stamp_of(int directory, const char *path) {
	struct stat info;

	if (path == NULL || fstatat(directory, path, &info, AT_SYMLINK_NOFOLLOW) != 0)
		return 0;
	return info.st_ino + (uint64_t)info.st_ctim.tv_sec + (uint64_t)info.st_ctim.tv_nsec;
}

bool login_may_have_changed(struct agent_state *state, const login_items *items) {
	uint64_t before = state->login_stamp;

	state->login_stamp = stamp_of(state->shared, SHARED);
	vec_each (item, items)
		if (item->key == NULL)
			state->login_stamp +=
				stamp_of(state->own, item->path) + stamp_of(AT_FDCWD, item->host);
	return state->login_stamp != before;
}

void login_hide_all(struct paths *paths) {
	struct arena *arena = &paths->arena;

	for (const struct agent_kind *kind = agent_kinds; kind->name != NULL; kind++) {
		agent_directories_each (directory, kind) {
			strings names = strings_split(arena, directory->login ?: "", " ");

			vec_each (name, &names)
				if (strchr(*name, ':') == NULL)
					paths_restrict(
						paths,
						(struct path_rule){
							RULE_DENY_READ,
							agent_host_path(arena,
									&paths->settings->places,
									directory, *name),
							NULL, "an agent's log-in"});
		}
	}
}

/* The item's value in that file: null if it has none, NULL if the file is not fit to say. */
static cJSON *read_value(const struct login_item *item, int directory, const char *path) {
	auto_arena struct arena arena = {0};
	const char *text = private_read(&arena, directory, path,
					item->key != NULL ? MAX_AGENT_FILE : MAX_LOGIN);

	if (text == NULL)
		return errno == ENOENT && item->key == NULL ? must(cJSON_CreateNull()) : NULL;
	if (item->key == NULL) /* an empty one is being written */
		return text[0] != '\0' ? json_string(text) : NULL;

	auto_json cJSON *root = members_parse(text);
	if (root == NULL)
		return NULL;
	const cJSON *value = member_at(root, item->key);
	if (value == NULL)
		return must(cJSON_CreateNull());
	return strlen(json_print(&arena, value)) <= MAX_LOGIN ? cJSON_Duplicate(value, true) : NULL;
}

static bool write_value(const struct login_item *item, int directory, const cJSON *value) {
	auto_arena struct arena arena = {0};

	if (item->key == NULL)
		return private_write(directory, item->path, cJSON_GetStringValue(value));

	auto_json cJSON *root =
		members_parse(private_read(&arena, directory, item->path, MAX_AGENT_FILE) ?: "{}");
	if (root == NULL) /* the agent will say what is wrong with it */
		return true;
	member_set_at(root, item->key, cJSON_IsNull(value) ? NULL : value);
	return private_write(directory, item->path, json_print(&arena, root));
}

static bool is_for_one_project(const struct agent_kind *kind, const cJSON *value) {
	return kind->is_plain_login != NULL && cJSON_IsString(value) &&
	       !kind->is_plain_login(value->valuestring);
}

bool login_take(struct agent_state *state, const login_items *items, bool running,
		struct error *err) {
	auto_json cJSON *shared = agent_state_load(state, SHARED);
	cJSON *given = json_object_at(state->record, "login");

	vec_each (item, items) {
		if ((running && item->key != NULL) || json_get(given, item->name) == NULL)
			continue;
		auto_json cJSON *own = read_value(item, state->own, item->path);

		if (own != NULL && !members_equal(own, json_get(given, item->name)) &&
		    !is_for_one_project(state->kind, own)) {
			member_set(shared, item->name, own);
			member_set(given, item->name, own);
		}
	}
	return agent_state_save(state, SHARED, shared, err);
}

bool login_give(struct agent_state *state, const login_items *items, bool running,
		struct error *err) {
	auto_json cJSON *shared = agent_state_load(state, SHARED);
	cJSON *given = json_object_at(state->record, "login");

	vec_each (item, items) {
		if (running && item->key != NULL)
			continue;
		const cJSON *before = json_get(given, item->name);
		auto_json cJSON *own = read_value(item, state->own, item->path);
		auto_json cJSON *users =
			item->host != NULL ? read_value(item, AT_FDCWD, item->host) : NULL;
		const cJSON *wanted =
			json_get(shared, item->name) ?: users ?: &(cJSON){.type = cJSON_NULL};

		/* Either it is this project's alone, or it has changed since it was taken. */
		if (item->key == NULL && before != NULL && !members_equal(own, before) &&
		    (running || is_for_one_project(state->kind, own)))
			continue;
		if (!members_equal(own, wanted) && (own != NULL || !cJSON_IsNull(wanted)) &&
		    !write_value(item, state->own, wanted))
			return agent_state_explain(state, item->path, err);
		member_set(given, item->name, wanted);
	}
	return true;
}
