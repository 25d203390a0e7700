/* jwt.h: recognising JSON Web Tokens, and making well-formed stand-ins. */
#pragma once

#include "platform/base/json.h"
#include "platform/base/regex.h"

/* The claims of a token, or NULL if it is none. No signature is checked. */
cJSON *jwt_claims(const char *token);
/* Appends each run of three base64url parts that starts like a token. */
void jwt_candidates(struct arena *arena, const char *text, size_t size, spans *candidates);
/* A token with these claims, a filler signature, and model's header or for NULL a plain one. */
const char *jwt_forge(struct arena *arena, const char *model, const char *claims,
		      const char *filler);
