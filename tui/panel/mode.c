/* mode.c: the Mode tab: whether an agent's calls are sandboxed, and when it is asked about. */
#include "tui/panel/choices.h"
#include "tui/panel/frame.h"
#include "tui/panel/model.h"
#include "tui/panel/panel.h"
#include "tui/panel/summary.h"

enum { ROW_SANDBOX = 1, ROW_PERMISSION };
enum { AUTO_ALLOW, REGULAR, NO_SANDBOX };

static int sandbox_choice(const struct settings *settings) {
	if (!settings_sandbox_enabled(settings))
		return NO_SANDBOX;
	return settings_flag(settings, KEY_AUTO_ALLOW) && !settings->scrub ? AUTO_ALLOW : REGULAR;
}

static const char *mode_obstacle(const struct settings *settings, enum permission_mode mode) {
	if (mode == MODE_BYPASS && !settings->bypass_available)
		return settings_mode_obstacle(settings, mode)
			       ?: "needs --allow-dangerously-skip-permissions";
	return settings_mode_obstacle(settings, mode);
}

static void fill(struct panel *panel, struct list *list) {
	static const struct {
		enum permission_mode mode;
		const char *label, *meaning;
	} modes[] = {
		{MODE_DEFAULT, "Manual", "ask about what no rule covers"},
		{MODE_ACCEPT_EDITS, "Accept edits", "also allow edits in the project"},
		{MODE_PLAN, "Plan", "ask about all but reading"},
		{MODE_AUTO, "Auto", "as Manual; a call may carry hosts"},
		{MODE_DONT_ASK, "Don't ask", "refuse instead of asking"},
		{MODE_BYPASS, "Bypass permissions", "allow whatever no rule refuses"},
	};
	const struct settings *settings = panel->settings;
	int chosen = sandbox_choice(settings);

	list_add_heading(list, "Configure mode");
	if (!add_lock_notice(settings, list, KEY_ENABLED))
		add_lock_notice(settings, list, KEY_AUTO_ALLOW);
	add_choice(list, "Sandbox, with auto-allow", chosen == AUTO_ALLOW, ROW_SANDBOX, AUTO_ALLOW,
		   "confined, and run without asking");
	add_choice(list, "Sandbox, with regular permissions", chosen == REGULAR, ROW_SANDBOX,
		   REGULAR, "confined, and still asked about");
	add_choice(list, "No sandbox", chosen == NO_SANDBOX, ROW_SANDBOX, NO_SANDBOX,
		   "unconfined, and asked about");
	list_add_paragraph(list, 2, STYLE_MUTED, AGENT_SCOPE_NOTE);

	list_add_heading(list, "Permission mode, for this session");
	for (size_t i = 0; i < COUNT(modes); i++) {
		const char *obstacle = mode_obstacle(settings, modes[i].mode);

		add_choice(list, modes[i].label, settings->mode == modes[i].mode, ROW_PERMISSION,
			   (int)modes[i].mode, modes[i].meaning);
		if (obstacle != NULL) {
			list->rows.items[list->rows.count - 1].style = STYLE_MUTED;
			list->rows.items[list->rows.count - 1].detail =
				arena_printf(&list->arena, "Not available: %s", obstacle);
		}
	}
	if (!pane_is_beside(panel))
		summary_add(panel, list);
}

static void choose_sandbox(struct panel *panel, int choice) {
	auto_arena struct arena arena = {0};
	const struct settings *settings = panel->settings;
	const struct entry *lock =
		locking_entry(settings, KEY_ENABLED) ?: locking_entry(settings, KEY_AUTO_ALLOW);
	struct change change = {.scope = SCOPE_LOCAL};

	if (lock != NULL) {
		panel_may_edit(panel, lock);
		return;
	}
	/* With the hook installed, sandbox.enabled is Claude Code's own switch and must stay off.
	 */
	vec_push(&arena, &change.edits,
		 edit_set_flag(settings_first(settings, KEY_CORDON_ENABLED) != NULL
				       ? KEY_CORDON_ENABLED
				       : KEY_ENABLED,
			       choice != NO_SANDBOX));
	if (choice != NO_SANDBOX)
		vec_push(&arena, &change.edits,
			 edit_set_flag(KEY_AUTO_ALLOW, choice == AUTO_ALLOW));
	if (panel_save(panel, &change) && !panel->loaded.busy &&
	    sandbox_choice(panel->settings) != choice && panel->status_style == STYLE_GOOD)
		panel_say(panel, STYLE_CAUTION, "Saved, but it has no effect: %s",
			  panel->settings->scrub ? "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB is set"
						 : "sandbox.enabled is on as well");
}

static bool press(struct panel *panel, const struct row *row, const struct press *press) {
	if (row == NULL || press->key != PRESS_ENTER)
		return false;

	int value = row->value;
	const char *obstacle = row->kind == ROW_PERMISSION
				       ? mode_obstacle(panel->settings, (enum permission_mode)value)
				       : NULL;
	if (row->kind == ROW_SANDBOX) {
		choose_sandbox(panel, value);
	} else if (obstacle != NULL) {
		panel_say(panel, STYLE_CAUTION, "Not available: %s", obstacle);
	} else {
		session_set_mode(panel->session, (enum permission_mode)value);
		panel_refresh(panel);
		panel_say(panel, STYLE_GOOD, "The mode is %s until the panel closes",
			  mode_names[value]);
	}
	return true;
}

static const char *key_hints(UNUSED struct panel *panel, UNUSED struct arena *arena,
			     UNUSED const struct row *row) {
	return "Enter choose  i what is protected  1-8 tabs  u undo";
}

const struct tab mode_tab = {"Mode",	      fill, press, key_hints, .describe = summary_describe,
			     .least_list = 80};
