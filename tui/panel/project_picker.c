/* project_picker.c: switching to another of the projects that the window serves. */
#include "tui/panel/project_picker.h"

#include <string.h>

#include "engine/session/prompt_input.h"
#include "tui/panel/forms.h"
#include "tui/panel/panel.h"
#include "tui/panel/prompts.h"

/* The nth whose name holds the text, counting from the one after the shown one. */
static struct panel *find_match(const struct projects *projects, const char *text, size_t nth) {
	auto_arena struct arena arena = {0};
	size_t count = projects->panels.count;
	size_t shown = 0;

	while (projects->panels.items[shown] != projects->shown)
		shown++;
	for (size_t i = 1; i <= count; i++) {
		struct panel *panel = projects->panels.items[(shown + i) % count];

		if (strcasestr(project_name(&arena, panel), text) != NULL && nth-- == 0)
			return panel;
	}
	return NULL;
}

static void list_matches(struct panel *shown, struct form *form) {
	auto_arena struct arena arena = {0};
	const struct projects *projects = shown->projects;
	const struct panel *panel;

	for (size_t i = 0; (panel = find_match(projects, form->input.text, i)) != NULL; i++)
		form_note(form, i == 0 ? STYLE_BOLD : STYLE_PLAIN,
			  "%s %-28s %zu running · %zu waiting%s", i == 0 ? "→" : " ",
			  project_name(&arena, panel), panel->session->command_count,
			  panel->session->prompt_count, panel == shown ? " · shown" : "");
	form_note(form, STYLE_MUTED, "%s joins with its first command.",
		  projects->all_lobby != NULL
			  ? "A project"
			  : "With cordon --all any project, else only a worktree,");
}

static bool show_match(struct panel *shown, struct form *form) {
	struct panel *panel = find_match(shown->projects, form->input.text, 0);

	if (panel == NULL)
		return false;
	shown->projects->shown = panel;
	panel->scope = shown->scope;
	panel->status[0] = '\0';
	if (!panel->started)
		panel_start(panel);
	else if (panel->confirming != NULL)
		prompt_input_pause(&panel->confirming->input);
	return true;
}

void open_project_picker(struct panel *panel) {
	struct form *form = form_open(panel, "Switch project: type part of its path");

	form->review = list_matches;
	form->submit = show_match;
	form->action = "switch";
	form_review(panel);
}
