/* entry_rule.h: a permission rule, and the paths and hosts that it feeds to the sandbox. */
#pragma once

#include "engine/settings/settings.h"

void rule_entry_interpret(struct settings *settings, struct entry *entry);
