/* injection.c: which real secrets each host may have. */
#include "engine/secrets/injection.h"

#include <string.h>

#include "platform/base/text.h"

static bool goes_to(const struct masked_secret *swap, const struct host *host, bool in_domains) {
	vec_each (pattern, &swap->hosts)
		if (host_pattern_matches(pattern, host, 0))
			return true;
	return swap->to_any_domain && in_domains;
}

/* No request carries it, so the worker has no need of it. */
static bool is_aws_secret_key(const struct injection *injection, const struct masked_secret *swap) {
	vec_each (pair, &injection->aws_pairs)
		if (pair->secret_key == swap)
			return true;
	return false;
}

struct host_secrets injection_select(struct arena *arena, const struct injection *injection,
				     const struct host *host, bool in_domains) {
	struct host_secrets chosen = {0};

	vec_each (swap, &injection->swaps)
		if (goes_to(*swap, host, in_domains) && !is_aws_secret_key(injection, *swap))
			vec_push(arena, &chosen.swaps,
				 (struct swap){(*swap)->sentinel, (*swap)->secret});
	vec_each (pair, &injection->aws_pairs)
		if (goes_to(pair->key_id, host, in_domains))
			vec_push(arena, &chosen.aws_keys,
				 (struct aws_key){(uint32_t)(pair - injection->aws_pairs.items),
						  {pair->key_id->sentinel, pair->key_id->secret},
						  pair->session_token != NULL
							  ? pair->session_token->secret
							  : NULL});
	return chosen;
}

void injection_configure(struct host_secrets *secrets, const struct settings *settings) {
	secrets->pass_streaming =
		text_equal(settings_text(settings, KEY_SIGV4_STREAMING), "passthrough");
	secrets->pass_presigned =
		text_equal(settings_text(settings, KEY_SIGV4_PRESIGNED), "passthrough");
	secrets->pass_sigv4a =
		text_equal(settings_text(settings, KEY_SIGV4_ASYMMETRIC), "passthrough");
}

const char *injection_sign(struct arena *arena, const struct injection *injection,
			   const struct aws_key *key, const char *scope, const char *date,
			   const char *hash) {
	const char *first = arena_printf(
		arena, "AWS4%s", injection->aws_pairs.items[key->number].secret_key->secret);
	strings parts = strings_split(arena, scope, "/");
	unsigned char sum[DIGEST_SIZE];

	/* Any other scope would put the secret key to a use that AWS has not defined. */
	if (parts.count != 4 || !text_equal(parts.items[3], "aws4_request"))
		return NULL;
	hmac_sha256(first, strlen(first), parts.items[0], sum);
	for (size_t i = 1; i < parts.count; i++)
		hmac_sha256(sum, sizeof(sum), parts.items[i], sum);
	hmac_sha256(sum, sizeof(sum),
		    arena_printf(arena, "AWS4-HMAC-SHA256\n%s\n%s\n%s", date, scope, hash), sum);
	return text_hex(arena, sum, sizeof(sum));
}
