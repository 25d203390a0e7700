/* notices.c: noting what is wrong with the settings while they load. */
#include "engine/settings/notices.h"

#include "engine/settings/dialect.h"

enum { MAX_NOTICES = 200 }; /* of each level, so that advice cannot crowd out a fault */

PRINTF(5, 0)
static struct notice *add_notice(struct settings *settings, struct notice notice,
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
		add_notice(settings, (struct notice){level}, source, node, format, args);
	va_end(args);
	return notice;
}

struct notice *entry_notice(struct settings *settings, enum notice_level level,
			    const struct entry *entry, const char *format, ...) {
	const char *key = dialect_spell(dialect_of(settings->options), keys[entry->key].name);
	struct notice about = {level, .subject = key, .kind = format};
	va_list args;

	va_start(args, format);
	struct notice *notice =
		add_notice(settings, about, entry->source, entry->node, format, args);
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
