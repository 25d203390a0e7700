/* trust.h: which of a repository's widening entries the user has accepted. */
#pragma once

#include "engine/events/question.h"
#include "engine/settings/settings.h"

const char *trust_file(struct arena *arena, const struct places *places);

/* Steps of loading: they mark what waits for trust. Profiles come first, since they add entries. */
void trust_apply_to_profiles(struct settings *settings);
void trust_apply(struct settings *settings);
/* The entries that wait for trust, each written one once. */
entries trust_pending(struct arena *arena, const struct settings *settings);
/* Whether the user has not been asked about one of them yet. */
bool trust_has_news(const entries *pending);
/* Whether any of those would change what "cordon run" does. */
bool trust_matters_to_run(const struct settings *settings);

/* The prompt that asks about them. */
struct question trust_question(struct arena *arena, const struct settings *settings,
			       const entries *pending);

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

/* Serialises all writers of settings and trust. Returns a descriptor to close, or -1. */
int state_lock(const struct places *places, struct error *err);
/* trust_record(), for a caller that holds the lock. Adds what it changes to undo. */
bool trust_record_locked(const struct settings *settings, const entries *list, bool trusted,
			 struct arena *arena, trust_undo *undo, struct error *err);
bool trust_restore_locked(const struct places *places, const trust_undo *undo, struct error *err);
