/* record.c: what the steps of loading write down: entries and notices. */
#include "engine/settings/record.h"

#include "engine/settings/dialect.h"
#include "platform/base/path.h"

enum { MAX_NOTICES = 200 }; /* of each level, so that advice cannot crowd out a fault */

PRINTF(5, 0)
static struct notice *record(struct settings *settings, struct notice notice,
			     const struct source *source, const struct node *node,
			     const char *format, va_list args) {
	static struct notice overflow;
	struct arena *arena = &settings->arena;

	if (source != NULL) {
		notice.scope = scope_names[source->scope];
		notice.file = source->file;
		if (source->file == NULL && source->profile != NULL)
			notice.file = arena_printf(arena, "profile %s", source->profile);
	}
	/* Past the limit, a notice is only counted; but the first of a kind is always kept. */
	if (++settings->notices_at[notice.level] > MAX_NOTICES) {
		struct notice *first = notices_find_kind(&settings->notices, &notice);

		if (first != NULL)
			first->more++;
		if (first != NULL || notice.kind == NULL)
			return &overflow;
	}
	notice.problem = arena_vprintf(arena, format, args);
	if (source != NULL && node != NULL)
		notice.position = document_position(arena, &source->document, node->lead);
	if (notice.level == NOTICE_FATAL)
		notice.cure = "nothing runs until that is corrected";
	vec_push(arena, &settings->notices, notice);
	return &settings->notices.items[settings->notices.count - 1];
}

struct notice *notice_add(struct settings *settings, enum notice_level level,
			  const struct source *source, const struct node *node, const char *format,
			  ...) {
	va_list args;

	va_start(args, format);
	struct notice *notice =
		record(settings, (struct notice){level}, source, node, format, args);
	va_end(args);
	return notice;
}

struct notice *entry_notice(struct settings *settings, enum notice_level level,
			    const struct entry *entry, const char *format, ...) {
	const char *key = dialect_spell(dialect_of(settings->options), keys[entry->key].name);
	struct notice about = {level, .subject = key, .kind = format};
	va_list args;

	va_start(args, format);
	struct notice *notice = record(settings, about, entry->source, entry->node, format, args);
	va_end(args);
	return notice;
}

struct notice *notice_invalid(struct settings *settings, const struct source *source,
			      const struct node *node, const char *subject, const char *problem,
			      const char *outcome) {
	bool fatal =
		outcome == NULL || source->profile != NULL || dialect_of(settings->options)->strict;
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

struct entry *entry_derive(struct settings *settings, const struct entry *entry, enum key_id list) {
	struct entry copy = *entry;

	copy.list = list;
	return entry_add(settings, copy);
}

void entry_ignore(struct entry *entry, const char *reason) {
	if (entry->ignored == NULL)
		entry->ignored = reason;
}

void entry_reject(struct settings *settings, struct entry *entry, const char *why) {
	const struct key *key = &keys[entry->key];
	/* An allow rule on requests also closes the rest of a host that the host lists open. */
	bool may_restrict =
		(key->flags & RESTRICTS) || entry->key == KEY_PROFILES || key->type == TYPE_REQUEST;
	bool needed = may_restrict && entry->ignored == NULL;

	notice_invalid(settings, entry->source, entry->node, key->name, why,
		       needed ? NULL : "skipped")
		->kind = needed ? NULL : why;
	entry_ignore(entry, why);
}

void entry_unheeded(struct settings *settings, const struct entry *entry) {
	struct notice *notice = entry_notice(settings, NOTICE_WARNING, entry,
					     "%s does not hold: %s", entry->text, entry->ignored);

	notice->insistent = true;
	notice->cure = "save it in the user scope (--scope user)";
}

const char *settings_real_path(struct settings *settings, const char *path) {
	struct arena *arena = &settings->arena;
	const char *real = map_get(&settings->real_paths, path);

	if (real == NULL) {
		real = path_real(arena, path);
		map_put(arena, &settings->real_paths, arena_strdup(arena, path), (void *)real);
	}
	return real;
}
