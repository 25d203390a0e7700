/* output.h: what the subcommands print. */
#pragma once

#include "engine/settings/settings.h"

/* Prints the line escaped. */
void print_line(const char *format, ...) PRINTF(1, 2);
void print_json(const cJSON *json);
/* text between the codes of an SGR style, if stdout takes colour. */
const char *styled(struct arena *arena, const char *style, const char *text);
/* Says the error, and returns status. */
int fail_with(const struct error *err, int status);
/* Loads the settings. Says why if it returns NULL. */
struct settings *load_or_say(const struct settings_options *options);
