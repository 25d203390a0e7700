/*
 * settings.c: bringing the user's own settings and instructions into a whole agent's state.
 *
 * It goes one way only. What the agent just reads is linked, and so is as read-only as the real
 * file. What it also writes is copied, and takes the user's later changes at each start.
 */
#include "engine/agents/whole/settings.h"

#include <fnmatch.h>
#include <string.h>

#include "engine/agents/members.h"
#include "engine/agents/whole/private.h"
#include "engine/policy/protect.h"
#include "engine/policy/read_block.h"
#include "platform/base/directory.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

static bool is_shown(const struct paths *paths, const char *real, bool despite_preset) {
	struct path_state state = paths_state(paths, real);
	const struct path_rule *rule = state.hidden;

	if (rule == NULL)
		return state.access != ACCESS_MASKED;
	return rule->kind == RULE_BLOCK ||
	       (despite_preset && rule->entry != NULL && rule->entry->key == KEY_CREDENTIAL_PRESET);
}

/* The preset hides Claude Code's log-in from commands, but this is Claude Code. */
bool agent_may_copy(const struct paths *paths, const char *path) {
	auto_arena struct arena arena = {0};
	const char *real = path_real(&arena, path);

	return is_shown(paths, path_parent(&arena, real), false) &&
	       is_shown(paths, real, text_equal(path_name(real), path_name(path)));
}

/* Makes the change from before to after in copy too, key by key. */
static void apply_change(cJSON *copy, const cJSON *before, const cJSON *after) {
	json_each (old, before)
		if (old->string != NULL && json_get(after, old->string) == NULL)
			member_set(copy, old->string, NULL);
	json_each (fresh, after) {
		const cJSON *old = json_get(before, fresh->string);
		cJSON *own = json_get(copy, fresh->string);

		if (cJSON_IsObject(fresh) && cJSON_IsObject(own))
			apply_change(own, old, fresh);
		else if (own == NULL || !members_equal(old, fresh))
			member_set(copy, fresh->string, fresh);
	}
}

/* What own is to be, now that the user's file has gone from before to after. Any may be NULL. */
static const char *merge(struct arena *arena, const char *own, const char *before,
			 const char *after) {
	auto_json cJSON *copy = members_parse(own);
	auto_json cJSON *old = members_parse(before);
	auto_json cJSON *fresh = members_parse(after);

	if (own == NULL || text_equal(own, before) || (copy == NULL && fresh != NULL))
		return after;
	if (copy == NULL || (after != NULL && fresh == NULL))
		return text_equal(before, after) ? own : after;

	const char *unchanged = json_print(arena, copy);
	apply_change(copy, old, fresh);
	const char *merged = json_print(arena, copy);
	return text_equal(merged, unchanged) ? own : merged;
}

/* The real file may lie in a writable directory, as in a checkout of the user's dotfiles. */
static void protect(struct paths *paths, const char *host) {
	if (paths->stage == NULL && paths_expose(paths, host))
		protect_path(paths, arena_strdup(&paths->arena, host), ABSENT_IGNORE, WHY_AGENT);
}

static const char *with_key_off(struct arena *arena, const char *text, const char *key) {
	auto_json cJSON *root = key != NULL ? members_parse(text) : NULL;

	if (root == NULL || !cJSON_IsTrue(member_at(root, key)))
		return text;
	member_set_at(root, key, &(cJSON){.type = cJSON_False});
	return json_print(arena, root);
}

/* What the user has trusted at its real path stays trusted at its private one. */
static const char *with_trust_moved(struct arena *arena, const struct agent_state *state,
				    const struct places *places,
				    const struct agent_directory *directory, const char *text) {
	auto_buffer struct buffer moved = {0};

	if (text == NULL || directory->trusted == NULL)
		return text;
	const char *real = arena_printf(
		arena, "\"%s:", agent_host_path(arena, places, directory, directory->trusted));
	for (const char *found; (found = strstr(text, real)) != NULL; text = found + strlen(real))
		buffer_printf(&moved, "%.*s\"%s/%s/%s:", (int)(found - text), text, state->path,
			      directory->name, directory->trusted);
	return arena_printf(arena, "%s%s", buffer_text(&moved), text);
}

