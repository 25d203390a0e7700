/* redact.h: telling secrets by name and by shape, and keeping them out of what is shown. */
#pragma once

#include "platform/base/arena.h"

bool looks_secret(const char *name, const char *value);
const char *url_without_login(struct arena *arena, const char *url);

/* These put "[hidden]" in a secret's place. secret may be NULL. */
const char *redact_secret(struct arena *arena, const char *text, const char *secret);
/* For the logins in URLs, and the values of our own variables that look secret. */
const char *redact_guessed(struct arena *arena, const char *text);
