/* activity.c: the Activity tab: running commands, and their connections and refusals as they come.
 */
#include "engine/session/log.h"
#include "platform/base/text.h"
#include "tui/panel/panel.h"

enum { MAX_HAPPENINGS = 500, ROOM_FOR_TIME = 75 };
enum { ROW_COMMAND = 1, ROW_HAPPENING };

/* Events of one command that differ only in time and connection share a row. */
struct happening {
	uint64_t id, signature;
	cJSON *event; /* the latest */
	pid_t pid;
	uint64_t count, open, sent, received;
	char time[16];
	struct {
		uint64_t connection, sent, received;
	} counted[16]; /* how much of an open connection's bytes is in the totals */
};

struct activity {
	struct happening *happenings[MAX_HAPPENINGS]; /* the newest first */
	size_t count;
	uint64_t last_id;
};

static void free_happening(struct happening *happening) {
	cJSON_Delete(happening->event);
	free(happening);
}

void activity_free(struct activity *activity) {
	for (size_t i = 0; activity != NULL && i < activity->count; i++)
		free_happening(activity->happenings[i]);
	free(activity);
}

static struct happening *happening_for(struct activity *activity, const cJSON *event) {
	auto_free char *key =
		xprintf("%u %s %s %s %s", (unsigned)json_count(event, "pid"),
			json_text_or_empty(event, "kind"), json_text_or_empty(event, "verdict"),
			json_text_or_empty(event, "target"), json_text_or_empty(event, "process"));
	uint64_t signature = text_hash(key, strlen(key));

	for (size_t i = 0; i < activity->count; i++)
		if (activity->happenings[i]->signature == signature)
			return activity->happenings[i];
	if (activity->count == MAX_HAPPENINGS)
		free_happening(activity->happenings[--activity->count]);
	memmove(activity->happenings + 1, activity->happenings,
		activity->count++ * sizeof(activity->happenings[0]));
	activity->happenings[0] = xcalloc(1, sizeof(struct happening));
	*activity->happenings[0] = (struct happening){++activity->last_id, signature,
						      .pid = (pid_t)json_count(event, "pid")};
	return activity->happenings[0];
}

/* Each event carries a connection's bytes so far. Those of a few are counted while they are open.
 */
static void count_connection(struct happening *happening, const cJSON *event) {
	uint64_t connection = json_count(event, "connection");
	uint64_t sent = json_count(event, "sent");
	uint64_t received = json_count(event, "received");
	bool open = json_flag(event, "open");
	__auto_type counted = &happening->counted[connection % COUNT(happening->counted)];

	if (open && sent + received == 0) {
		happening->count++;
		happening->open++;
	} else if (!open && happening->open > 0) {
		happening->open--;
	}
	if (counted->connection == 0)
		counted->connection = connection;
	bool tracked = counted->connection == connection;
	if (tracked || !open) {
		happening->sent += sent - (tracked ? counted->sent : 0);
		happening->received += received - (tracked ? counted->received : 0);
	}
	if (tracked)
		*counted = open ? (__typeof__(*counted)){connection, sent, received}
				: (__typeof__(*counted)){0};
}

void activity_add(struct panel *panel, const cJSON *event) {
	auto_arena struct arena arena = {0};

	if (panel->activity == NULL)
		panel->activity = xcalloc(1, sizeof(*panel->activity));

	struct happening *happening = happening_for(panel->activity, event);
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
	panel->stale[TAB_ACTIVITY] = true;
	if (panel->tab == TAB_ACTIVITY)
		panel_touch(panel);
}

static const struct session_command *find_command(const struct panel *panel, pid_t pid) {
	const struct session_command *command;

	TAILQ_FOREACH (command, &panel->session->commands, entry)
		if (command->pid == pid)
			return command;
	return NULL;
}

