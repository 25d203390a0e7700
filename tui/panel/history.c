/* history.c: the latest connections and refusals, with their counts. */
#include "tui/panel/history.h"

#include <string.h>

#include "platform/base/text.h"

static void free_item(struct history_item *item) {
	arena_free(&item->arena);
	free(item);
}

void history_free(struct history *history) {
	for (size_t i = 0; i < history->count; i++)
		free_item(history->items[i]);
	history->count = 0;
}

/* Warnings are spared while they take no more than half of the room. */
static void drop_oldest(struct history *history) {
	size_t i = history->count - 1;

	while (i >= MAX_HISTORY / 2 && history->items[i]->event.kind == EVENT_GUARD)
		i--;
	if (i < MAX_HISTORY / 2)
		i = history->count - 1;
	free_item(history->items[i]);
	memmove(history->items + i, history->items + i + 1,
		(--history->count - i) * sizeof(struct history_item *));
}

static struct history_item *item_for(struct history *history, const struct event *event) {
	auto_free char *key = xprintf("%d %d %d %s %s", event->pid, event->kind, event->verdict,
				      event->target, event->process);
	uint64_t signature = text_hash(key, strlen(key));

	for (size_t i = 0; i < history->count; i++)
		if (history->items[i]->signature == signature)
			return history->items[i];
	if (history->count == MAX_HISTORY)
		drop_oldest(history);
	memmove(history->items + 1, history->items,
		history->count++ * sizeof(struct history_item *));
	history->items[0] = xcalloc(1, sizeof(struct history_item));
	*history->items[0] = (struct history_item){++history->last_id, signature};
	return history->items[0];
}

/* An event has a connection's bytes so far. One that finds no free tally counts when it closes. */
static void count_connection(struct history_item *item, const struct event *event) {
	struct tally now = {event->connection, event->sent, event->received};
	struct tally *tally = &item->tallies[now.connection % MAX_TALLIES];
	bool open = event->open;

	if (open && now.sent + now.received == 0) {
		item->count++;
		item->open++;
	} else if (!open && item->open > 0) {
		item->open--;
	}
	if (tally->connection == 0 || tally->connection == now.connection) {
		item->sent += now.sent - tally->sent;
		item->received += now.received - tally->received;
		*tally = open ? now : (struct tally){0};
	} else if (!open) {
		item->sent += now.sent;
		item->received += now.received;
	}
}

void history_add(struct history *history, const struct event *event) {

	struct history_item *item = item_for(history, event);
	if (event->connection != 0)
		count_connection(item, event);
	else
		item->count++;
	/* A closing connection no longer knows why it was let in. */
	if (item->event.target == NULL || event->connection == 0) {
		arena_free(&item->arena);
		item->event = event_copy(&item->arena, event);
	}
}
