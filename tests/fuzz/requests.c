/* requests.c: patterns agree with a plain matcher, and no spelling of a path gets round one. */

#include "platform/base/text.h"
#include "platform/base/utf8.h"
#include "platform/net/http_request.h"
#include "platform/net/url_glob.h"
#include "platform/net/url_path.h"
#include "tests/fuzz/fuzz.h"

/* For patterns without sets. */
static bool backtrack(const struct url_glob *glob, size_t index, const char *path) {
	if (index == glob->tokens.count)
		return strchr(glob->followers, *path) != NULL;

	const struct glob_token *token = &glob->tokens.items[index];
	if (token->kind == GLOB_TEXT)
		return strncmp(path, token->text, token->length) == 0 &&
		       backtrack(glob, index + 1, path + token->length);
	if (token->kind == GLOB_ONE) {
		/* 0 where a star has stopped inside a character. */
		size_t size = *path != '\0' ? utf8_decode(path, strlen(path), &(uint32_t){0}) : 0;

		return size > 0 && *path != '/' && backtrack(glob, index + 1, path + size);
	}
	for (const char *at = path;; at++) {
		if ((token->kind != GLOB_DIRECTORIES || at == path || at[-1] == '/') &&
		    backtrack(glob, index + 1, at))
			return true;
		if (*at == '\0' || (token->kind == GLOB_NAME && *at == '/'))
			return false;
	}
}

static void check_match(struct arena *arena, const char *pattern, const char *path) {
	const struct url_glob *grant = url_glob_compile(arena, pattern, false);
	const struct url_glob *limit = url_glob_compile(arena, pattern, true);
	bool limited = url_glob_matches(limit, path);

	require(limited || !url_glob_matches(grant, path));
	require(!limited || (limit->signature & ~url_signature(path, strlen(path))) == 0);
	if (strchr(pattern, '[') == NULL && grant->tokens.count < 8 && strlen(path) < 24)
		require(limited == backtrack(limit, 0, path) &&
			url_glob_matches(grant, path) == backtrack(grant, 0, path));
}

/* The input is a pattern, a line feed, and a path without its first slash. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
	auto_arena struct arena arena = {0};
	const char *text = fuzz_text(&arena, data, size);
	size_t length = strcspn(text, "\n");
	const char *path = arena_printf(&arena, "/%.2000s", text + length + (text[length] != '\0'));
	const char *normal = url_path_normalize(&arena, path);
	const char *decoded = url_path_decode(&arena, path);

	request_query_traits(strchrnul(path, '?'));
	require(normal[0] == '/' && text_equal(url_path_normalize(&arena, normal), normal));
	if (decoded == NULL || text_starts(path, "//") || url_path_is_ambiguous(decoded))
		return 0;
	require(text_equal(normal, path)); /* what is judged is what any server resolves */
	check_match(&arena, url_path_fold(&arena, arena_strndup(&arena, text, length), true),
		    url_path_fold(&arena, decoded, true));
	return 0;
}
