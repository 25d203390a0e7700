/* header.c: the panel's top line: the project, its state, and what needs attention. */
#include "tui/panel/header.h"

#include "engine/explain/overview.h"
#include "platform/base/path.h"
#include "tui/cli/change_list.h"
#include "tui/panel/approvals.h"
#include "tui/panel/panel.h"
#include "tui/panel/summary.h"
#include "tui/widgets/draw.h"

#define SEPARATOR " · "
enum { PROJECT_X = 9, LEAST_PROJECT = 12 };
enum { ROOM_FOR_MORE = 15 }; /* a list's "12 more", which goes whole or not at all */

struct badge {
	const char *text;
	enum style style;
	int rank; /* the higher, the sooner it leaves the top line; 0: never */
};
typedef VEC(struct badge) badges;

/* The last is left out if it does not fit: Mode shows it. */
enum { RANK_STRICT = 1, RANK_TRUST, RANK_WARNINGS, RANK_LOCKS, RANK_PERMISSIONS };

static void add_mode(struct arena *arena, badges *list, const struct settings *settings) {
	strings mode = overview_mode(arena, settings);

	if (!settings_usable(settings, &(struct error){0})) {
		vec_push(arena, list, (struct badge){"settings are broken", STYLE_FAULT});
	} else if (!settings_sandbox_enabled(settings)) {
		vec_push(arena, list, (struct badge){"sandbox off for agents", STYLE_CAUTION});
	} else {
		vec_push(arena, list, (struct badge){mode.items[0], STYLE_GOOD});
		vec_push(arena, list, (struct badge){mode.items[1], STYLE_GOOD, RANK_PERMISSIONS});
		if (!settings_flag(settings, KEY_ALLOW_UNSANDBOXED))
			vec_push(arena, list, (struct badge){"strict", STYLE_GOOD, RANK_STRICT});
	}
	if (settings->mode == MODE_BYPASS)
		vec_push(arena, list, (struct badge){"bypass", STYLE_FAULT, RANK_STRICT});
}

static badges find_badges(struct arena *arena, const struct panel *panel) {
	const struct session *session = panel->session;
	size_t untrusted = panel->settings->awaiting_trust;
	size_t warnings = summary_warnings(panel);
	size_t projects = panel->projects->panels.count;
	const char *waiting = approvals_badge(arena, panel);
	badges list = {0};

	add_mode(arena, &list, panel->settings);
	if (summary_locks(arena, panel->settings).count > 0)
		vec_push(arena, &list, (struct badge){"locked", STYLE_ACCENT, RANK_LOCKS});
	if (untrusted > 0)
		vec_push(arena, &list,
			 (struct badge){arena_printf(arena, "%zu to trust", untrusted),
					STYLE_CAUTION, RANK_TRUST});
	if (warnings > 0)
		vec_push(arena, &list,
			 (struct badge){count_text(arena, warnings, "warning"), STYLE_CAUTION,
					RANK_WARNINGS});
	if (session->command_count > 0)
		vec_push(
			arena, &list,
			(struct badge){arena_printf(arena, "%zu running", session->command_count)});
	if (projects > 1)
		vec_push(arena, &list,
			 (struct badge){arena_printf(arena, "%zu projects (P)", projects),
					STYLE_ACCENT, RANK_STRICT});
	if (waiting != NULL)
		vec_push(arena, &list, (struct badge){waiting, STYLE_CAUTION});
	return list;
}

static int width_up_to(const badges *list, int rank) {
	int width = -text_width(SEPARATOR);

	vec_each (badge, list)
		if (badge->rank <= rank)
			width += text_width(SEPARATOR) + text_width(badge->text);
	return width;
}

/* Those of these ranks. Returns where they end. */
static int draw_badges(const badges *list, int lowest, int highest, struct area at) {
	int x = at.x;

	vec_each (badge, list) {
		if (badge->rank < lowest || badge->rank > highest)
			continue;
		if (x > at.x)
			x += draw_text(x, at.y, at.x + at.width - x, STYLE_MUTED, SEPARATOR);
		x += draw_text(x, at.y, at.x + at.width - x, badge->style, badge->text);
	}
	return x;
}

void header_draw(const struct panel *panel, int width, int rule) {
	auto_arena struct arena arena = {0};
	const struct places *places = &panel->settings->places;
	badges list = find_badges(&arena, panel);
	int rank = RANK_PERMISSIONS;

	while (rank > 0 && PROJECT_X + LEAST_PROJECT + width_up_to(&list, rank) > width - 3)
		rank--;

	int x = width - 1 - width_up_to(&list, rank);
	draw_text(1, 0, width, STYLE_HEADING, "cordon");
	draw_shortened(PROJECT_X, 0, x - PROJECT_X - 2, STYLE_PLAIN,
		       path_abbreviate(&arena, places->working, places->home));
	draw_badges(&list, 0, rank, (struct area){x, 0, width - x, 1});

	x = 2 + draw_text(2, rule, width, STYLE_MUTED,
			  arena_printf(&arena, " saves to %s ", scope_names[panel->scope]));
	int end = draw_badges(&list, rank + 1, RANK_LOCKS,
			      (struct area){x + 2, rule, width - x - 3, 1});
	if (end > x + 2) {
		draw_text(x, rule, 2, STYLE_MUTED, "· ");
		draw_text(end, rule, 1, STYLE_MUTED, " ");
		if (end > width - ROOM_FOR_MORE)
			draw_rule(end + 1, rule, width - end - 2);
	}
}
