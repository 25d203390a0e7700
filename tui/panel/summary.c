/* summary.c: what is protected now and what to do next, for someone who is new. */
#include "tui/panel/summary.h"

#include "engine/explain/browse.h"
#include "engine/policy/hosts.h"
#include "engine/settings/preset.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "tui/cli/change_list.h"
#include "tui/panel/changes/model.h"
#include "tui/panel/choices.h"
#include "tui/panel/panel.h"

enum { MAX_LISTED = 100 };

strings summary_locks(struct arena *arena, const struct settings *settings) {
	strings locks = {0};

	if (locking_entry(settings, KEY_ENABLED) != NULL ||
	    locking_entry(settings, KEY_AUTO_ALLOW) != NULL)
		vec_push(arena, &locks, "the mode");
	if (locking_entry(settings, KEY_ALLOW_UNSANDBOXED) != NULL ||
	    locking_entry(settings, KEY_FAIL_IF_UNAVAILABLE) != NULL)
		vec_push(arena, &locks, "the overrides");
	if (hosts_locked(settings))
		vec_push(arena, &locks, "the list of hosts");
	if (settings_flag(settings, KEY_MANAGED_READ_PATHS_ONLY))
		vec_push(arena, &locks, "the paths to read");
	if (settings_flag(settings, KEY_MANAGED_RULES_ONLY))
		vec_push(arena, &locks, "the permission rules");
	if (settings->admin_required)
		vec_push(arena, &locks, "what a repository may widen");
	return locks;
}

size_t summary_warnings(const struct panel *panel) {
	size_t count = 0;

	vec_each (finding, &panel->kernel)
		count += finding->status != FINDING_OK;
	vec_each (finding, &panel->findings)
		count += finding->status != FINDING_OK;
	return count;
}

static size_t count_entries(const struct settings *settings, enum key_id list) {
	size_t count = 0;

	settings_each (entry, settings, list)
		count += !entry->alternative;
	return count;
}

static const char *writes_text(struct arena *arena, const struct paths *paths) {
	strings writable = {0};

	vec_each (rule, &paths->rules)
		if (rule_grants(*rule) && !text_equal((*rule)->path, paths->temp) &&
		    !text_equal((*rule)->path, paths->cache) &&
		    paths_state(paths, (*rule)->path).access == ACCESS_WRITABLE)
			vec_push(arena, &writable,
				 path_abbreviate(arena, (*rule)->path,
						 paths->settings->places.home));
	if (writable.count == 0)
		return "Commands write only to scratch space.";
	return arena_printf(arena, "Commands write only to %s and scratch space.",
			    strings_name_some(arena, &writable));
}

/* The usual credential stores that exist here, and that a command can read. */
static strings open_stores(struct arena *arena, const struct paths *paths) {
	const struct places *places = &paths->settings->places;
	strings stores = preset_stores(arena, places);
	strings open = {0};

	vec_each (store, &stores)
		if (file_type(*store) != 0 &&
		    browse_judge(arena, paths, *store).class < PATH_MASKED)
			vec_push(arena, &open, places_shorten(arena, places, *store));
	return open;
}

/* Not the rules that are built in: those say nothing of the user's secrets. */
static bool withholds_content(const struct path_rule *rule) {
	return rule->kind == RULE_BLOCK ||
	       (rule->entry != NULL && !rule->absent &&
		(rule->kind == RULE_DENY_READ || rule->kind == RULE_MASK));
}

static const char *reads_text(struct arena *arena, const struct paths *paths, enum style *style) {
	strings hidden = {0};

	vec_each (rule, &paths->rules)
		if (withholds_content(*rule))
			vec_push(arena, &hidden,
				 places_shorten(arena, &paths->settings->places, (*rule)->path));
	strings open = open_stores(arena, paths);

	*style = hidden.count > 0 && open.count == 0 ? STYLE_PLAIN : STYLE_CAUTION;
	if (hidden.count == 0)
		return "They read all that you can, keys and tokens too.";
	if (open.count == 0)
		return arena_printf(arena, "They read all but %s.",
				    strings_name_some(arena, &hidden));
	return arena_printf(arena, "They read all but %s. Still readable: %s.",
			    strings_name_some(arena, &hidden), strings_name_some(arena, &open));
}

static const char *hosts_text(struct arena *arena, const struct settings *settings,
			      const struct shared_state *session) {
	size_t listed = count_entries(settings, KEY_ALLOWED_DOMAINS);
	size_t approved = session->approved.count + session->read_only.count;
	const char *others = hosts_locked(settings) || settings->mode == MODE_DONT_ASK ? "refused"
			     : settings->mode == MODE_BYPASS ? "allowed, in this mode"
							     : "asked about";
	strings reached = {0};

	if (listed > 0)
		vec_push(arena, &reached, count_text(arena, listed, "listed host"));
	if (approved > 0 && !hosts_locked(settings))
		vec_push(arena, &reached, count_text(arena, approved, "approved host"));
	return reached.count > 0 ? arena_printf(arena, "They reach %s; others are %s.",
						strings_join(arena, &reached, " and "), others)
				 : arena_printf(arena, "No host is listed, so all are %s.", others);
}

