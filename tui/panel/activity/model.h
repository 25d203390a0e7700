/* model.h: one project's runs: those that its session hears of, and those in its log. */
#pragma once

#include "engine/session/history.h"
#include "tui/widgets/input.h"

struct panel;

enum { ROW_RUN = 1, ROW_ITEM }; /* a row's data is a past_run, or a history_item */

struct activity {
	struct history history;
	uint64_t opened;    /* by event_clock() */
	struct alarm *tick; /* has the rows made again */

	/* Reading the files, a slice at a time. */
	struct backlog *backlogs[2]; /* the runs and the log; NULL once read */
	time_t since;
	struct alarm *slice;

	struct input filter;
	uint64_t armed; /* the id of the item that a second press acts on */
	uint32_t armed_key;
	uint16_t publishing; /* the port whose news is awaited, or 0 */
};

void activity_open(struct panel *panel);
/* These two are for the session's hooks. */
void activity_follow_session(struct panel *panel);
void activity_take_event(struct panel *panel, const struct event *event);
bool activity_is_loading(const struct activity *activity);
void activity_close(struct activity *activity);
