/* mask.c: replacing the secrets in one text with sentinels. */
#include "engine/secrets/mask.h"

#include <string.h>

#include "engine/settings/credentials.h"
#include "platform/base/crypto.h"
#include "platform/base/jwt.h"
#include "platform/base/map.h"
#include "platform/base/text.h"

/* The text is searched once for each secret in it: this many bytes in all. */
static const uint64_t MAX_DUPLICATE_SEARCH = 4ULL << 30;

struct replacement {
	struct span span;
	const char *sentinel;
};

struct masking {
	const struct masker *masker;
	struct arena *arena;
	struct map sentinels; /* by secret */
	strings secrets;
	VEC(struct replacement) replacements;
};

static void add_swap(struct masking *masking, const char *sentinel, const char *secret) {
	const struct credential *credential = masking->masker->entry->credential;
	struct masked_secret *swap = arena_new(masking->arena, struct masked_secret);
	struct host_pattern pattern;

	*swap = (struct masked_secret){sentinel, secret, !credential->has_inject_hosts};
	vec_each (host, &credential->inject_hosts)
		if (inject_host_parse(&pattern, *host))
			vec_push(masking->arena, &swap->hosts, pattern);
	if (!credential->never_injected)
		vec_push(masking->arena, masking->masker->swaps, swap);
}

/* At least length bytes. The same for one key, entry and secret; unguessable without the key. */
static const char *sentinel_for(struct masking *masking, const char *secret, size_t length) {
	static const char padding[] = "abcdefghijklmnopqrstuvwxyz0123456789_-";
	const struct entry *entry = masking->masker->entry;
	auto_buffer struct buffer sentinel = {0};
	unsigned char bytes[DIGEST_SIZE];

	hmac_sha256(masking->masker->key, SENTINEL_KEY_SIZE,
		    arena_printf(masking->arena, "%s\n%s", entry->path ?: entry->name, secret),
		    bytes);
	bytes[6] = (bytes[6] & 0x0f) | 0x40; /* a version 4 UUID */
	bytes[8] = (bytes[8] & 0x3f) | 0x80;
	const char *hex = text_hex(masking->arena, bytes, 16);
	buffer_printf(&sentinel, SENTINEL_PREFIX "%.8s-%.4s-%.4s-%.4s-%s", hex, hex + 8, hex + 12,
		      hex + 16, hex + 20);
	for (size_t used = 0; sentinel.length < length; used++) {
		if (used % sizeof(bytes) == 0)
			hmac_sha256(bytes, sizeof(bytes), "padding", bytes);
		buffer_add_byte(&sentinel,
				padding[bytes[used % sizeof(bytes)] % (sizeof(padding) - 1)]);
	}
	return buffer_copy(masking->arena, &sentinel);
}

static const char *mask_plainly(struct masking *masking, const char *secret) {
	const char *sentinel = sentinel_for(masking, secret, strlen(secret));

	add_swap(masking, sentinel, secret);
	return sentinel;
}

/* Returns whether any of the wanted claims was there. */
static bool mask_claims(struct masking *masking, cJSON *claims, const strings *wanted) {
	bool any = false;

	for (cJSON *claim = claims->child; claim != NULL; claim = claim->next) {
		if (!cJSON_IsString(claim) || !strings_contain(wanted, claim->string))
			continue;
		const char *secret = arena_strdup(masking->arena, claim->valuestring);
		explicit_bzero(claim->valuestring, strlen(secret));
		must(cJSON_SetValuestring(claim, mask_plainly(masking, secret)));
		any = true;
	}
	return any;
}

static const char *mask_token(struct masking *masking, const char *token) {
	const strings *wanted = &masking->masker->entry->credential->claims;
	struct arena *arena = masking->arena;
	auto_json cJSON *claims = jwt_claims(token);
	const char *id = sentinel_for(masking, token, 0);
	const char *forged = NULL;

	if (claims == NULL)
		return NULL;
	if (wanted->count == 0)
		forged = jwt_forge(arena, NULL,
				   arena_printf(arena, "{\"sub\":\"%s\",\"exp\":9999999999}", id),
				   id);
	else if (cJSON_IsObject(claims) && mask_claims(masking, claims, wanted))
		forged = jwt_forge(arena, token, json_print(arena, claims), id);
	if (forged != NULL)
		add_swap(masking, forged, token);
	return forged;
}

