/* notices.h: noting what is wrong with the settings while they load. */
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
