/* agent.c: running a whole agent as a command: its model's host, its arguments and its state. */
#include "engine/agents/whole/agent.h"

#include <string.h>

#include "engine/agents/whole/login.h"
#include "engine/agents/whole/settings.h"
#include "engine/policy/protect.h"
#include "engine/run/git/repository.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/process.h"

struct whole_agent {
	struct agent_state state;
	login_items login;
};

/* "HOST:PORT", or NULL. */
static const char *host_entry_of(struct arena *arena, const char *url) {
	uint16_t port = text_starts(url, "https://") ? 443 : 80;
	struct host host;

	if (!text_starts(url, "https://") && !text_starts(url, "http://"))
		return NULL;
	url = strchr(url, '/') + 2;
	const char *authority = arena_strndup(arena, url, strcspn(url, "/?#"));
	const char *user_end = strrchr(authority, '@');
	authority = user_end != NULL ? user_end + 1 : authority;
	return host_parse_authority(&host, &port, authority, strlen(authority))
		       ? host_format(arena, &host, port)
		       : NULL;
}

/*
 * Only the user's own word counts: the environment, trusted settings and the agent's real
 * configuration. A repository's URL, or one that the agent has saved inside, is asked about.
 */
static void allow_model_hosts(struct live_settings *live, const struct agent_kind *kind) {
	struct arena *arena = &live->arena;
	strings variables = strings_split(arena, kind->url_variables, " ");
	strings *allowed = &live->options.allowed_hosts;
	strings urls = {0};

	if (kind->configured_urls != NULL)
		urls = kind->configured_urls(arena, kind, &live->initial->places);
	vec_each (name, &variables)
		vec_push(arena, &urls, settings_control(live->initial, *name) ?: "");
	*allowed = strings_copy(arena, allowed);
	vec_each (url, &urls) {
		const char *entry = host_entry_of(arena, *url);

		if (entry != NULL)
			strings_add(arena, allowed, entry);
	}
	if (allowed->count > live->own_options.allowed_hosts.count)
		live_settings_refresh(live, true);
}

static void add_arguments(struct run *run, const struct agent_kind *kind) {
	struct arena *arena = &run->settings.arena;
	strings *argv = &run->options->argv;
	strings given = {argv->items + 1, argv->count - 1};
	strings all = {0};
	const char *warning = NULL;

	if (kind->arguments == NULL)
		return;
	strings ours = kind->arguments(arena, kind, run->settings.initial, &given, &warning);
	vec_push(arena, &all, argv->items[0]);
	vec_each (word, &ours)
		vec_push(arena, &all, *word);
	vec_each (word, &given)
		vec_push(arena, &all, *word);
	*argv = all;
	if (warning != NULL)
		say("%s: %s", kind->name, warning);
}

static bool adds_worktree(const struct agent_kind *kind, const strings *argv) {
	auto_arena struct arena arena = {0};

	vec_each (word, argv)
		if (kind->worktree_options != NULL &&
		    text_among(arena_strndup(&arena, *word, strcspn(*word, "=")),
			       kind->worktree_options))
			return true;
	return false;
}

static bool share_login(struct whole_agent *agent, bool running, struct error *err) {
	struct agent_state *state = &agent->state;

	if (!agent_state_lock(state, err))
		return false;
	bool shared = login_take(state, &agent->login, running, err) &&
		      (!running || login_give(state, &agent->login, true, err));
	return agent_state_unlock(state, err) && shared;
}

/* A line about a failure would land in the agent's interface. It shows at exit, if it lasts. */
static void on_tick(void *context) {
	struct whole_agent *agent = context;
	struct error err;

	if (login_may_have_changed(&agent->state, &agent->login) && !share_login(agent, true, &err))
		agent->state.login_stamp = 0;
}

static void set_variable(struct paths *paths, const char *name, const char *value) {
	vec_push(&paths->arena, &paths->tool_variables, (struct tool_variable){name, value});
}

static void show_state(const struct agent_state *state, struct paths *paths) {
	struct arena *arena = &paths->arena;
	const char *path = arena_strdup(arena, state->path);

	paths_add(paths, (struct path_rule){RULE_OWN, path, NULL, "the agent's private state"});
	agent_directories_each (directory, state->kind) {
		const char *place = path_join(arena, path, directory->name);

		set_variable(paths, directory->variable, place);
		if (directory->needed != NULL)
			protect_names(paths, place, directory->part, ABSENT_IGNORE, WHY_AGENT);
	}
	set_variable(paths, "CORDON_AGENT", state->kind->name);
}

/* The log-in is taken first, in case the last run was killed. */
static bool prepare(void *context, struct paths *paths, struct error *err) {
	struct whole_agent *agent = context;
	struct agent_state *state = &agent->state;

	agent->login = login_find(state, paths);
	if (!agent_state_lock(state, err))
		return false;
	bool ready = login_take(state, &agent->login, false, err) &&
		     agent_settings_bring(state, paths, err) &&
		     login_give(state, &agent->login, false, err);
	if (!agent_state_unlock(state, err) || !ready) {
		agent->login.count = 0;
		return false;
	}
	login_hide_all(paths);
	show_state(state, paths);
	return true;
}

struct whole_agent *whole_agent_begin(struct run *run, const struct agent_kind *kind,
				      struct error *err) {
	if (!settings_have_profile(run->settings.initial, kind->name)) {
		error_set(err, 0, "managed settings leave out the profile %s", kind->name);
		error_cure(err, "an administrator can add it to cordon.profiles");
		return NULL;
	}
	process_forbid_dumps();
	allow_model_hosts(&run->settings, kind);
	add_arguments(run, kind);

	const struct places *places = &run->settings.initial->places;
	if (run->options->stage == NULL && adds_worktree(kind, &run->options->argv))
		repositories_make_room_for_worktrees(places);

	struct whole_agent *agent = xcalloc(1, sizeof(*agent));

	if (!agent_state_open(&agent->state, kind, places, run->options->stage, err)) {
		whole_agent_end(agent);
		return NULL;
	}

	run->agent = (struct run_agent){agent, prepare, on_tick};
	return agent;
}

void whole_agent_end(struct whole_agent *agent) {
	struct error err;

	if (agent == NULL)
		return;
	if (agent->login.count > 0 && !share_login(agent, false, &err))
		say_error(&err);
	agent_state_close(&agent->state);
	free(agent);
}
