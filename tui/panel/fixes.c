/* fixes.c: the change to the settings that would cover a refusal, and offering it. */
#include "tui/panel/fixes.h"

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

/* What stands against a host or a request that was refused, as the settings are now. */
struct obstacle {
	struct proposal missing;  /* its value is NULL if no allow entry would do */
	const struct entry *deny; /* one that the panel can delete; or NULL */
};

static bool is_removable_deny(const struct entry *entry) {
	return (entry->list == KEY_DENIED_DOMAINS || entry->list == KEY_REQUEST_DENY_READ ||
		entry->list == KEY_REQUEST_DENY_WRITE) &&
	       !entry_in(entry, IN_ADMIN) && entry->source->profile == NULL;
}

/* A command proposes nothing against a deny or a No, but a person may think again. */
static struct obstacle find_obstacle(const struct panel *panel, struct arena *arena,
				     const struct event *event) {
	const struct settings *settings = panel->settings;
	struct obstacle obstacle = {0};
	struct host host;

	if (event->verdict != VERDICT_DENY || !parse_host(&host, event->host) ||
	    event->address != NULL || (host.is_address && address_class(&host.address) != NULL))
		return obstacle;

	struct verdict verdict = panel_judge_host(panel, &host, event->port);
	if (event->method != NULL && event->path != NULL && verdict.decision != DENY) {
		struct request_verdict result =
			requests_judge(arena, settings, verdict, &host, event->port,
				       &(struct request_summary){event->method, event->path});

		verdict = result.verdict;
		if (!text_ends(event->path, "...")) /* cut short */
			obstacle.missing = request_proposal(arena, settings, &host, event->port,
							    event->path, &result);
	} else if (verdict.unlisted && hosts_saving_scope(settings) != SCOPE_COUNT) {
		obstacle.missing = (struct proposal){KEY_ALLOWED_DOMAINS,
						     hosts_entry_for(arena, &host, event->port)};
	}
	if (verdict.decision == DENY && verdict.entry != NULL && is_removable_deny(verdict.entry))
		obstacle.deny = verdict.entry;
	/* So that it shows as fixed. */
	if (verdict.decision == ALLOW && verdict.entry != NULL && event->cure != NULL &&
	    (event->method != NULL ? verdict.entry->request != NULL && event->status == 403
				   : !verdict.has_rules))
		obstacle.missing = (struct proposal){verdict.entry->list, verdict.entry->text};
	return obstacle;
}

static const char *proposal_text(struct arena *arena, const struct proposal *proposal) {
	const char *name = keys[proposal->key].name;

	return arena_printf(arena, "%s %s", strrchr(name, '.') + 1, proposal->value);
}

const char *fix_text(const struct panel *panel, struct arena *arena, const struct event *event) {
	struct proposal proposal;

	if (!find_proposal(arena, event, &proposal)) {
		struct obstacle obstacle = find_obstacle(panel, arena, event);
		const struct entry *deny = obstacle.deny;

		if (deny != NULL)
			return arena_printf(
				arena, "f fix: delete %s, in %s settings",
				proposal_text(arena, &(struct proposal){deny->key, deny->text}),
				scope_names[deny->source->scope]);
		proposal = obstacle.missing;
	}
	if (proposal.value == NULL)
		return event->cure;
	if (is_saved(panel->settings, &proposal))
		return arena_printf(arena, "fixed: %s", proposal_text(arena, &proposal));
	return arena_printf(arena, "f fix: %s, in %s settings", proposal_text(arena, &proposal),
			    scope_names[fix_scope(panel, proposal.key)]);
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
	struct change *change = arena_new(&prompt->arena, struct change);

	*change = (struct change){deny->source->scope,
				  arena_copy(&prompt->arena, deny->source->file)};
	vec_push(&prompt->arena, &change->edits, edit_delete(&prompt->arena, deny));
	prompt->data = change;
}

void fix_offer(struct panel *panel, const struct event *event) {
	auto_arena struct arena arena = {0};
	struct obstacle obstacle = {0};
	struct proposal proposal;

	if (!find_proposal(&arena, event, &proposal)) {
		obstacle = find_obstacle(panel, &arena, event);
		proposal = obstacle.missing;
	}
	if (obstacle.deny != NULL)
		offer_to_delete(panel, obstacle.deny);
	else if (proposal.value == NULL)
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
