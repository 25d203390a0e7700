/* scrub.c: taking the secrets out of a command's environment. */
#include "engine/secrets/scrub.h"

#include <string.h>

#include "engine/events/redact.h"
#include "platform/base/text.h"

static bool is_numbered(const char *name, const char *prefix) {
	uint64_t number;

	return text_starts(name, prefix) && text_number(name + strlen(prefix), UINT32_MAX, &number);
}

const char *scrub_value(struct arena *arena, const char *name, const char *value) {
	static const char kept[] =
		"GITHUB_TOKEN GH_TOKEN GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN "
		"HTTP_PROXY HTTPS_PROXY GIT_CONFIG_COUNT";

	if (text_among(name, kept) || is_numbered(name, "GIT_CONFIG_KEY_") ||
	    is_numbered(name, "GIT_CONFIG_VALUE_"))
		return value;
	if (text_among(name, "PIP_INDEX_URL NPM_CONFIG_REGISTRY"))
		return url_without_login(arena, value);
	return text_equal(name, "CLAUDE_CONFIG_DIR") || looks_secret(name, value) ? NULL : value;
}