static void mask_span(struct masking *masking, const char *text, struct span span) {
	const char *secret =
		arena_strndup(masking->arena, text + span.start, span.end - span.start);
	const char *sentinel = map_get(&masking->sentinels, secret);

	if (sentinel == NULL) {
		bool jwt = masking->masker->entry->credential->jwt;

		sentinel = jwt ? mask_token(masking, secret) : mask_plainly(masking, secret);
		if (sentinel == NULL)
			return;
		map_put(masking->arena, &masking->sentinels, secret, (void *)sentinel);
		vec_push(masking->arena, &masking->secrets, secret);
	}
	vec_push(masking->arena, &masking->replacements, (struct replacement){span, sentinel});
}

static int longest_first(const void *a, const void *b) {
	size_t first = strlen(*(const char *const *)a);
	size_t second = strlen(*(const char *const *)b);

	return (first < second) - (first > second);
}

static int in_text_order(const void *a, const void *b) {
	size_t first = ((const struct replacement *)a)->span.start;
	size_t second = ((const struct replacement *)b)->span.start;

	return (first > second) - (first < second);
}

static void mask_duplicates(struct masking *masking, const char *text, size_t size) {
	auto_free char *taken = xcalloc(size, 1);

	vec_each (replacement, &masking->replacements)
		memset(taken + replacement->span.start, 1,
		       replacement->span.end - replacement->span.start);
	qsort(masking->secrets.items, masking->secrets.count, sizeof(char *), longest_first);
	vec_each (secret, &masking->secrets) {
		size_t length = strlen(*secret);

		for (const char *copy = text; (copy = strstr(copy, *secret)) != NULL; copy++) {
			struct span span = {(size_t)(copy - text), (size_t)(copy - text) + length};

			if (memchr(taken + span.start, 1, length) != NULL)
				continue;
			memset(taken + span.start, 1, length);
			vec_push(masking->arena, &masking->replacements,
				 (struct replacement){span, map_get(&masking->sentinels, *secret)});
		}
	}
	qsort(masking->replacements.items, masking->replacements.count, sizeof(struct replacement),
	      in_text_order);
}

static size_t line_end_length(const char *text) {
	return text_ends(text, "\r\n") ? 2 : text_ends(text, "\n");
}

enum mask_result mask_text(const struct masker *masker, const char *text, size_t size,
			   struct buffer *masked) {
	const struct credential *credential = masker->entry->credential;
	struct masking masking = {.masker = masker, .arena = masker->arena};
	bool file = masker->entry->path != NULL;
	spans candidates = {0};

	if (credential->extract != NULL) {
		enum regex_result result =
			regex_captures(masker->arena, credential->extract, text, size, &candidates);

		if (result != REGEX_OK)
			return result == REGEX_RAN_AWAY ? MASK_RAN_AWAY : MASK_GROUP_UNSET;
	} else if (credential->jwt && file) {
		jwt_candidates(masker->arena, text, size, &candidates);
	} else {
		size_t line_end = file ? line_end_length(text) : 0;

		if (size == line_end && !credential->jwt) {
			buffer_add(masked, text, size); /* there is no secret in it */
			return MASK_DONE;
		}
		vec_push(masker->arena, &candidates, (struct span){0, size - line_end});
	}
	vec_each (span, &candidates)
		mask_span(&masking, text, *span);
	if (masking.replacements.count == 0)
		return MASK_NO_MATCH;
	if (credential->mask_duplicates && masking.secrets.count > MAX_DUPLICATE_SEARCH / size)
		return MASK_RAN_AWAY;
	if (credential->mask_duplicates)
		mask_duplicates(&masking, text, size);

	size_t done = 0;
	vec_each (replacement, &masking.replacements) {
		buffer_add(masked, text + done, replacement->span.start - done);
		buffer_add_text(masked, replacement->sentinel);
		done = replacement->span.end;
	}
	buffer_add(masked, text + done, size - done);
	return MASK_DONE;
}
