/* fixes.c: the change to the settings that would cover a refusal, and offering it. */
#include "tui/panel/activity/fixes.h"

#include <string.h>

#include "engine/explain/cure.h"
#include "engine/explain/propose.h"
#include "engine/explain/request_cure.h"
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

enum scope fix_scope(const struct panel *panel, enum key_id key) {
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

struct fix {
	struct proposal proposal; /* its value is NULL if no entry would do */
	bool done;
	const struct entry *deny; /* a rule on requests to delete instead; or NULL */
};

static bool is_removable_deny(const struct entry *entry) {
	return (entry->list == KEY_REQUEST_DENY_READ || entry->list == KEY_REQUEST_DENY_WRITE) &&
	       !entry_in(entry, IN_ADMIN) && entry->source->profile == NULL;
}

/* A command proposes nothing against a deny or a No, but a person may think again. */
static struct fix reconsider(const struct panel *panel, struct arena *arena,
			     const struct event *event, const struct host *host) {
	const struct settings *settings = panel->settings;
	struct verdict verdict = panel_judge_host(panel, host, event->port);
	bool is_request = event->method != NULL && event->path != NULL;
	struct fix fix = {0};

	if (is_request && verdict.decision != DENY) {
		struct request_verdict result =
			requests_judge(arena, settings, verdict, host, event->port,
				       &(struct request_summary){event->method, event->path});

		verdict = result.verdict;
		if (!text_ends(event->path, "...")) /* cut short */
			fix.proposal = request_proposal(arena, settings, host, event->port,
							event->path, &result);
	} else if (verdict.unlisted && hosts_saving_scope(settings) != SCOPE_COUNT) {
		fix.proposal = (struct proposal){KEY_ALLOWED_DOMAINS,
						 hosts_entry_for(arena, host, event->port)};
	}

	const struct entry *entry = verdict.entry;
	if (entry != NULL && is_removable_deny(entry))
		fix.deny = entry;
	/* The event does not say what made a GET a write, nor why a tunnel was refused. */
	fix.done = entry != NULL && verdict.decision == ALLOW &&
		   (is_request ? entry->list == KEY_REQUEST_ALLOW_WRITE : !verdict.has_rules);
	if (fix.done)
		fix.proposal = (struct proposal){entry->key, entry->text};
	return fix;
}

static struct fix find_fix(const struct panel *panel, struct arena *arena,
			   const struct event *event) {
	struct fix fix = {0};
	struct host host;

	if (find_proposal(arena, event, &fix.proposal)) {
		fix.done = is_saved(panel->settings, &fix.proposal);
		return fix;
	}
	/* Without a cure it was not refused for want of a setting. */
	if (event->cure == NULL || event->address != NULL || !parse_host(&host, event->host) ||
	    (host.is_address && address_class(&host.address) != NULL))
		return (struct fix){0};
	return reconsider(panel, arena, event, &host);
}

bool fix_is_open(const struct panel *panel, const struct event *event) {
	auto_arena struct arena arena = {0};
	struct fix fix = find_fix(panel, &arena, event);

	return fix.deny != NULL || (fix.proposal.value != NULL && !fix.done);
}

static const char *entry_text(struct arena *arena, enum key_id key, const char *value) {
	return arena_printf(arena, "%s %s", strrchr(keys[key].name, '.') + 1, value);
}

const char *fix_text(const struct panel *panel, struct arena *arena, const struct event *event) {
	struct fix fix = find_fix(panel, arena, event);

	if (fix.deny != NULL)
		return arena_printf(arena, "f fix: delete %s, in %s settings",
				    entry_text(arena, fix.deny->key, fix.deny->text),
				    scope_names[fix.deny->source->scope]);
	if (fix.proposal.value == NULL)
		return event->cure;

	const char *text = entry_text(arena, fix.proposal.key, fix.proposal.value);
	if (fix.done)
		return arena_printf(arena, "fixed: %s", text);
	return arena_printf(arena, "f fix: %s, in %s settings", text,
			    scope_names[fix_scope(panel, fix.proposal.key)]);
}

static void on_offer_answer(struct panel *panel, struct prompt *prompt, bool yes) {
	auto_arena struct arena arena = {0};
	const struct offer *offer = prompt->data;
	struct settings_change change = {offer->scope};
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
		if (fix_scope(panel, proposal->key) == SCOPE_USER)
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

static void on_deletion_answer(struct panel *panel, struct prompt *prompt, bool yes) {
	if (yes)
		panel_save(panel, prompt->data);
}

static void offer_to_delete(struct panel *panel, const struct entry *deny) {
	auto_arena struct arena arena = {0};
	const char *line = entry_origin(&arena, panel->settings, deny, " · ");
	struct prompt *prompt =
		panel_confirm(panel,
			      question_confirm("The rule that refuses it", (strings){&line, 1, 1},
					       "Do you want to delete it, for all that it covers?"),
			      on_deletion_answer);
	struct settings_change *change = arena_new(&prompt->arena, struct settings_change);

	*change = (struct settings_change){deny->source->scope,
					   arena_copy(&prompt->arena, deny->source->file)};
	vec_push(&prompt->arena, &change->edits, edit_delete(&prompt->arena, deny));
	prompt->data = change;
}

void fix_offer(struct panel *panel, const struct event *event) {
	auto_arena struct arena arena = {0};
	struct fix fix = find_fix(panel, &arena, event);

	if (fix.deny != NULL)
		offer_to_delete(panel, fix.deny);
	else if (fix.proposal.value == NULL)
		panel_say(panel, STYLE_CAUTION, "No setting is proposed; %s",
			  event->cure ?: event->reason);
	else if (fix.done)
		panel_say(panel, STYLE_MUTED, "Fixed already; run the command again");
	else
		offer_to_save(panel, &(proposals){&fix.proposal, 1, 1},
			      event->address == NULL
				      ? NULL
				      : arena_printf(&arena,
						     "%s resolved to %s, on this machine. That "
						     "address needs an entry too:",
						     event->host, event->address));
}
