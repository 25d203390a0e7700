/* tab.c: the Activity tab: runs, live and past, with their hosts, ports and refusals. */
#include "platform/base/clock.h"
#include "platform/base/text.h"
#include "platform/base/watch.h"
#include "tui/panel/activity/actions.h"
#include "tui/panel/activity/fixes.h"
#include "tui/panel/activity/model.h"
#include "tui/panel/activity/rows.h"
#include "tui/panel/filter.h"
#include "tui/panel/forms.h"
#include "tui/panel/frame.h"
#include "tui/panel/panel.h"

/* Past so many rows, runs start folded: making the rows must take far less than a frame. */
enum { UNFOLDED_ROWS = 500 };
/* By then every running command has joined a panel that has just opened. */
enum { JOIN_MS = PROGRESS_EVERY_MS + 250 };

static const struct history_item *item_of(const struct row *row) {
	return row != NULL && row->kind == ROW_ITEM ? row->data : NULL;
}

static const struct past_run *run_of(const struct row *row) {
	if (item_of(row) != NULL)
		return item_of(row)->run;
	return row != NULL ? row->data : NULL;
}

/* What its items must match: nothing, if the run itself does. */
static const char *item_filter(const struct activity *activity, const struct past_run *run) {
	return run_matches(run, activity->filter.text) ? "" : activity->filter.text;
}

/* Where no pane shows a run's items, they stand below it. */
static bool is_unfolded(const struct panel *panel, const struct past_run *run, size_t rows) {
	bool sought = item_filter(&panel->activity, run)[0] != '\0';

	return !pane_is_beside(panel) &&
	       ((run->recent || sought) && rows < UNFOLDED_ROWS) != run->toggled;
}

static bool passes_filter(const struct activity *activity, const struct past_run *run) {
	const char *wanted = item_filter(activity, run);

	for (size_t i = 0; wanted[0] != '\0' && i < run->item_count; i++)
		if (item_matches(run->items[i], wanted))
			return true;
	return wanted[0] == '\0';
}

static void add_run(const struct panel *panel, struct list *list, const struct past_run *run) {
	const char *wanted = item_filter(&panel->activity, run);
	bool unfolded = is_unfolded(panel, run, list->rows.count);

	list_add(list, run_row(&list->arena, run));
	for (size_t i = 0; unfolded && i < run->item_count; i++)
		if (item_matches(run->items[i], wanted))
			list_add(list, item_row(&list->arena, run->items[i]));
}

static void add_live_runs(struct panel *panel, struct list *list) {
	const struct history *history = &panel->activity.history;
	uint64_t soonest = 0;

	list_add_heading(list, "Running");
	for (size_t i = 0; i < history->count; i++) {
		if (history->runs[i]->live && passes_filter(&panel->activity, history->runs[i])) {
			add_run(panel, list, history->runs[i]);
			soonest = sooner(soonest, run_changes_in(history->runs[i]));
		}
	}
	if (soonest != 0)
		alarm_set(panel->activity.tick, soonest);
	else
		list_add_paragraph(
			list, 2, STYLE_MUTED,
			history->live_count > 0
				? "Nothing that matches."
				: "Nothing. Use tab 6, or `cordon run` in another terminal.");
}

/* A run that has not ended may well be about to join a panel that has just opened. */
static bool is_awaited(const struct activity *activity, const struct past_run *run) {
	uint64_t since_opening = event_clock() - activity->opened;

	if (run->outcome != RUN_UNKNOWN || run->recent || run->stamp == 0 ||
	    since_opening >= JOIN_MS)
		return false;
	alarm_set(activity->tick, JOIN_MS - since_opening);
	return true;
}

static void fill(struct panel *panel, struct list *list) {
	const struct activity *activity = &panel->activity;
	const char *heading = NULL;

	list->text_percent = 48;
	list->moved |= panel->pane.focused; /* an open run stays open when another starts */
	add_live_runs(panel, list);
	for (size_t i = 0; i < activity->history.count; i++) {
		const struct past_run *run = activity->history.runs[i];

		if (run->live || is_awaited(activity, run) || !passes_filter(activity, run))
			continue;
		const char *day = run_day(&list->arena, run);
		if (!text_equal(day, heading))
			list_add_heading(list, heading = day);
		add_run(panel, list, run);
	}
	if (activity_is_loading(activity))
		list_add_paragraph(list, 2, STYLE_MUTED, "Reading the log.");
	else if (heading == NULL && activity->filter.text[0] != '\0')
		list_add_paragraph(list, 2, STYLE_MUTED,
				   "No past run matches. Esc clears the filter.");
}

