/* offer.h: the allow rules that a prompt offers to save. */
#pragma once

#include "engine/gate/analysis.h"

/* Fills in the ruling's rules, unless the prompt could not show them in full. */
void offer_rules(struct ruling *ruling, const struct analysis *analysis,
		 const struct invocation *const *invocations, size_t count);
