/* activity_actions.c: what the keys of Activity do to hosts, ports and refusals. */
#include "tui/panel/activity_actions.h"

#include <string.h>

#include "engine/explain/cure.h"
#include "engine/explain/propose.h"
#include "engine/policy/hosts.h"
#include "engine/session/queue.h"
#include "engine/settings/describe.h"
#include "platform/base/text.h"
#include "platform/net/address.h"
#include "tui/panel/frame.h"
#include "tui/panel/model.h"
#include "tui/panel/panel.h"
#include "tui/panel/prompts.h"

/* What a question offers to save. */
struct offer {
	proposals list;
	enum scope scope;
};

static bool parse_host(struct host *host, const char *name) {
	return name != NULL && host_parse(host, name, strlen(name));
}

/* The chosen scope, unless the key would not count there. */
static enum scope scope_for(const struct panel *panel, enum key_id key) {
	return proposal_scope(panel->settings, key) == SCOPE_LOCAL ? panel_scope_for(panel, key)
								   : SCOPE_USER;
}

/* Of the addresses that a name must not lead to, only loopback is ever offered. */
static bool find_proposal(struct arena *arena, const struct event *event,
			  struct proposal *proposal) {
	struct host address;

	*proposal = (struct proposal){key_find(event->proposal.key ?: "", SRT_ONLY),
				      event->proposal.value, event->proposal.create};
	if (parse_host(&address, event->address) && address_is_loopback(&address.address))
		*proposal = (struct proposal){KEY_ALLOWED_DOMAINS,
					      hosts_entry_for(arena, &address, event->port)};
	return proposal->key != KEY_COUNT;
}

static bool is_saved(const struct settings *settings, const struct proposal *proposal) {
	settings_each (entry, settings, proposal->key)
		if (text_equal(entry->text, proposal->value))
			return true;
	return false;
}

static const char *proposal_text(struct arena *arena, const struct proposal *proposal) {
	const char *name = keys[proposal->key].name;

	return arena_printf(arena, "%s %s", strrchr(name, '.') + 1, proposal->value);
}

const char *fix_text(const struct panel *panel, struct arena *arena, const struct event *event) {
	struct proposal proposal;

	if (!find_proposal(arena, event, &proposal))
		return event->cure;
	if (is_saved(panel->settings, &proposal))
		return arena_printf(arena, "fixed: %s", proposal_text(arena, &proposal));
	return arena_printf(arena, "f fix: %s, in %s settings", proposal_text(arena, &proposal),
			    scope_names[scope_for(panel, proposal.key)]);
}

static void on_offer_answer(struct panel *panel, struct prompt *prompt, bool yes) {
	auto_arena struct arena arena = {0};
	const struct offer *offer = prompt->data;
	struct change change = {offer->scope};
	struct error err;

	if (!yes)
		return;
	vec_each (proposal, &offer->list) {
		if (!proposal_prepare(&arena, proposal, &change, &err)) {
			panel_say_error(panel, &err);
			return;
		}
	}
	panel_save(panel, &change);
}

/* remark may be NULL. */
static void offer_to_save(struct panel *panel, const proposals *list, const char *remark) {
	auto_arena struct arena arena = {0};
	enum scope scope = panel->scope;
	strings lines = {0};

	if (remark != NULL)
		vec_push(&arena, &lines, remark);
	vec_each (proposal, list) {
		if (scope_for(panel, proposal->key) == SCOPE_USER)
			scope = SCOPE_USER;
		vec_push(&arena, &lines,
			 arena_printf(&arena, "%s %s%s", keys[proposal->key].name, proposal->value,
				      proposal->create != NULL ? "  (to be created)" : ""));
	}

	struct prompt *prompt = panel_confirm(
		panel,
		question_confirm("Settings that cover what was refused", lines,
				 arena_printf(&arena, "Do you want to save %s in %s settings?",
					      list->count == 1 ? "it" : "them",
					      scope_names[scope])),
		on_offer_answer);
	struct offer *offer = arena_new(&prompt->arena, struct offer);
	offer->scope = scope;
	vec_each (proposal, list)
		proposals_add(&prompt->arena, &offer->list, proposal);
	prompt->data = offer;
}

