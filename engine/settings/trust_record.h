/* trust_record.h: the file that keeps the user's answers about trust. */
#pragma once

#include "engine/settings/settings.h"

const char *trust_file(struct arena *arena, const struct places *places);
/* NULL if it is damaged. An absent one is empty. */
cJSON *trust_record_read(const struct places *places, struct error *err);
/* The name of the entry's answer in it. NULL if OpenSSL is needed and cannot be loaded. */
const char *trust_identity(struct arena *arena, const struct entry *entry);

/* What the record said before an answer replaced it. */
struct earlier_answer {
	const char *file, *identity;
	bool existed, trusted;
};

typedef VEC(struct earlier_answer) trust_undo;

/* Records an answer for these entries. A No is kept so that the question is asked only once. */
bool trust_record(const struct settings *settings, const entries *list, bool trusted,
		  struct error *err);
/* Forgets every answer about this repository's files, and says how many entries were trusted. */
bool trust_revoke(const struct settings *settings, size_t *count, struct error *err);

/* trust_record(), for a caller that holds state_lock(). Adds what it changes to undo. */
bool trust_record_locked(const struct settings *settings, const entries *list, bool trusted,
			 struct arena *arena, trust_undo *undo, struct error *err);
bool trust_restore_locked(const struct places *places, const trust_undo *undo, struct error *err);