void summary_add_protection(const struct panel *panel, struct list *list) {
	const struct preview *preview =
		panel->view.latest != NULL ? &panel->view.latest->preview : NULL;
	struct arena *arena = &list->arena;
	struct error err;
	enum style style;

	if (!settings_usable(panel->settings, &err)) {
		list_add_paragraph(list, 0, STYLE_FAULT,
				   "Nothing runs until the settings are corrected.");
		return;
	}
	if (preview == NULL) {
		list_add_paragraph(list, 0, STYLE_CAUTION, "Looking at the disk.");
		return;
	}
	const char *reads = reads_text(arena, preview->paths, &style);
	if (settings_flag(panel->settings, KEY_FILESYSTEM_DISABLED)) {
		list_add_paragraph(list, 0, STYLE_FAULT,
				   "Files are not confined: filesystem.disabled is set.");
	} else {
		list_add_paragraph(list, 0, STYLE_PLAIN, writes_text(arena, preview->paths));
		list_add_paragraph(list, 0, style, reads);
	}
	list_add_paragraph(list, 0, STYLE_PLAIN,
			   hosts_text(arena, panel->settings, &panel->session->state));
}

void summary_add_steps(const struct panel *panel, struct list *list) {
	struct arena *arena = &list->arena;
	size_t untrusted = panel->settings->awaiting_trust;
	strings locks = summary_locks(arena, panel->settings);

	if (locks.count > 0)
		list_add_paragraph(list, 0, STYLE_ACCENT,
				   arena_printf(arena, "Locked by stronger settings: %s.",
						strings_join(arena, &locks, ", ")));
	list_add_heading(list, "What to do next");
	if (changes_count(panel) > 0)
		list_add_field(list, "tab 8", STYLE_CAUTION,
			       arena_printf(arena, "review %s",
					    count_text(arena, changes_count(panel), "change")));
	if (untrusted > 0)
		list_add_field(list, "tab 3", STYLE_CAUTION,
			       "t reviews what this repository asks for");
	if (summary_warnings(panel) > 0)
		list_add_field(list, "tab 4", STYLE_CAUTION,
			       arena_printf(arena, "read %s",
					    count_text(arena, summary_warnings(panel), "warning")));
	if (panel->view.latest != NULL && preset_in_force(panel->settings) == NULL &&
	    open_stores(arena, panel->view.latest->preview.paths).count > 0)
		list_add_field(list, "tab 3", STYLE_CAUTION, "p hides the usual credential stores");
	if (!settings_sandbox_enabled(panel->settings))
		list_add_field(list, "tab 1", STYLE_PLAIN, "choose a sandbox for an agent's calls");
	list_add_field(list, "tab 6", STYLE_PLAIN, "try a sandboxed shell");
	list_add_field(list, "tab 7", STYLE_PLAIN, "see each path's verdict, and hide secrets");
	list_add_field(list, "tab 5", STYLE_PLAIN, "watch what commands do");
	list_add_heading(list, "In another terminal");
	list_add_paragraph(list, 0, STYLE_PLAIN, "cordon run -- make      one command");
	list_add_paragraph(list, 0, STYLE_PLAIN, "cordon agent claude     a whole agent");
	list_add_paragraph(list, 0, STYLE_PLAIN, "cordon hook --install   an agent's calls");
}

static void add_protected_paths(const struct paths *paths, struct list *list) {
	struct arena *arena = &list->arena;
	const struct places *places = &paths->settings->places;
	strings found = browse_protected(arena, paths);

	list_add_heading(list, "Protected paths");
	for (size_t i = 0; i < found.count && i < MAX_LISTED; i++) {
		struct path_state state = paths_state(paths, found.items[i]);
		const struct path_rule *rule = state.hidden ?: state.denied ?: state.special;

		if (rule == NULL)
			continue;

		const char *why = rule->why
					  ?: arena_printf(arena, "by %s settings",
							  scope_names[rule->entry->source->scope]);

		list_add(list, (struct row){places_shorten(arena, places, found.items[i]), why});
	}
	if (found.count > MAX_LISTED)
		list_add_paragraph(list, 0, STYLE_MUTED, "Files shows the rest.");
}

void summary_describe(struct panel *panel, UNUSED const struct row *row, struct list *pane) {
	list_add_heading(pane, "What is protected now");
	summary_add_protection(panel, pane);
	summary_add_steps(panel, pane);
	if (panel->view.latest != NULL)
		add_protected_paths(panel->view.latest->preview.paths, pane);
}
