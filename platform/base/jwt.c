/* jwt.c: recognising JSON Web Tokens, and making well-formed stand-ins. */
#include "platform/base/jwt.h"

#include <string.h>

#include "platform/base/base64.h"

static size_t part_length(const char *text) {
	return strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_");
}

static cJSON *decode_part(const char *start, const char *end) {
	auto_buffer struct buffer text = {0};

	return base64_decode(&text, start, (size_t)(end - start))
		       ? json_parse(buffer_text(&text), text.length)
		       : NULL;
}

cJSON *jwt_claims(const char *token) {
	const char *first = strchr(token, '.');
	const char *second = first != NULL ? strchr(first + 1, '.') : NULL;

	if (second == NULL || strchr(second + 1, '.') != NULL)
		return NULL;
	auto_json cJSON *header = decode_part(token, first);
	return json_get(header, "alg") != NULL ? decode_part(first + 1, second) : NULL;
}

void jwt_candidates(struct arena *arena, const char *text, size_t size, spans *candidates) {
	const char *limit = text + size;

	for (const char *start = text;
	     (start = memmem(start, (size_t)(limit - start), "eyJ", 3)) != NULL;) {
		const char *end = start + part_length(start);
		int dots = 0;

		for (; dots < 2 && *end == '.'; dots++)
			end += 1 + part_length(end + 1);
		if (dots == 2)
			vec_push(arena, candidates,
				 (struct span){(size_t)(start - text), (size_t)(end - text)});
		start = end;
	}
}

const char *jwt_forge(struct arena *arena, const char *model, const char *claims,
		      const char *filler) {
	static const char plain[] = "{\"alg\":\"HS256\",\"typ\":\"JWT\"}";
	const char *header = model != NULL ? arena_strndup(arena, model, strcspn(model, "."))
					   : base64_encode(arena, plain, strlen(plain), BASE64_URL);

	return arena_printf(arena, "%s.%s.%s", header,
			    base64_encode(arena, claims, strlen(claims), BASE64_URL),
			    base64_encode(arena, filler, strlen(filler), BASE64_URL));
}