void run_learn(struct panel *panel, const struct past_run *run) {
	auto_arena struct arena arena = {0};
	struct proposal proposal;
	proposals list = {0};

	for (size_t i = run->item_count; i-- > 0;)
		if (run->items[i]->event.address == NULL &&
		    find_proposal(&arena, &run->items[i]->event, &proposal) &&
		    !is_saved(panel->settings, &proposal))
			proposals_add(&arena, &list, &proposal);
	if (list.count > 0)
		offer_to_save(panel, &list, NULL);
	else
		panel_say(
			panel, STYLE_MUTED,
			"Nothing to propose. For paths that its output does not name, run it with "
			"--trace.");
}

static void fix(struct panel *panel, const struct event *event) {
	auto_arena struct arena arena = {0};
	struct proposal proposal;

	if (!find_proposal(&arena, event, &proposal))
		panel_say(panel, STYLE_CAUTION, "No setting is proposed; %s",
			  event->cure ?: event->reason);
	else if (is_saved(panel->settings, &proposal))
		panel_say(panel, STYLE_MUTED, "Fixed already; run the command again");
	else
		offer_to_save(panel, &(proposals){&proposal, 1, 1},
			      event->address == NULL
				      ? NULL
				      : arena_printf(&arena,
						     "%s resolved to %s, on this machine. That "
						     "address needs an entry too:",
						     event->host, event->address));
}

static struct verdict judge(const struct panel *panel, const struct host *host, uint16_t port) {
	return hosts_judge(
		panel->settings,
		&(struct host_grants){panel->session->state.approved, .in_session = true}, host,
		port);
}

/* Returns whether it is allowed now. */
static bool allow_host(struct panel *panel, const struct host *host, uint16_t port, bool for_good) {
	auto_arena struct arena arena = {0};
	struct verdict verdict =
		hosts_judge(panel->settings,
			    &(struct host_grants){{&(const char *){host->name}, 1}}, host, port);
	bool denied = verdict.decision == DENY && verdict.entry != NULL &&
		      verdict.entry->list == KEY_DENIED_DOMAINS;

	if (denied || (for_good ? hosts_saving_scope(panel->settings) == SCOPE_COUNT
				: verdict.decision == DENY)) {
		panel_say(panel, STYLE_CAUTION, "Not from here; %s",
			  hosts_cure(&arena, panel->settings, host, port));
		return false;
	}
	if (for_good)
		return panel_save_one(panel, scope_for(panel, KEY_ALLOWED_DOMAINS),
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
	VEC(struct change) removals = {0};

	settings_each (entry, panel->settings, KEY_ALLOWED_DOMAINS) {
		struct change change = {entry->source->scope,
					arena_copy(&arena, entry->source->file)};

		if (entry->host->kind != HOST_EXACT ||
		    !host_pattern_matches(entry->host, host, port) || entry_in(entry, IN_ADMIN) ||
		    entry->source->profile != NULL)
			continue;
		vec_push(&arena, &change.edits, edit_delete(&arena, entry));
		vec_push(&arena, &removals, change);
	}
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

	struct verdict verdict = judge(panel, host, port);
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

void item_press(struct panel *panel, const struct history_item *item, uint32_t key) {
	const struct event *event = &item->event;
	/* Allowing its host would leave such a request refused. */
	bool refused_request = event->method != NULL && event->verdict == VERDICT_DENY;
	struct host host;

	if (key == 'f' || (refused_request && (key == 'a' || key == 'A'))) {
		fix(panel, event);
	} else if (key == 'p') {
		toggle_port(panel, event);
	} else if (!parse_host(&host, event->host)) {
		return;
	} else if (key == 'd') {
		deny_host(panel, &host);
	} else if (key == 'r') {
		revoke_host(panel, &host, event->port);
	} else {
		bool allowed = allow_host(panel, &host, event->port, key == 'A');

		if (allowed && event->address != NULL)
			fix(panel, event);
	}
}