/* The pane is narrow, so an item's notes and its fix go below it. */
static void describe_item(const struct panel *panel, const struct history_item *item,
			  struct list *pane) {
	struct row row = item_row(&pane->arena, item);
	const char *note = row.note;
	const char *fix = fix_text(panel, &pane->arena, &item->event);

	row.note = NULL;
	list_add(pane, row);
	list_add_paragraph(pane, 9, STYLE_MUTED, note);
	if (fix != NULL)
		list_add_paragraph(pane, 9, STYLE_ACCENT, fix);
}

static void describe(struct panel *panel, const struct row *row, struct list *pane) {
	static const char *const titles[GROUP_COUNT] = {"Warnings", "Refused", "Listening", "Hosts",
							"Other"};
	const struct past_run *run = run_of(row);

	if (run == NULL) {
		list_add_paragraph(
			pane, 0, STYLE_MUTED,
			"Each run shows its hosts, its ports and what it was refused here.");
		return;
	}
	run_describe(run, pane);

	const char *wanted = item_filter(&panel->activity, run);
	for (enum item_group group = 0; group < GROUP_COUNT; group++) {
		size_t shown = 0;

		for (size_t i = 0; i < run->item_count; i++) {
			if (item_group(run->items[i]) != group ||
			    !item_matches(run->items[i], wanted))
				continue;
			if (shown++ == 0)
				list_add_heading(pane, titles[group]);
			describe_item(panel, run->items[i], pane);
		}
	}
	if (run->incomplete || run->item_count == 0) {
		list_add(pane, (struct row){""});
		list_add_paragraph(
			pane, 0, STYLE_MUTED,
			run->incomplete ? "There is more, in `cordon log`."
			: run->live && !run->traced
				? "No hosts so far. A refused path can show only once it has ended."
				: "No hosts, and no refusal was seen.");
	}
}

/*
 * The item that key acts on. For a run it is the first in its pane that takes the key;
 * for f, the first that has a fix to offer, if any has.
 */
static const struct history_item *item_for_key(const struct panel *panel, const struct row *row,
					       uint32_t key) {
	const struct past_run *run = run_of(row);
	const struct history_item *first = NULL;

	if (run == NULL || item_of(row) != NULL)
		return run != NULL && item_takes_key(item_of(row), key) ? item_of(row) : NULL;

	const char *wanted = item_filter(&panel->activity, run);
	for (size_t i = 0; i < run->item_count; i++) {
		const struct history_item *item = run->items[i];

		if (!item_takes_key(item, key) || !item_matches(item, wanted))
			continue;
		if (key == 'f' && fix_is_open(panel, &item->event))
			return item;
		if (first == NULL || item_group(item) < item_group(first))
			first = item;
	}
	return first;
}

/*
 * A command can put a new item first at any moment. So one that the person has not picked is
 * named before anything is done to it, unless it is the only one or a question follows.
 */
static bool needs_second_press(struct panel *panel, const struct row *row,
			       const struct history_item *item, uint32_t key) {
	struct activity *activity = &panel->activity;
	struct list *list = panel->pane.focused ? &panel->pane.list : &panel->lists[TAB_ACTIVITY];
	bool picked = list->moved && (row->kind == ROW_ITEM || item->run->item_count == 1);
	bool named = activity->armed == item->id && activity->armed_key == key;

	activity->armed = 0;
	if (key == 'f' || picked || named)
		return false;
	list_select(list, list->selected);
	activity->armed = item->id;
	activity->armed_key = key;
	panel_say(panel, STYLE_CAUTION, "Press %c again to %s %s", (char)key, item_verb(item, key),
		  item->event.target);
	return true;
}

