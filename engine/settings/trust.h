/* trust.h: which of a repository's widening entries the user has accepted. */
#pragma once

#include "engine/events/question.h"
#include "engine/settings/settings.h"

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