static void add_happening(const struct panel *panel, struct list *list,
			  const struct happening *happening) {
	struct arena *arena = &list->arena;
	const cJSON *event = happening->event;
	const char *verdict = json_text_or_empty(event, "verdict");
	const char *why = json_text(event, "rule") ?: json_text_or_empty(event, "reason");
	strings notes = {0};

	if (json_text_or_empty(event, "process")[0] != '\0')
		vec_push(arena, &notes, json_text(event, "process"));
	if (happening->count > 1)
		vec_push(arena, &notes, arena_printf(arena, "x%u", (unsigned)happening->count));
	if (happening->open > 0 && find_command(panel, happening->pid) != NULL)
		vec_push(arena, &notes, arena_printf(arena, "%u open", (unsigned)happening->open));
	if (json_get(event, "connection") != NULL)
		vec_push(arena, &notes,
			 arena_printf(arena, "%s out, %s in", size_text(arena, happening->sent),
				      size_text(arena, happening->received)));
	vec_push(arena, &notes, why);

	const char *time = list->area.width >= ROOM_FOR_TIME ? happening->time : "";
	list_add(list,
		 (struct row){arena_printf(arena, "%s%s%-6s %s", time, *time != '\0' ? " " : "",
					   verdict, json_text_or_empty(event, "target")),
			      strings_join(arena, &notes, " · "),
			      arena_printf(arena, "%s · in `%s`", why,
					   json_text_or_empty(event, "command")),
			      text_equal(verdict, "allow")  ? STYLE_PLAIN
			      : text_equal(verdict, "deny") ? STYLE_FAULT
							    : STYLE_CAUTION,
			      2, true, happening->id * 2, ROW_HAPPENING, happening->pid,
			      happening});
}

static void fill(struct panel *panel, struct list *list) {
	const struct session_command *command;

	list_add_heading(list, "Running");
	TAILQ_FOREACH (command, &panel->session->commands, entry) {
		const char *text = arena_strdup(&list->arena, command->text ?: "");

		list_add(list,
			 (struct row){text,
				      arena_printf(&list->arena, "pid %d%s", command->pid,
						   command->traced ? " · traced" : ""),
				      text, STYLE_PLAIN, 2, true, (uint64_t)command->pid * 2 + 1,
				      ROW_COMMAND, command->pid});
	}
	if (panel->session->command_count == 0)
		list_add_paragraph(list, 2, STYLE_MUTED,
				   "Nothing. Use tab 6, or `cordon run` in another terminal.");
	list_add_heading(list, "Connections and refusals, newest first");
	for (size_t i = 0; panel->activity != NULL && i < panel->activity->count; i++)
		add_happening(panel, list, panel->activity->happenings[i]);
	if (panel->activity == NULL)
		list_add_paragraph(list, 2, STYLE_MUTED,
				   "None yet. `cordon log` shows earlier ones.");
}

static void on_learn_answer(struct panel *panel, struct question *question, bool yes) {
	struct error err;

	if (yes && !proposals_apply(panel->settings, question->data, &err))
		panel_say_error(panel, &err);
	else if (yes)
		panel_say(panel, STYLE_GOOD, "Saved; it holds from the next command");
	panel_refresh(panel);
}

static proposals proposals_of(const struct panel *panel, struct arena *arena, pid_t pid) {
	proposals list = {0};

	for (size_t i = panel->activity != NULL ? panel->activity->count : 0; i-- > 0;) {
		const struct happening *happening = panel->activity->happenings[i];
		const cJSON *offer = json_get(happening->event, "proposal");
		struct proposal proposal = {key_find(json_text_or_empty(offer, "key"), false),
					    json_text(offer, "value"), json_text(offer, "create")};

		if (happening->pid == pid && proposal.key != KEY_COUNT && proposal.value != NULL)
			proposals_add(arena, &list, &proposal);
	}
	return list;
}

static void learn(struct panel *panel, pid_t pid) {
	auto_arena struct arena arena = {0};
	proposals list = proposals_of(panel, &arena, pid);

	if (list.count == 0) {
		panel_say(panel, STYLE_MUTED,
			  "Nothing to propose. Paths are learnt only from a command run with "
			  "--trace.");
		return;
	}
	struct question *question =
		panel_confirm(panel, proposals_question(panel->settings, &list), on_learn_answer);
	proposals *kept = arena_new(&question->arena, proposals);
	*kept = proposals_of(panel, &question->arena, pid);
	question->data = kept;
}

static struct verdict judge(const struct panel *panel, const struct host *host, uint16_t port) {
	return hosts_judge(
		panel->settings,
		&(struct host_grants){panel->session->state.approved, .in_session = true}, host,
		port);
}

