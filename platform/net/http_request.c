/* http_request.c: as much of a request as is judged. */
#include "platform/net/http_request.h"

#include <string.h>
#include <strings.h>

#include "platform/base/text.h"

/* Rails, Laravel and others let "_method" override the method, and PHP reads ".method" as that. */
unsigned request_query_traits(const char *query) {
	auto_arena struct arena arena = {0};

	if (*query != '?')
		return 0;

	strings parameters = strings_split(&arena, query + 1, "&;");
	vec_each (parameter, &parameters) {
		const char *name = text_percent_decode(
			&arena, arena_strndup(&arena, *parameter, strcspn(*parameter, "=")));

		if (strcasecmp(name, "_method") == 0 || strcasecmp(name, ".method") == 0)
			return TRAIT_QUERY | TRAIT_DISGUISED;
	}
	return TRAIT_QUERY;
}
