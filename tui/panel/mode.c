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

/* The entry of a stronger scope that rules the choice out, or NULL. */
static const struct entry *lock_against(const struct settings *settings, int choice) {
	const struct entry *enabled = locking_entry(settings, KEY_ENABLED);
	const struct entry *auto_allow = locking_entry(settings, KEY_AUTO_ALLOW);

	if (enabled != NULL && settings_flag(settings, KEY_ENABLED) != (choice != NO_SANDBOX))
		return enabled;
	if (choice == NO_SANDBOX)
		return settings_flag(settings, KEY_CORDON_ENABLED)
			       ? locking_entry(settings, KEY_CORDON_ENABLED)
			       : NULL;
	return settings_flag(settings, KEY_AUTO_ALLOW) != (choice == AUTO_ALLOW) ? auto_allow
										 : NULL;
}

static void add_sandbox_choices(const struct settings *settings, struct list *list) {
	static const struct {
		const char *label, *meaning;
	} choices[] = {
		[AUTO_ALLOW] = {"Sandbox, with auto-allow", "confined, and run without asking"},
		[REGULAR] = {"Sandbox, with regular permissions",
			     "confined, and still asked about"},
		[NO_SANDBOX] = {"No sandbox", "unconfined, and asked about"},
	};
	bool usable = !add_fault_notice(settings, list);

	if (usable && !add_lock_notice(settings, list, KEY_ENABLED))
		add_lock_notice(settings, list, KEY_AUTO_ALLOW);
	for (int choice = 0; choice < (int)COUNT(choices); choice++) {
		bool locked = lock_against(settings, choice) != NULL;

		add_choice(list, choices[choice].label,
			   usable && sandbox_choice(settings) == choice, ROW_SANDBOX, choice,
			   locked ? "locked out" : choices[choice].meaning);
		if (locked || !usable)
			list->rows.items[list->rows.count - 1].style = STYLE_MUTED;
	}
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

	if (!pane_is_beside(panel) && settings_usable(settings, &(struct error){0}))
		summary_add_protection(panel, list);
	list_add_heading(list, "Configure mode");
	add_sandbox_choices(settings, list);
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
		summary_add_steps(panel, list);
}

static void choose_sandbox(struct panel *panel, int choice) {
	auto_arena struct arena arena = {0};
	const struct settings *settings = panel->settings;
	const struct entry *lock = lock_against(settings, choice);
	/* With the hook installed, sandbox.enabled is Claude Code's own, and must stay off. */
	enum key_id enabled = settings_first(settings, KEY_CORDON_ENABLED) != NULL
				      ? KEY_CORDON_ENABLED
				      : KEY_ENABLED;
	struct settings_change change = {.scope = panel->scope};

	if (lock != NULL) {
		panel_may_edit(panel, lock);
		return;
	}
	if (locking_entry(settings, enabled) == NULL)
		vec_push(&arena, &change.edits, edit_set_flag(enabled, choice != NO_SANDBOX));
	if (choice != NO_SANDBOX && locking_entry(settings, KEY_AUTO_ALLOW) == NULL)
		vec_push(&arena, &change.edits,
			 edit_set_flag(KEY_AUTO_ALLOW, choice == AUTO_ALLOW));
	if (change.edits.count == 0)
		panel_say(panel, STYLE_MUTED, "Stronger settings decide this");
	else if (panel_save(panel, &change) && !panel->loaded.busy &&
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

static const char *key_hints(struct panel *panel, UNUSED struct arena *arena,
			     UNUSED const struct row *row) {
	if (!settings_usable(panel->settings, &(struct error){0}))
		return "E open in editor  1-8 tabs";
	return "Enter choose  i what is protected  1-8 tabs  u undo  s scope";
}

const struct tab mode_tab = {"Mode",	      fill, press, key_hints, .describe = summary_describe,
			     .least_list = 80};
