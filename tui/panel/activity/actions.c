/* actions.c: what the keys of Activity do to hosts, ports and refusals. */
#include "tui/panel/activity/actions.h"

#include <string.h>

#include "engine/explain/cure.h"
#include "engine/policy/hosts.h"
#include "engine/session/queue.h"
#include "engine/settings/describe.h"
#include "tui/panel/activity/fixes.h"
#include "tui/panel/frame.h"
#include "tui/panel/panel.h"

/* Returns whether it is allowed now. */
static bool allow_host(struct panel *panel, const struct host *host, uint16_t port, bool for_good) {
	auto_arena struct arena arena = {0};
	const char *name = host->name;
	struct host_grants if_approved = {.approved = {&name, 1}};
	struct verdict verdict = hosts_judge(panel->settings, &if_approved, host, port);
	bool denied = verdict.decision == DENY && verdict.entry != NULL &&
		      verdict.entry->list == KEY_DENIED_DOMAINS;

	if (denied || (for_good ? hosts_saving_scope(panel->settings) == SCOPE_COUNT
				: verdict.decision == DENY)) {
		panel_say(panel, STYLE_CAUTION, "Not from here; %s",
			  hosts_cure(&arena, panel->settings, host, port));
		return false;
	}
	if (for_good)
		return panel_save_one(panel, fix_scope(panel, KEY_ALLOWED_DOMAINS),
				      edit_add_text(&arena, KEY_ALLOWED_DOMAINS,
						    hosts_entry_for(&arena, host, port)));
	session_approve_host(panel->session, host->name);
	panel_invalidate_tab(panel, TAB_CONFIG);
	panel_say(panel, STYLE_GOOD, "%s is allowed until the panel closes", host->name);
	return true;
}

/* Each entry for just this host, whether or not a deny outweighs it. A save frees the entries. */
static bool delete_entries_for(struct panel *panel, const struct host *host, uint16_t port) {
	auto_arena struct arena arena = {0};
	VEC(struct settings_change) removals = {0};

	settings_each (entry, panel->settings, KEY_ALLOWED_DOMAINS)
		if (entry->host->kind == HOST_EXACT &&
		    host_pattern_matches(entry->host, host, port) && entry_is_editable(entry))
			vec_push(&arena, &removals, entry_deletion(&arena, entry));
	vec_each (change, &removals)
		if (!panel_save(panel, change))
			return false;
	return true;
}

static void revoke_host(struct panel *panel, const struct host *host, uint16_t port) {
	auto_arena struct arena arena = {0};

	/* The rules go first, so that a client which reconnects at once finds them gone. */
	if (!delete_entries_for(panel, host, port))
		return;
	session_revoke_host(panel->session, host_format(&arena, host, 0));
	panel_invalidate_tab(panel, TAB_CONFIG);

	struct host_grants grants = session_grants(panel->session);
	struct verdict verdict = hosts_judge(panel->settings, &grants, host, port);
	if (verdict.decision == ALLOW && !panel->loaded.busy)
		panel_say(panel, STYLE_CAUTION, "Closed, but still allowed (%s); d denies it",
			  verdict.entry != NULL
				  ? entry_origin(&arena, panel->settings, verdict.entry, " · ")
				  : verdict.reason);
	else
		panel_say(panel, STYLE_GOOD, "Revoked %s, and closed its connections%s", host->name,
			  hosts_find_deny(panel->settings, host, port) != NULL
				  ? "; its deny stays (see Config)"
				  : "");
}

static void deny_host(struct panel *panel, const struct host *host) {
	auto_arena struct arena arena = {0};
	const char *entry = host_format(&arena, host, 0);

	if (panel_save_one(panel, panel->scope, edit_add_text(&arena, KEY_DENIED_DOMAINS, entry)))
		session_revoke_host(panel->session, entry);
}

struct publication {
	pid_t pid;
	uint16_t port;
	bool wanted;
};

static bool undo_publication(struct panel *panel, const void *data, UNUSED struct error *err) {
	const struct publication *done = data;

	session_publish_port(panel->session, done->pid, done->port, !done->wanted);
	return true;
}

static void toggle_port(struct panel *panel, const struct event *event) {
	struct publication *change = arena_new(&panel->undo->arena, struct publication);

	*change = (struct publication){event->pid, event->port, event->published == 0};
	session_publish_port(panel->session, change->pid, change->port, change->wanted);
	undo_record(panel, undo_publication, change, "%s port %u",
		    change->wanted ? "published" : "unpublished", change->port);
	panel->activity.publishing = change->wanted ? change->port : 0;
	if (!change->wanted)
		panel_say(panel, STYLE_GOOD, "Port %u is inside only again", change->port);
}

bool item_takes_key(const struct history_item *item, uint32_t key) {
	switch (key) {
	case 'f':
		return item->event.verdict == VERDICT_DENY;
	case 'p':
		return item->run->live && event_is_listener(&item->event);
	case 'a':
	case 'A':
	case 'd':
	case 'r':
		return item->event.host != NULL;
	default:
		return false;
	}
}

const char *item_verb(const struct history_item *item, uint32_t key) {
	switch (key) {
	case 'd':
		return "deny";
	case 'r':
		return "revoke";
	case 'p':
		return item->event.published == 0 ? "publish" : "stop publishing";
	default:
		return "allow";
	}
}

void item_press(struct panel *panel, const struct history_item *item, uint32_t key) {
	const struct event *event = &item->event;
	/* Allowing its host would leave such a request refused. */
	bool refused_request = event->method != NULL && event->verdict == VERDICT_DENY;
	struct host host;

	if (key == 'f' || (refused_request && (key == 'a' || key == 'A'))) {
		fix_offer(panel, event);
	} else if (key == 'p') {
		toggle_port(panel, event);
	} else if (event->host == NULL || !host_parse(&host, event->host, strlen(event->host))) {
		return;
	} else if (key == 'd') {
		deny_host(panel, &host);
	} else if (key == 'r') {
		revoke_host(panel, &host, event->port);
	} else {
		bool allowed = allow_host(panel, &host, event->port, key == 'A');

		if (allowed && event->address != NULL)
			fix_offer(panel, event);
	}
}
