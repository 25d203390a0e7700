/* model.h: the changes that wait, as the panel holds them. One thread at a time has them. */
#pragma once

#include "engine/changes/review_job.h"
#include "platform/base/directory_watch.h"

struct panel;

/* The start of one row's diff. */
struct row_diff {
	const struct change_row *row; /* NULL if there is none */
	struct buffer text;
	bool complete;
	bool failed;
	struct error err;
};

struct changes_model {
	struct panel *panel;
	struct directory_watch *watch;
	uint64_t stamp; /* when the latest listing began */
	char *stage;	/* NULL for the default one */

	struct review_job *listed; /* the latest listing, or NULL */
	bool *marks;		   /* for each of its rows */
	struct row_diff diff;	   /* the thread's own while work is WORKING_ON_DIFF */

	enum { WORKING_ON_NOTHING, WORKING_ON_LIST, WORKING_ON_DIFF, WORKING_ON_ACTION } work;
	bool outdated;		   /* another listing must follow */
	struct review_job *action; /* the one that waits its turn, or is being done */
	void (*acted)(struct panel *panel, const struct review_job *job);
};

void changes_open(struct panel *panel);
void changes_refresh(struct panel *panel);
/* How many rows wait. */
size_t changes_count(const struct panel *panel);
/* NULL while it is on its way: the pane is made again once it has come. */
const struct row_diff *changes_diff(struct panel *panel, const struct change_row *row);
/* Takes over request->picked. Tells acted how it went, and lists again. */
void changes_act(struct panel *panel, const struct review_request *request,
		 void (*acted)(struct panel *, const struct review_job *));
/* Waits for an action, so that quitting does not cut it short. */
void changes_finish(struct panel *panel);
/* No task may be pending. */
void changes_close(struct panel *panel);
