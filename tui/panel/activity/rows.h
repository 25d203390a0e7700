/* rows.h: a run and its items in words, for the Activity tab. */
#pragma once

#include "engine/session/history.h"
#include "tui/widgets/list.h"

/* What a run's items are sorted into, in the order in which they are shown. */
enum item_group {
	GROUP_WARNINGS,
	GROUP_REFUSED,
	GROUP_PORTS,
	GROUP_HOSTS,
	GROUP_OTHER,
	GROUP_COUNT
};

enum item_group item_group(const struct history_item *item);
/* wanted may be empty. Case is ignored. */
bool item_matches(const struct history_item *item, const char *wanted);
bool run_matches(const struct past_run *run, const char *wanted);

struct row run_row(struct arena *arena, const struct past_run *run);
struct row item_row(struct arena *arena, const struct history_item *item);
/* "Today", "Yesterday" or the date. */
const char *run_day(struct arena *arena, const struct past_run *run);
/* The first rows of its pane. */
void run_describe(const struct past_run *run, struct list *pane);
/* For a live run: how soon its row changes by itself. */
uint64_t run_changes_in(const struct past_run *run);
