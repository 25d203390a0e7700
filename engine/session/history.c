/* history.c: a project's latest runs, each with what it reached and was refused. */
#include "engine/session/history.h"

#include <string.h>

#include "platform/base/clock.h"
#include "platform/base/text.h"

static void drop_item(struct history *history, struct past_run *run, size_t index) {
	arena_free(&run->items[index]->arena);
	free(run->items[index]);
	memmove(run->items + index, run->items + index + 1,
		(--run->item_count - index) * sizeof(struct history_item *));
	history->item_count--;
}

static void drop_run(struct history *history, size_t index) {
	struct past_run *run = history->runs[index];

	while (run->item_count > 0)
		drop_item(history, run, run->item_count - 1);
	free(run->command);
	free(run);
	memmove(history->runs + index, history->runs + index + 1,
		(--history->count - index) * sizeof(struct past_run *));
}

void history_free(struct history *history) {
	while (history->count > 0)
		drop_run(history, history->count - 1);
}

static bool has_warning(const struct past_run *run) {
	for (size_t i = 0; i < run->item_count; i++)
		if (run->items[i]->event.kind == EVENT_GUARD)
			return true;
	return false;
}

/* Here and below, warnings are spared while they take no more than half of the room. */
static void drop_oldest_run(struct history *history) {
	size_t oldest = SIZE_MAX;
	size_t spared = 0;

	for (size_t i = history->count; i-- > 0 && spared < MAX_RUNS / 2;) {
		if (history->runs[i]->live)
			continue;
		if (!has_warning(history->runs[i])) {
			oldest = i;
			break;
		}
		if (spared++ == 0)
			oldest = i;
	}
	drop_run(history, oldest);
}

static void drop_oldest_item(struct history *history, struct past_run *run) {
	size_t i = run->item_count - 1;

	while (i > run->item_count / 2 && run->items[i]->event.kind == EVENT_GUARD)
		i--;
	drop_item(history, run, run->items[i]->event.kind == EVENT_GUARD ? run->item_count - 1 : i);
	run->incomplete = true;
}

/* The run that loses an item: the oldest, and a live one last. A run's last warning stays. */
static struct past_run *find_run_to_trim(const struct history *history) {
	struct past_run *oldest = NULL;

	for (size_t i = history->count; i-- > 0 && (oldest == NULL || oldest->live);) {
		struct past_run *run = history->runs[i];

		if (run->item_count > 1 || (run->item_count == 1 && !has_warning(run)))
			oldest = oldest == NULL || !run->live ? run : oldest;
	}
	return oldest;
}

/* Release 0.1.0 gives no stamp, and process ids come round again. */
static bool is_run(const struct past_run *run, pid_t pid, uint64_t stamp, const char *command) {
	return run->pid == pid && run->stamp == stamp &&
	       (stamp != 0 || text_equal(run->command, command));
}

static struct past_run *find_run(const struct history *history, const struct event *event) {
	for (size_t i = 0; i < history->count; i++)
		if (is_run(history->runs[i], event->pid, event->run, event->command))
			return history->runs[i];
	return NULL;
}

static uint64_t beginning(const struct event *event) {
	return event->run ?: (uint64_t)event->time * 1000;
}

static bool is_full(const struct history *history) {
	return history->count - history->live_count >= MAX_RUNS;
}

static struct past_run *add_run(struct history *history, const struct event *event) {
	struct past_run *run = xcalloc(1, sizeof(*run));
	size_t at = 0;

	*run = (struct past_run){++history->last_id, event->pid, event->run, beginning(event),
				 xstrdup(event->command)};
	while (is_full(history))
		drop_oldest_run(history);
	while (at < history->count && history->runs[at]->began > run->began)
		at++;
	memmove(history->runs + at + 1, history->runs + at,
		(history->count++ - at) * sizeof(struct past_run *));
	return history->runs[at] = run;
}

/* One that ran nothing, such as "cordon check", leaves no trace. */
static void retire_ended_runs(struct history *history, const struct session *session) {
	for (size_t i = history->count; i-- > 0;) {
		struct past_run *run = history->runs[i];
		const struct session_command *command;

		if (!run->live)
			continue;
		TAILQ_FOREACH (command, &session->commands, entry)
			if (is_run(run, command->pid, command->run, command->text))
				break;
		if (command != NULL)
			continue;
		run->live = false;
		history->live_count--;
		if (run->stamp == 0 && run->item_count == 0)
			drop_run(history, i);
	}
}

void history_follow(struct history *history, const struct session *session) {
	const struct session_command *command;

	retire_ended_runs(history, session);
	TAILQ_FOREACH (command, &session->commands, entry) {
		struct event hello = {time(NULL), command->pid, command->run,
				      .command = command->text};

		if (command->text == NULL)
			continue;
		struct past_run *run = find_run(history, &hello) ?: add_run(history, &hello);
		history->live_count += !run->live;
		run->live = run->recent = true;
		run->traced = command->traced;
	}
}

