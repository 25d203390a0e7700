/* fix.c: the change to the settings that would cover a refusal which lies in the past. */
#include "engine/explain/fix.h"

#include <string.h>

#include "engine/explain/cure.h"
#include "engine/explain/request_cure.h"
#include "platform/base/text.h"
#include "platform/net/address.h"

static bool parse_host(struct host *host, const char *name) {
	return name != NULL && host_parse(host, name, strlen(name));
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

static bool is_removable_deny(const struct entry *entry) {
	return (entry->list == KEY_REQUEST_DENY_READ || entry->list == KEY_REQUEST_DENY_WRITE) &&
	       entry_is_editable(entry);
}

/* A command proposes nothing against a deny or a No, but a person may think again. */
static struct fix reconsider(struct arena *arena, const struct settings *settings,
			     const struct host_grants *grants, const struct event *event,
			     const struct host *host) {
	struct verdict verdict = hosts_judge(settings, grants, host, event->port);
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

struct fix fix_find(struct arena *arena, const struct settings *settings,
		    const struct host_grants *grants, const struct event *event) {
	struct fix fix = {0};
	struct host host;

	if (find_proposal(arena, event, &fix.proposal)) {
		fix.done = is_saved(settings, &fix.proposal);
		return fix;
	}
	/* Without a cure it was not refused for want of a setting. */
	if (event->cure == NULL || event->address != NULL || !parse_host(&host, event->host) ||
	    (host.is_address && address_class(&host.address) != NULL))
		return (struct fix){0};
	return reconsider(arena, settings, grants, event, &host);
}

proposals fixes_for_run(struct arena *arena, const struct settings *settings,
			const struct past_run *run) {
	struct proposal proposal;
	proposals list = {0};

	for (size_t i = run->item_count; i-- > 0;)
		if (run->items[i]->event.address == NULL &&
		    find_proposal(arena, &run->items[i]->event, &proposal) &&
		    !is_saved(settings, &proposal))
			proposals_add(arena, &list, &proposal);
	return list;
}
