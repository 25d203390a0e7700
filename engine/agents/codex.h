/* codex.h: whether codex will run the hook that is installed in it. */
#pragma once

#include "engine/agents/site.h"
#include "engine/settings/document.h"

/* Codex skips the hook, without a word, in all but the last case. */
enum codex_trust { CODEX_UNTRUSTED, CODEX_OUTDATED, CODEX_DISABLED, CODEX_TRUSTED };

enum codex_trust codex_find_trust(struct arena *arena, const struct places *places,
				  const struct site *site, const struct document *document);
