/* happenings.c: the latest connections and refusals, with their counts. */
#include "tui/panel/happenings.h"

#include "engine/session/log.h"
#include "platform/base/text.h"

static void free_happening(struct happening *happening) {
	cJSON_Delete(happening->event);
	free(happening);
}

void happenings_free(struct happenings *happenings) {
	for (size_t i = 0; i < happenings->count; i++)
		free_happening(happenings->items[i]);
	happenings->count = 0;
}

static struct happening *happening_for(struct happenings *happenings, const cJSON *event) {
	auto_free char *key =
		xprintf("%u %s %s %s %s", (unsigned)json_count(event, "pid"),
			json_text_or_empty(event, "kind"), json_text_or_empty(event, "verdict"),
			json_text_or_empty(event, "target"), json_text_or_empty(event, "process"));
	uint64_t signature = text_hash(key, strlen(key));

	for (size_t i = 0; i < happenings->count; i++)
		if (happenings->items[i]->signature == signature)
			return happenings->items[i];
	if (happenings->count == MAX_HAPPENINGS)
		free_happening(happenings->items[--happenings->count]);
	memmove(happenings->items + 1, happenings->items,
		happenings->count++ * sizeof(struct happening *));
	happenings->items[0] = xcalloc(1, sizeof(struct happening));
	*happenings->items[0] = (struct happening){++happenings->last_id, signature,
						   .pid = (pid_t)json_count(event, "pid")};
	return happenings->items[0];
}

/* An event has a connection's bytes so far. One that finds no free tally counts when it closes. */
static void count_connection(struct happening *happening, const cJSON *event) {
	struct tally now = {json_count(event, "connection"), json_count(event, "sent"),
			    json_count(event, "received")};
	struct tally *tally = &happening->tallies[now.connection % MAX_TALLIES];
	bool open = json_flag(event, "open");

	if (open && now.sent + now.received == 0) {
		happening->count++;
		happening->open++;
	} else if (!open && happening->open > 0) {
		happening->open--;
	}
	if (tally->connection == 0 || tally->connection == now.connection) {
		happening->sent += now.sent - tally->sent;
		happening->received += now.received - tally->received;
		*tally = open ? now : (struct tally){0};
	} else if (!open) {
		happening->sent += now.sent;
		happening->received += now.received;
	}
}

void happenings_add(struct happenings *happenings, const cJSON *event) {
	auto_arena struct arena arena = {0};
	struct happening *happening = happening_for(happenings, event);
	if (json_get(event, "connection") != NULL)
		count_connection(happening, event);
	else
		happening->count++;
	/* A closing connection no longer knows why it was let in. */
	if (happening->event == NULL || json_get(event, "connection") == NULL) {
		cJSON_Delete(happening->event);
		happening->event = must(cJSON_Duplicate(event, true));
		text_copy(happening->time, sizeof(happening->time),
			  event_time(&arena, event, false));
	}
}