static void show_details(struct panel *panel, const struct event *event) {
	auto_arena struct arena arena = {0};
	const struct {
		const char *name, *text;
	} fields[] = {
		{"target", event_subject(&arena, event)},
		{"verdict", event_verdict_name(event->verdict)},
		{"reason", event->reason},
		{"seen", event->inferred ? "inferred from the command's output" : NULL},
		{"rule", event->rule},
		{"remedy", fix_text(panel, &arena, event)},
		{"time", event_time(&arena, event, true)},
		{"process", event->process},
		{"command", event->command},
	};
	struct form *form = form_open(panel, "Details");

	for (size_t i = 0; i < COUNT(fields); i++)
		if (fields[i].text != NULL && fields[i].text[0] != '\0')
			form_note(form, i == 0 ? STYLE_BOLD : STYLE_PLAIN, "%-8s %s",
				  fields[i].name, fields[i].text);
}

static bool can_fold(const struct panel *panel, const struct row *row) {
	return row != NULL && row->kind == ROW_RUN && run_of(row)->item_count > 0 &&
	       !pane_is_beside(panel) && !panel->pane.focused;
}

static bool press_on_row(struct panel *panel, const struct row *row, uint32_t key) {
	const struct history_item *target = item_for_key(panel, row, key);
	struct past_run *run = (struct past_run *)run_of(row);

	if (target != NULL) {
		if (!needs_second_press(panel, row, target, key))
			item_press(panel, target, key);
	} else if (key == 'x' && run->live) {
		session_stop_command(panel->session, run->pid);
		undo_record(panel, NULL, NULL, "stopped `%s`", run->command);
		panel_say(panel, STYLE_GOOD, "Told it to stop; after two seconds it is killed");
	} else if (key == 'l') {
		fix_offer_all(panel, run);
	} else if (key == PRESS_ENTER && row->kind == ROW_ITEM) {
		show_details(panel, &item_of(row)->event);
	} else if (key == ' ' && can_fold(panel, row)) {
		run->toggled = !run->toggled;
		panel_invalidate_tab(panel, TAB_ACTIVITY);
	} else {
		return false;
	}
	return true;
}

static bool press(struct panel *panel, const struct row *row, const struct press *press) {
	if (filter_press(panel, &panel->activity.filter, press))
		return true;

	return row != NULL && press_on_row(panel, row, press->key);
}

static const char *detail_of(const struct panel *panel, struct arena *arena,
			     const struct row *row) {
	const struct history_item *refusal = item_for_key(panel, row, 'f');
	const struct history_item *item = item_of(row);
	const char *fix = refusal != NULL ? fix_text(panel, arena, &refusal->event) : NULL;

	if (fix != NULL)
		return fix;
	return item != NULL
		       ? item->event.rule ?: item->event.reason
		       : arena_printf(arena, "pid %d · %s", run_of(row)->pid, run_of(row)->command);
}

static const char *key_hints(struct panel *panel, struct arena *arena, const struct row *row) {
	const struct history_item *port = item_for_key(panel, row, 'p');
	bool refused = item_for_key(panel, row, 'f') != NULL;
	strings shown = {0};

	if (panel->activity.filter.text[0] != '\0' && !panel->pane.focused)
		vec_push(arena, &shown, "Esc clear filter");
	if (refused)
		vec_push(arena, &shown, "f fix");
	if (port != NULL)
		vec_push(arena, &shown, port->event.published == 0 ? "p publish" : "p unpublish");
	if (row != NULL && row->kind == ROW_RUN)
		vec_push(arena, &shown, run_of(row)->live ? "x stop  Enter open" : "Enter open");
	if (item_for_key(panel, row, 'a') != NULL)
		vec_push(arena, &shown, "a allow  A always  d deny  r revoke");
	vec_push(arena, &shown, "/ filter");
	if (can_fold(panel, row))
		vec_push(arena, &shown, "Space fold");
	if (refused)
		vec_push(arena, &shown, "l learn  s scope");
	if (item_of(row) != NULL)
		vec_push(arena, &shown, "Enter details");
	return strings_join(arena, &shown, "  ");
}

const struct tab activity_tab = {"Activity",	    fill, press, key_hints, detail_of, describe,
				 .list_percent = 55};
