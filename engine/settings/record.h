/* record.h: what the steps of loading write down: entries and notices. */
#pragma once

#include "engine/events/notice.h"
#include "engine/settings/settings.h"

/* source and node may be NULL. Returns the notice, valid until the next one is added. */
struct notice *notice_add(struct settings *settings, enum notice_level level,
			  const struct source *source, const struct node *node, const char *format,
			  ...) PRINTF(5, 6);
/* About one entry. Those with the same format are of one kind, and are shown as one. */
struct notice *entry_notice(struct settings *settings, enum notice_level level,
			    const struct entry *entry, const char *format, ...) PRINTF(4, 5);
/* For an invalid value. outcome says how loading goes on without it; with NULL, nothing runs. */
struct notice *notice_invalid(struct settings *settings, const struct source *source,
			      const struct node *node, const char *subject, const char *problem,
			      const char *outcome);

struct entry *entry_add(struct settings *settings, struct entry entry);
/* Adds a copy to that list. */
struct entry *entry_derive(struct settings *settings, const struct entry *entry, enum key_id list);
/* The first reason given stays. */
void entry_ignore(struct entry *entry, const char *reason);
/* For an invalid value: fatal if it was meant to restrict, and otherwise skipped with a warning. */
void entry_reject(struct settings *settings, struct entry *entry, const char *why);

/* path_real(), but each path is looked up once in a load: every grant is held against every deny.
 */
const char *settings_real_path(struct settings *settings, const char *path);

/* For a restriction that is ignored because its scope may not make it. */
void entry_unheeded(struct settings *settings, const struct entry *entry);
