/* record.c: what the steps of loading write down: entries and notices. */
#include "engine/settings/record.h"

#include "engine/settings/dialect.h"

enum { MAX_NOTICES = 200 }; /* of each level, so that advice cannot crowd out a fault */

struct notice *notice_add(struct settings *settings, enum notice_level level,
			  const struct source *source, const struct node *node, const char *format,
			  ...) {
	static struct notice overflow;
	struct arena *arena = &settings->arena;
	struct notice notice = {level};
	va_list args;

	if (++settings->notices_at[level] > MAX_NOTICES)
		return &overflow;
	va_start(args, format);
	notice.problem = arena_vprintf(arena, format, args);
	va_end(args);
	if (source != NULL) {
		notice.scope = scope_names[source->scope];
		notice.file = source->file;
	}
	if (source != NULL && node != NULL)
		notice.position = document_position(arena, &source->document, node->lead);
	if (level == NOTICE_FATAL)
		notice.cure = "nothing runs until that is corrected";
	vec_push(arena, &settings->notices, notice);
	return &settings->notices.items[settings->notices.count - 1];
}

struct notice *notice_invalid(struct settings *settings, const struct source *source,
			      const struct node *node, const char *subject, const char *problem,
			      const char *outcome) {
	bool fatal = outcome == NULL || dialect_of(settings->options)->strict;
	struct notice *notice = notice_add(settings, fatal ? NOTICE_FATAL : NOTICE_WARNING, source,
					   node, "%s", problem);

	notice->subject =
		subject != NULL ? dialect_spell(dialect_of(settings->options), subject) : NULL;
	notice->outcome = fatal ? NULL : outcome;
	return notice;
}

struct entry *entry_add(struct settings *settings, struct entry entry) {
	struct entry *added = arena_new(&settings->arena, struct entry);
	struct entry *last = settings->last[entry.list];

	*added = entry;
	added->next = NULL;
	*(last != NULL ? &last->next : &settings->first[entry.list]) = added;
	return settings->last[entry.list] = added;
}

void entry_ignore(struct entry *entry, const char *reason) {
	if (entry->ignored == NULL)
		entry->ignored = reason;
}

void entry_reject(struct settings *settings, struct entry *entry, const char *why) {
	const struct key *key = &keys[entry->key];
	bool needed = (key->flags & RESTRICTS) && entry->ignored == NULL;

	notice_invalid(settings, entry->source, entry->node, key->name, why,
		       needed ? NULL : "skipped");
	entry_ignore(entry, why);
}
