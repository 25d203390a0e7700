/* activity.c: the Activity tab: running commands, and their connections and refusals. */
#include "tui/panel/activity.h"

#include <string.h>

#include "engine/explain/cure.h"
#include "engine/explain/propose.h"
#include "engine/policy/hosts.h"
#include "engine/settings/describe.h"
#include "platform/base/text.h"
#include "tui/panel/forms.h"
#include "tui/panel/frame.h"
#include "tui/panel/model.h"
#include "tui/panel/panel.h"
#include "tui/panel/prompts.h"

enum { ROOM_FOR_TIME = 75 };
enum { ROW_COMMAND = 1, ROW_HISTORY };

/* A row borrows its item, which this may drop. Stale rows are made again before any use. */
void activity_add(struct panel *panel, const struct event *event) {
	if (event->kind == EVENT_PORT && event->verdict == VERDICT_NOTE)
		return; /* a test suite's listeners would crowd the refusals out */
	history_add(&panel->history, event);
	panel->stale[TAB_ACTIVITY] = true;
	if (panel->tab == TAB_ACTIVITY)
		panel_redraw_soon(panel);
}

static const struct session_command *find_command(const struct session *session, pid_t pid) {
	const struct session_command *command;

	TAILQ_FOREACH (command, &session->commands, entry)
		if (command->pid == pid)
			return command;
	return NULL;
}

static enum style style_of(enum event_verdict verdict) {
	if (verdict == VERDICT_ALLOW)
		return STYLE_PLAIN;
	return verdict == VERDICT_DENY ? STYLE_FAULT : STYLE_CAUTION;
}

static void add_item(const struct session *session, struct list *list,
		     const struct history_item *item) {
	struct arena *arena = &list->arena;
	const struct event *event = &item->event;
	const char *why = event->rule ?: event->reason;
	strings notes = {0};

	if (event->process[0] != '\0')
		vec_push(arena, &notes, event->process);
	if (item->count > 1)
		vec_push(arena, &notes, arena_printf(arena, "x%u", (unsigned)item->count));
	if (item->open > 0 && find_command(session, event->pid) != NULL)
		vec_push(arena, &notes, arena_printf(arena, "%u open", (unsigned)item->open));
	if (event->connection != 0)
		vec_push(arena, &notes,
			 arena_printf(arena, "%s out, %s in", size_text(arena, item->sent),
				      size_text(arena, item->received)));
	vec_push(arena, &notes, why);

	const char *text =
		arena_printf(arena, "%-6s %s", event_verdict_name(event->verdict), event->target);
	if (list->area.width >= ROOM_FOR_TIME)
		text = arena_printf(arena, "%s %s", event_time(arena, event, false), text);
	list_add(list,
		 (struct row){
			 .text = text,
			 .note = strings_join(arena, &notes, " · "),
			 .detail = arena_printf(arena, "%s · in `%s`", why, event->command),
			 .style = style_of(event->verdict),
			 .indent = 2,
			 .selectable = true,
			 .id = item->id * 2, /* even, since add_command() takes the odd ones */
			 .kind = ROW_HISTORY,
			 .value = event->pid,
			 .data = item,
		 });
}

static void add_command(struct list *list, const struct session_command *command) {
	const char *text = arena_strdup(&list->arena, command->text ?: "");

	list_add(list, (struct row){
			       .text = text,
			       .note = arena_printf(&list->arena, "pid %d%s", command->pid,
						    command->traced ? " · traced" : ""),
			       .detail = text,
			       .indent = 2,
			       .selectable = true,
			       .id = (uint64_t)command->pid * 2 + 1,
			       .kind = ROW_COMMAND,
			       .value = command->pid,
		       });
}

static void fill(struct panel *panel, struct list *list) {
	const struct session_command *command;

	list_add_heading(list, "Running");
	TAILQ_FOREACH (command, &panel->session->commands, entry)
		add_command(list, command);
	if (panel->session->command_count == 0)
		list_add_paragraph(list, 2, STYLE_MUTED,
				   "Nothing. Use tab 6, or `cordon run` in another terminal.");
	list_add_heading(list, "Connections and refusals, newest first");
	for (size_t i = 0; i < panel->history.count; i++)
		add_item(panel->session, list, panel->history.items[i]);
	if (panel->history.count == 0)
		list_add_paragraph(list, 2, STYLE_MUTED,
				   "None yet. `cordon log` shows earlier ones.");
}