static void allow_host(struct panel *panel, const struct host *host, uint16_t port, bool for_good) {
	auto_arena struct arena arena = {0};
	enum scope scope = hosts_saving_scope(panel->settings);
	struct verdict verdict =
		hosts_judge(panel->settings,
			    &(struct host_grants){{&(const char *){host->name}, 1}}, host, port);
	bool denied = verdict.decision == DENY && verdict.entry != NULL &&
		      verdict.entry->list == KEY_DENIED_DOMAINS;

	if (denied || (for_good ? scope == SCOPE_COUNT : verdict.decision == DENY)) {
		panel_say(panel, STYLE_CAUTION, "Not from here; %s",
			  hosts_cure(&arena, panel->settings, host, port));
	} else if (for_good) {
		panel_save_one(panel, scope,
			       edit_add_text(&arena, KEY_ALLOWED_DOMAINS,
					     hosts_entry_for(&arena, host, port)));
	} else {
		session_approve_host(panel->session, host->name);
		panel_touch_tab(panel, TAB_CONFIG);
		panel_say(panel, STYLE_GOOD, "%s is allowed until the panel closes", host->name);
	}
}

static void revoke_host(struct panel *panel, const struct host *host, uint16_t port) {
	auto_arena struct arena arena = {0};
	const struct entry *entry = judge(panel, host, port).entry;

	/* The rule goes first, so that a client which reconnects at once finds it gone. */
	if (entry != NULL && entry->list == KEY_ALLOWED_DOMAINS &&
	    entry->host->kind == HOST_EXACT && !entry_in(entry, IN_ADMIN) &&
	    !panel_delete(panel, entry))
		return;
	session_revoke_host(panel->session, host_format(&arena, host, 0));
	panel_touch_tab(panel, TAB_CONFIG);

	struct verdict verdict = judge(panel, host, port);
	if (verdict.decision == ALLOW)
		panel_say(panel, STYLE_CAUTION, "Closed, but still allowed (%s); d denies it",
			  verdict.entry != NULL
				  ? entry_origin(&arena, panel->settings, verdict.entry, " · ")
				  : verdict.reason);
	else
		panel_say(panel, STYLE_GOOD, "Revoked %s, and closed its connections", host->name);
}

static bool press_on_host(struct panel *panel, const cJSON *event, uint32_t key) {
	auto_arena struct arena arena = {0};
	const char *name = json_text_or_empty(event, "host");
	uint16_t port = (uint16_t)json_count(event, "port");
	struct host host;

	if (!host_parse(&host, name, strlen(name)))
		return false;
	if (key == 'a' || key == 'A')
		allow_host(panel, &host, port, key == 'A');
	else if (key == 'r')
		revoke_host(panel, &host, port);
	else if (key != 'd')
		return false;
	else if (panel_save_one(
			 panel, panel->scope,
			 edit_add_text(&arena, KEY_DENIED_DOMAINS, host_format(&arena, &host, 0))))
		session_revoke_host(panel->session, host_format(&arena, &host, 0));
	return true;
}

static void show_whole(struct panel *panel, const cJSON *event) {
	static const char *const fields[] = {"target", "verdict", "reason",
					     "rule",   "process", "command"};
	struct form *form = form_open(panel, "Details");

	for (size_t i = 0; i < COUNT(fields); i++)
		if (json_text_or_empty(event, fields[i])[0] != '\0')
			form_note(form, i == 0 ? STYLE_BOLD : STYLE_PLAIN, "%-8s %s", fields[i],
				  json_text(event, fields[i]));
}

static bool press(struct panel *panel, const struct row *row, const struct press *press) {
	const struct happening *happening = row != NULL ? row->data : NULL;

	if (row == NULL)
		return false;
	if (press->key == 'x' && find_command(panel, row->value) != NULL) {
		session_stop_command(panel->session, row->value);
		panel_say(panel, STYLE_GOOD, "Told it to stop; after two seconds it is killed");
	} else if (press->key == 'l') {
		learn(panel, row->value);
	} else if (happening != NULL && press->key == PRESS_ENTER) {
		show_whole(panel, happening->event);
	} else {
		return happening != NULL && press_on_host(panel, happening->event, press->key);
	}
	return true;
}

static const char *keys_here(struct panel *panel, struct arena *arena, const struct row *row) {
	const struct happening *happening = row != NULL ? row->data : NULL;

	if (row == NULL)
		return "1-6 tabs";
	return arena_printf(arena, "%s%sl learn%s",
			    happening != NULL && json_text(happening->event, "host") != NULL
				    ? "a allow  A always  d deny  r revoke  "
				    : "",
			    find_command(panel, row->value) != NULL ? "x stop  " : "",
			    happening != NULL ? "  Enter details" : "");
}

const struct tab activity_tab = {"Activity", "Activity", fill, press, keys_here};
