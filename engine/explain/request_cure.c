/* request_cure.c: what would let a refused request through. */
#include "engine/explain/request_cure.h"

#include <string.h>

#include "engine/explain/cure.h"
#include "engine/settings/describe.h"
#include "engine/settings/dialect.h"
#include "engine/settings/locks.h"
#include "platform/base/text.h"
#include "platform/net/url_path.h"

#define NOT_LITERAL "*?[]%"

/* The path, up to the first segment that a rule would not read to the letter. */
static const char *entry_for(struct arena *arena, const struct host *host, uint16_t port,
			     const char *path) {
	const char *plain = url_path_decode(arena, path) ?: "";
	size_t length = strcspn(plain, NOT_LITERAL);

	if (plain[length] != '\0')
		while (length > 0 && plain[length] != '/')
			length--;
	return arena_printf(arena, "%s%.*s", hosts_entry_for(arena, host, port), (int)length,
			    plain);
}

static bool is_administrators(const struct settings *settings, enum key_id list) {
	return settings_flag(settings, KEY_MANAGED_DOMAINS_ONLY) ||
	       settings_managed_sets(settings, list) ||
	       settings_managed_sets(settings, KEY_REQUEST_ALLOW_READ);
}

static const char *cure_unlisted(struct arena *arena, const struct settings *settings,
				 const char *text, bool writes) {
	enum key_id key = writes ? KEY_REQUEST_ALLOW_WRITE : KEY_REQUEST_ALLOW_READ;
	enum scope scope = hosts_saving_scope(settings);

	if (dialect_of(settings->options)->standalone)
		return cure_by_adding(arena, settings, scope,
				      writes ? KEY_SRT_ALLOW_WRITE : KEY_SRT_ALLOW_READ, text);
	if (is_administrators(settings, key))
		return "only an administrator can allow it, in " MANAGED_DIRECTORY;
	if (scope == SCOPE_COUNT)
		return arena_printf(arena, "to allow it: add \"%s\" to %s with --settings", text,
				    keys[key].name);
	return cure_by_adding(arena, settings, scope, key, text);
}

const char *request_cure(struct arena *arena, const struct settings *settings,
			 const struct host *host, uint16_t port, const char *path,
			 const struct request_verdict *result) {
	const struct entry *rule = result->verdict.entry;

	if (result->cure != NULL)
		return result->cure;
	if (result->verdict.unlisted)
		return cure_unlisted(arena, settings, entry_for(arena, host, port, path),
				     result->writes);
	if (rule == NULL || rule->request == NULL)
		return NULL;
	if (rule->list >= KEY_REQUEST_DENY_READ)
		return cure_by_removing(arena, settings, rule);
	if (rule->list < KEY_REQUEST_ASK_READ || dialect_of(settings->options)->standalone)
		return arena_printf(arena, "to allow it: change that rule (%s)",
				    source_name(arena, settings, rule->source));
	return "to allow it: answer Yes, on the command's terminal or in the panel (cordon)";
}

struct proposal request_proposal(struct arena *arena, const struct settings *settings,
				 const struct host *host, uint16_t port, const char *path,
				 const struct request_verdict *result) {
	enum key_id key = result->writes ? KEY_REQUEST_ALLOW_WRITE : KEY_REQUEST_ALLOW_READ;
	const char *plain = url_path_decode(arena, path) ?: "/";
	/* An entry that stopped short of the path could open the whole host. */
	bool narrow = !text_equal(plain, "/") && strpbrk(plain, NOT_LITERAL " ") == NULL;

	if (!narrow || !result->verdict.unlisted || result->declined ||
	    is_administrators(settings, key) || hosts_saving_scope(settings) == SCOPE_COUNT)
		return (struct proposal){0};
	return (struct proposal){key, entry_for(arena, host, port, path)};
}