static void on_learn_answer(struct panel *panel, struct prompt *prompt, bool yes) {
	struct error err;

	if (yes && !proposals_apply(panel->settings, prompt->data, &err))
		panel_say_error(panel, &err);
	else if (yes)
		panel_say(panel, STYLE_GOOD, "Saved; it holds from the next command");
	panel_refresh(panel);
}

static proposals proposals_of(const struct history *history, struct arena *arena, pid_t pid) {
	proposals list = {0};

	for (size_t i = history->count; i-- > 0;) {
		const struct event *event = &history->items[i]->event;
		struct proposal proposal = {key_find(event->proposal.key ?: "", SRT_ONLY),
					    event->proposal.value, event->proposal.create};

		if (event->pid == pid && proposal.key != KEY_COUNT)
			proposals_add(arena, &list, &proposal);
	}
	return list;
}

static void learn(struct panel *panel, pid_t pid) {
	auto_arena struct arena arena = {0};
	proposals list = proposals_of(&panel->history, &arena, pid);

	if (list.count == 0) {
		panel_say(
			panel, STYLE_MUTED,
			"Nothing to propose. For paths that its output does not name, run it with "
			"--trace.");
		return;
	}
	struct prompt *prompt = panel_confirm(
		panel, proposals_question(&arena, panel->settings, &list), on_learn_answer);
	proposals *kept = arena_new(&prompt->arena, proposals);
	*kept = proposals_of(&panel->history, &prompt->arena, pid);
	prompt->data = kept;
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
		panel_invalidate_tab(panel, TAB_CONFIG);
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
	panel_invalidate_tab(panel, TAB_CONFIG);

	struct verdict verdict = judge(panel, host, port);
	if (verdict.decision == ALLOW && !panel->loaded.busy)
		panel_say(panel, STYLE_CAUTION, "Closed, but still allowed (%s); d denies it",
			  verdict.entry != NULL
				  ? entry_origin(&arena, panel->settings, verdict.entry, " · ")
				  : verdict.reason);
	else
		panel_say(panel, STYLE_GOOD, "Revoked %s, and closed its connections", host->name);
}

static bool press_on_host(struct panel *panel, const struct event *event, uint32_t key) {
	auto_arena struct arena arena = {0};
	const char *name = event->host ?: "";
	uint16_t port = event->port;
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

static void show_details(struct panel *panel, const struct event *event) {
	const struct {
		const char *name, *text;
	} fields[] = {
		{"target", event->target},   {"verdict", event_verdict_name(event->verdict)},
		{"reason", event->reason},   {"rule", event->rule ?: ""},
		{"process", event->process}, {"command", event->command},
	};
	struct form *form = form_open(panel, "Details");

	for (size_t i = 0; i < COUNT(fields); i++)
		if (fields[i].text[0] != '\0')
			form_note(form, i == 0 ? STYLE_BOLD : STYLE_PLAIN, "%-8s %s",
				  fields[i].name, fields[i].text);
}

static bool press(struct panel *panel, const struct row *row, const struct press *press) {
	const struct history_item *item = row != NULL ? row->data : NULL;
	struct list *list = &panel->lists[TAB_ACTIVITY];

	if (row == NULL)
		return false;
	if (press->key == 'x' && find_command(panel->session, row->value) != NULL) {
		session_stop_command(panel->session, row->value);
		panel_say(panel, STYLE_GOOD, "Told it to stop; after two seconds it is killed");
	} else if (press->key == 'l') {
		learn(panel, row->value);
	} else if (item != NULL && press->key == PRESS_ENTER) {
		show_details(panel, &item->event);
	} else if (item != NULL && !list->moved && (press->key == 'a' || press->key == 'A')) {
		/* Until now the selection followed the newest row, which may have just changed. */
		list_select(list, list->selected);
		panel_say(panel, STYLE_CAUTION, "Press %c again to allow %s", (char)press->key,
			  item->event.target);
	} else {
		return item != NULL && press_on_host(panel, &item->event, press->key);
	}
	return true;
}

static const char *key_hints(struct panel *panel, struct arena *arena, const struct row *row) {
	const struct history_item *item = row != NULL ? row->data : NULL;

	if (row == NULL)
		return "1-8 tabs";
	return arena_printf(arena, "%s%sl learn%s",
			    item != NULL && item->event.host != NULL
				    ? "a allow  A always  d deny  r revoke  "
				    : "",
			    find_command(panel->session, row->value) != NULL ? "x stop  " : "",
			    item != NULL ? "  Enter details" : "");
}

const struct tab activity_tab = {"Activity", fill, press, key_hints};
