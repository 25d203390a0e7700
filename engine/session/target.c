/* target.c: what an answer about a host covers, and the rule that would save it. */

#include "engine/session/target.h"

#include <string.h>

#include "engine/policy/hosts.h"
#include "platform/net/suffix.h"

const char *const target_names[TARGET_COUNT] = {"port", "host", "domain"};

static bool parse_host(struct host *host, const struct question *question) {
	return question->kind == QUESTION_HOST &&
	       host_parse(host, question->host, strlen(question->host));
}

const char *target_entry(struct arena *arena, const struct question *question,
			 enum answer_target target) {
	struct host host;

	if (!parse_host(&host, question) || (target != TARGET_HOST && !question->can_narrow))
		return NULL;
	if (target != TARGET_DOMAIN)
		return host_format(arena, &host, target == TARGET_PORT ? question->port : 0);

	const char *domain = host_parent_domain(&host);
	return domain != NULL ? arena_printf(arena, "*.%s", domain) : NULL;
}

bool target_covers(const char *entry, const struct question *question) {
	struct host_pattern pattern;
	struct host host;

	return parse_host(&host, question) && approval_parse(&pattern, entry) &&
	       host_pattern_matches(&pattern, &host, question->port);
}

/* An allowed domain may receive masked credentials, so it is used only where a port needs it. */
struct edit target_rule(struct arena *arena, const char *entry, bool allows) {
	struct host_pattern pattern;

	if (!allows)
		return edit_add_text(arena, KEY_DENIED_DOMAINS, entry);
	if (approval_parse(&pattern, entry) && pattern.port != 0)
		return edit_add_text(arena, KEY_ALLOWED_DOMAINS, entry);
	return edit_add_text(arena, KEY_ALLOW, arena_printf(arena, "WebFetch(domain:%s)", entry));
}