/* A host's totals in the log are for all of a run's processes, so its item is too. */
static uint64_t signature_of(const struct event *event) {
	bool reached = event->verdict == VERDICT_ALLOW || event->verdict == VERDICT_CLOSED;
	auto_free char *key = xprintf("%d %d %s %s %s %s %s", event->kind,
				      reached ? VERDICT_ALLOW : event->verdict, event->target,
				      event->method ?: "", event->path ?: "", event->address ?: "",
				      reached ? "" : event->process);

	return text_hash(key, strlen(key));
}

static struct history_item *find_item(const struct past_run *run, uint64_t signature) {
	for (size_t i = 0; i < run->item_count; i++)
		if (run->items[i]->signature == signature)
			return run->items[i];
	return NULL;
}

static struct history_item *add_item(struct history *history, struct past_run *run,
				     const struct event *event, bool newest) {
	struct history_item *item = xcalloc(1, sizeof(*item));

	*item = (struct history_item){++history->last_id, signature_of(event), run};
	item->event = event_copy(&item->arena, event);
	if (run->item_count == MAX_RUN_ITEMS)
		drop_oldest_item(history, run);
	else if (history->item_count >= MAX_ITEMS && find_run_to_trim(history) != NULL)
		drop_oldest_item(history, find_run_to_trim(history));

	size_t at = newest ? 0 : run->item_count;
	memmove(run->items + at + 1, run->items + at,
		(run->item_count++ - at) * sizeof(struct history_item *));
	history->item_count++;
	return run->items[at] = item;
}

uint64_t history_span(void) {
	return now_ms() / PROGRESS_EVERY_MS;
}

/* An event has a connection's bytes so far. One that finds no free tally counts when it closes. */
static void count_connection(struct history_item *item, const struct event *event) {
	struct tally now = {event->connection, event->sent, event->received};
	struct tally *tally = &item->tallies[now.connection % MAX_TALLIES];
	bool tallied = tally->connection == now.connection;
	uint64_t before = item->sent + item->received;

	if (event->open && !tallied && (tally->connection == 0 || now.sent + now.received == 0)) {
		item->count++;
		item->open++;
	} else if (!event->open && item->open > 0) {
		item->open--;
	}
	if (tallied || tally->connection == 0) {
		item->sent += now.sent - tally->sent;
		item->received += now.received - tally->received;
		*tally = event->open ? now : (struct tally){0};
	} else if (!event->open) {
		item->sent += now.sent;
		item->received += now.received;
	}
	meter_add(&item->meter, history_span(), item->sent + item->received - before);
	meter_add(&item->run->meter, history_span(), item->sent + item->received - before);
}

/* Returns whether the event is worth an item too. */
static bool take_outcome(struct past_run *run, const struct event *event) {
	if (event->kind == EVENT_RUN && !event->open) {
		run->outcome = RUN_EXITED;
		run->exit_status = event->exit_status;
		run->duration_ms = event->duration_ms;
	} else if (event->kind == EVENT_COMMAND && run->outcome == RUN_UNKNOWN) {
		if (event->verdict == VERDICT_DENY)
			run->outcome = RUN_REFUSED;
		else if (!event->sandboxed)
			run->outcome = RUN_UNSANDBOXED;
	}
	return event->kind != EVENT_RUN;
}

/* A test suite's listeners would crowd the refusals out, so only those that are open stay. */
static void forget_port(struct history *history, struct past_run *run, uint16_t port) {
	for (size_t i = run->item_count; i-- > 0;)
		if (event_is_listener(&run->items[i]->event) && run->items[i]->event.port == port)
			drop_item(history, run, i);
}

void history_add(struct history *history, const struct event *event) {
	struct past_run *run = find_run(history, event) ?: add_run(history, event);

	if (!take_outcome(run, event))
		return;
	if (event_is_listener(event) && !event->open) {
		forget_port(history, run, event->port);
		return;
	}

	struct history_item *item =
		find_item(run, signature_of(event)) ?: add_item(history, run, event, true);
	/* The item keeps a connection's first event, since only that has the reason. */
	if (event->connection != 0) {
		count_connection(item, event);
	} else if (item->count++ > 0) {
		arena_free(&item->arena);
		item->event = event_copy(&item->arena, event);
	}
}

static uint64_t larger(uint64_t a, uint64_t b) {
	return a > b ? a : b;
}

bool history_add_logged(struct history *history, const struct event *event) {
	struct past_run *run = find_run(history, event);

	if (run == NULL && is_full(history) &&
	    beginning(event) <= history->runs[history->count - 1]->began)
		return false;
	run = run ?: add_run(history, event);
	if (!take_outcome(run, event))
		return true;

	struct history_item *item = find_item(run, signature_of(event));
	bool fits =
		run->item_count < MAX_RUN_ITEMS && (history->item_count < MAX_ITEMS || run->recent);
	if (item == NULL && (fits || event->kind == EVENT_GUARD))
		item = add_item(history, run, event, false);
	run->incomplete |= item == NULL;
	if (item != NULL && event->verdict == VERDICT_CLOSED) {
		item->event.verdict = VERDICT_ALLOW;
		item->sent = larger(item->sent, event->sent);
		item->received = larger(item->received, event->received);
	}
	return true;
}
