/* model.c: one project's runs: those that its session hears of, and those in its log. */
#include "tui/panel/activity/model.h"

#include "engine/events/backlog.h"
#include "platform/base/clock.h"
#include "platform/base/watch.h"
#include "tui/panel/frame.h"
#include "tui/panel/panel.h"

enum { SLICE_MS = 3 };

/* Rows borrow runs and items, which any change may free. Stale rows are made again before use. */
static void invalidate(void *context) {
	struct panel *panel = context;

	panel->stale[TAB_ACTIVITY] = true;
	if (panel->tab == TAB_ACTIVITY)
		panel_redraw_soon(panel);
}

/*
 * False once the rest of the log is too old to be of use. A host's totals do not tell: they are
 * logged at a run's end, but bear an earlier time.
 */
static bool read_event(struct activity *activity, struct backlog *backlog) {
	auto_arena struct arena arena = {0};
	struct history *history = &activity->history;
	struct event event;

	if (!backlog_next(backlog, &arena, &event))
		return false;
	if (event.kind == EVENT_UNKNOWN || event.verdict == VERDICT_UNKNOWN)
		return true;
	bool wanted = event.time >= activity->since &&
		      (history_add_logged(history, &event) ||
		       (uint64_t)event.time + 1 > history->runs[history->count - 1]->began / 1000);
	return wanted || event.verdict == VERDICT_CLOSED;
}

static void read_slice(void *context) {
	struct activity *activity = &((struct panel *)context)->activity;
	uint64_t end = now_ms() + SLICE_MS;

	for (size_t i = 0; i < COUNT(activity->backlogs); i++)
		while (activity->backlogs[i] != NULL && now_ms() < end)
			if (!read_event(activity, activity->backlogs[i]))
				backlog_close(&activity->backlogs[i]);
	if (activity_is_loading(activity))
		alarm_set(activity->slice, 1); /* with 0, libuv may run it again before any key */
	invalidate(context);
}

static void read_logs(struct panel *panel, time_t since) {
	struct activity *activity = &panel->activity;
	const char *logs[] = {panel->settings->places.runs, panel->settings->places.log};

	if (!activity_is_loading(activity) || since < activity->since)
		activity->since = since;
	for (size_t i = 0; i < COUNT(logs); i++) {
		backlog_close(&activity->backlogs[i]);
		activity->backlogs[i] = backlog_open(logs[i]);
	}
	alarm_set(activity->slice, 0);
}

bool activity_is_loading(const struct activity *activity) {
	return activity->backlogs[0] != NULL || activity->backlogs[1] != NULL;
}

void activity_open(struct panel *panel) {
	panel->activity.opened = event_clock();
	panel->activity.tick = alarm_open(panel->loop, invalidate, panel);
	panel->activity.slice = alarm_open(panel->loop, read_slice, panel);
	read_logs(panel, 0);
}

void activity_follow_session(struct panel *panel) {
	history_follow(&panel->activity.history, panel->session);
	invalidate(panel);
}

static void say_how_publishing_went(struct panel *panel, const struct event *event) {
	panel->activity.publishing = 0;
	if (event->published != 0)
		panel_say(panel, STYLE_GOOD, "Port %u is at localhost:%u until the command ends",
			  event->port, event->published);
	else
		panel_say(panel, STYLE_CAUTION, "Port %u is not published: %s", event->port,
			  event->open ? "it and the next ones are taken; use --publish OTHER:PORT"
				      : "it has closed");
}

void activity_take_event(struct panel *panel, const struct event *event) {
	history_add(&panel->activity.history, event);
	/* Only the log knows what it did before it joined. */
	if (event->kind == EVENT_RUN && !event->open && event->run <= panel->activity.opened)
		read_logs(panel, (time_t)(event->run / 1000));
	if (event_is_listener(event) && event->port == panel->activity.publishing)
		say_how_publishing_went(panel, event);
	/* The line below the list may still say that a Yes has allowed it. */
	if (event->address != NULL && event->host != NULL && event->verdict == VERDICT_DENY &&
	    strings_contain(&panel->session->state.approved, event->host))
		panel_say(panel, STYLE_CAUTION,
			  "%s is still refused: it resolved to %s. See Activity", event->host,
			  event->address);
	invalidate(panel);
}

void activity_close(struct activity *activity) {
	for (size_t i = 0; i < COUNT(activity->backlogs); i++)
		backlog_close(&activity->backlogs[i]);
	alarm_close(&activity->tick);
	alarm_close(&activity->slice);
	history_free(&activity->history);
}
