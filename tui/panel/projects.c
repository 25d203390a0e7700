/* projects.c: the projects that one window serves. Each has its own panel and session. */
#include "tui/panel/projects.h"

#include <string.h>
#include <unistd.h>

#include "engine/session/queue.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/base/watch.h"
#include "platform/socket.h"
#include "tui/panel/changes/model.h"
#include "tui/panel/frame.h"
#include "tui/panel/model.h"
#include "tui/panel/panel.h"
#include "tui/panel/prompts.h"

enum { TAKEOVER_MS = 50 }; /* for a panel that is closing to give up its name */

const char *project_name(struct arena *arena, const struct panel *panel) {
	const struct places *places = &panel->settings->places;

	return path_abbreviate(arena, places->project, places->home);
}

size_t projects_waiting(const struct projects *projects) {
	size_t count = 0;

	vec_each (panel, &projects->panels)
		count += (*panel)->session->prompt_count;
	return count;
}

/* Whether nothing would be lost with it. */
static bool is_idle(const struct panel *panel) {
	vec_each (part, &panel->undo->parts)
		if (part->panel == panel)
			return false;
	return !panel->started && panel->session->command_count == 0 &&
	       !panel_is_refreshing(panel) && panel->projects->shown->asked == NULL;
}

static bool make_room(struct projects *projects, struct error *err) {
	struct panel **panels = projects->panels.items;

	for (size_t i = 1; i < MAX_PROJECTS && projects->panels.count == MAX_PROJECTS; i++) {
		if (!is_idle(panels[i]))
			continue;
		panel_close(panels[i]);
		panel_free(panels[i]);
		memmove(panels + i, panels + i + 1,
			(projects->panels.count-- - i) * sizeof(struct panel *));
	}
	return projects->panels.count < MAX_PROJECTS ||
	       error_set(err, 0, "this panel has %d projects in use", MAX_PROJECTS);
}

static struct session *route(void *context, const char *project) {
	struct projects *projects = context;
	struct error err;

	vec_each (panel, &projects->panels)
		if (text_equal((*panel)->settings->places.project, project))
			return (*panel)->session;

	struct panel *panel =
		make_room(projects, &err) ? panel_open(projects, project, &err) : NULL;
	if (panel != NULL && !text_equal(panel->settings->places.project, project)) {
		error_set(&err, 0, "it has moved, or is part of another repository now");
		panel_close(panel);
		panel_free(panel);
		panel = NULL;
	}
	if (panel == NULL) {
		panel_say(projects->shown, STYLE_FAULT,
			  "What %s asks is refused: %s; open a panel there", project, err.text);
		return NULL;
	}
	vec_push(&projects->arena, &projects->panels, panel);
	return panel->session;
}

/* A command that stays in a lobby shares it with other projects, so nothing is granted there. */
static void refuse(UNUSED void *context, const struct session_prompt *prompt) {
	session_answer(prompt->session, prompt->id, ANSWER_NONE);
}

static void ignore(UNUSED void *context, UNUSED const struct session_prompt *prompt) {
}

static struct session *open_lobby(struct projects *projects, const char *name) {
	return session_listen(projects->loop, name,
			      &(struct session_hooks){projects, .prompt_opened = refuse,
						      .prompt_closed = ignore, .route = route});
}

static void on_holder_gone(void *context, UNUSED const struct message *message) {
	struct projects *projects = context;

	link_close(&projects->holder);
	alarm_set(projects->takeover, TAKEOVER_MS);
}

/* If another panel serves them, a silent connection to it tells us when it has gone. */
static void listen_for_worktrees(void *context) {
	struct projects *projects = context;

	projects->worktree_lobby = open_lobby(projects, projects->worktrees_name);
	if (projects->worktree_lobby != NULL)
		return;

	int fd = local_socket_connect(projects->worktrees_name);
	if (fd >= 0)
		projects->holder = link_open(projects->loop, fd, on_holder_gone, projects);
}

bool projects_open(struct projects *projects, bool all, struct error *err) {
	struct arena *arena = &projects->arena;

	projects->where = arena_printf(arena, "the panel on %s (process %d)",
				       ttyname(STDIN_FILENO) ?: "its terminal", getpid());
	projects->shown = panel_open(projects, NULL, err);
	if (projects->shown == NULL)
		return false;
	vec_push(arena, &projects->panels, projects->shown);

	projects->worktrees_name =
		session_name_for_worktrees(arena, &projects->shown->settings->places);
	projects->takeover = alarm_open(projects->loop, listen_for_worktrees, projects);
	if (projects->worktrees_name != NULL && projects->shown->session->owns_project)
		listen_for_worktrees(projects);
	if (all)
		projects->all_lobby = open_lobby(projects, session_name_for_all(arena));
	if (!all || projects->all_lobby != NULL)
		return true;
	if (errno != EADDRINUSE)
		return error_set(err, errno, "cannot open the socket for all projects");
	error_set(err, 0, "another `cordon --all` is open");
	return error_cure(err, "use that one, or leave out --all for a panel of this project");
}

void projects_close(struct projects *projects) {
	link_close(&projects->holder);
	alarm_close(&projects->takeover);
	session_close(projects->worktree_lobby);
	session_close(projects->all_lobby);
	vec_each (panel, &projects->panels)
		(*panel)->done = true;
	/* Closing one may run the loop, where no other is to see a session that is gone. */
	vec_each (panel, &projects->panels)
		changes_finish(*panel);
	vec_each (panel, &projects->panels)
		panel_close(*panel);
}

void projects_free(struct projects *projects) {
	vec_each (panel, &projects->panels)
		panel_free(*panel);
	undo_free(&projects->undo);
	arena_free(&projects->arena);
}
