/* plan.h: from the settings to the plan of one sandbox. */
#pragma once

#include "engine/secrets/authority.h"
#include "engine/secrets/secrets.h"

struct plan_switches plan_choose_switches(const struct settings *settings, bool trace);
/* Whether programs that ignore the proxy variables are carried too. */
bool plan_connects_directly(const struct plan_switches *switches, const struct settings *settings);
/* Fills in all but the switches and argv, borrowing from paths. authority may be NULL. */
bool plan_complete(struct plan *plan, struct paths *paths, const struct secrets *secrets,
		   const struct tls_authority *authority, struct error *err);
/* Says what the user may not expect of this sandbox; if quiet, only the gaps in its protection. */
void plan_warn(const struct plan *plan, const struct paths *paths, const struct secrets *secrets,
	       bool quiet);