static bool bring_copy(struct agent_state *state, struct paths *paths,
		       const struct agent_directory *directory, const char *name,
		       struct error *err) {
	auto_arena struct arena arena = {0};
	const struct places *places = &paths->settings->places;
	const char *host = agent_host_path(&arena, places, directory, name);
	const char *path = path_join(&arena, directory->name, name);
	cJSON *copies = json_object_at(state->record, "copies");
	const char *after = NULL;

	protect(paths, host);
	if (agent_may_copy(paths, host) && S_ISREG(path_resolve(&arena, host).type) &&
	    (after = file_text(&arena, host, MAX_AGENT_FILE)) == NULL) {
		error_set(err, errno, "cannot read your %s", host);
		return error_cure(err, "the agent would run without its settings, so mend that");
	}
	after = with_trust_moved(&arena, state, places, directory, after);

	const char *own = private_read(&arena, state->own, path, MAX_AGENT_FILE);
	const char *merged =
		with_key_off(&arena, merge(&arena, own, json_text(copies, path), after),
			     state->kind->sandbox_key);
	if (!text_equal(merged, own) && !private_write(state->own, path, merged))
		return agent_state_explain(state, path, err);
	member_set(copies, path, NULL);
	json_put_text(copies, path, after);
	return true;
}

/* Adds {PATH: TARGET} to links for each of the user's files that the pattern names. */
static void find_links(cJSON *links, struct paths *paths, const struct agent_directory *directory,
		       const char *pattern) {
	struct arena *arena = &paths->arena;
	const char *folder = arena_strndup(arena, pattern, (size_t)(path_name(pattern) - pattern));
	const char *host = agent_host_path(arena, &paths->settings->places, directory,
					   arena_printf(arena, "./%s", folder));
	strings names = directory_names(arena, host);

	vec_each (name, &names) {
		const char *target = path_join(arena, host, *name);

		if (fnmatch(path_name(pattern), *name, FNM_PERIOD) != 0 ||
		    text_equal(*name, directory->part))
			continue;
		json_put_text(links, arena_printf(arena, "%s/%s%s", directory->name, folder, *name),
			      target);
		if (text_equal(pattern, "*"))
			continue; /* another program's */
		protect(paths, target);
		if (paths_state(paths, host).hidden != NULL)
			paths_unblock(paths, target, "the agent's own settings");
	}
}

static bool bring_links(struct agent_state *state, struct paths *paths, struct error *err) {
	auto_json cJSON *links = must(cJSON_CreateObject());

	agent_directories_each (directory, state->kind) {
		strings patterns = strings_split(&state->arena, directory->links, " ");

		vec_each (pattern, &patterns)
			find_links(links, paths, directory, *pattern);
	}
	json_each (old, json_get(state->record, "links"))
		if (json_get(links, old->string) == NULL)
			private_unlink(state->own, old->string, cJSON_GetStringValue(old));
	member_set(state->record, "links", links);
	json_each (link, links)
		if (!private_link(state->own, link->string, link->valuestring))
			return agent_state_explain(state, link->string, err);
	return true;
}

bool agent_settings_bring(struct agent_state *state, struct paths *paths, struct error *err) {
	struct arena *arena = &state->arena;

	agent_directories_each (directory, state->kind) {
		strings names = strings_split(arena, directory->copies ?: "", " ");

		if (!private_make_directory(state->own, directory->name))
			return agent_state_explain(state, directory->name, err);
		if (directory->needed != NULL &&
		    !private_write(state->own, path_join(arena, directory->name, directory->needed),
				   ""))
			return agent_state_explain(state, directory->name, err);
		vec_each (name, &names)
			if (!bring_copy(state, paths, directory, *name, err))
				return false;
	}
	return bring_links(state, paths, err);
}
