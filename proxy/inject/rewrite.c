/* rewrite.c: putting the real secrets into one request. */
#include "proxy/inject/rewrite.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "platform/base/base64.h"
#include "platform/base/crypto.h"
#include "platform/base/fd.h"
#include "platform/base/text.h"
#include "proxy/inject/sigv4.h"
#include "proxy/inject/swap.h"

enum { SPOOL_IN_MEMORY = 256 * 1024, MAX_SIGNED_BODY = 64 << 20 };
#define TOO_LARGE_TO_SIGN "cannot re-sign the request: its body is over 64 MiB"
static const uint64_t MAX_SPOOL = 16ULL << 30;

struct rewrite {
	struct arena arena;
	const struct rewrite_services *services;
	struct swapper swapper;
	struct sigv4 signature;
	bool resizes; /* a swap would change Content-Length */
	struct digest *digest;
	uint64_t length; /* after swapping */

	/* The body as the command sent it, so that no secret reaches the disk. */
	int spool_file;
	uint64_t spooled, replayed;
	struct buffer spool_tail;
};

/* Returns NULL if the result could not stand in a header. */
static const char *swap_value(struct rewrite *rewrite, const char *value) {
	auto_buffer struct buffer swapped = {0};
	auto_buffer struct buffer login = {0};

	swapper_feed(&rewrite->swapper, value, strlen(value), true, &swapped);
	if (!text_equal(buffer_text(&swapped), value))
		return strpbrk(swapped.data, "\r\n") == NULL
			       ? buffer_copy(&rewrite->arena, &swapped)
			       : NULL;
	if (strncasecmp(value, "Basic ", 6) != 0)
		return value;

	const char *encoded = value + 6 + strspn(value + 6, " ");
	if (!base64_decode(&login, encoded, strlen(encoded)))
		return value;
	buffer_truncate(&swapped, 0);
	swapper_feed(&rewrite->swapper, login.data, login.length, true, &swapped);
	if (swapped.length == login.length &&
	    memcmp(buffer_text(&swapped), buffer_text(&login), login.length) == 0)
		return value;
	return arena_printf(
		&rewrite->arena, "Basic %s",
		base64_encode(&rewrite->arena, swapped.data, swapped.length, BASE64_PADDED));
}

static const char *swap_head(struct rewrite *rewrite, struct http_head *head) {
	const char *coding = http_get(head, "Content-Encoding");

	if (strcasecmp(head->method, "TRACE") == 0)
		return "TRACE would echo a secret";
	vec_each (header, &head->headers) {
		const char *value = swap_value(rewrite, header->value);

		if (value == NULL)
			return "a secret with a line break cannot go into a header";
		header->value = value;
	}
	if (coding != NULL && strcasecmp(coding, "identity") != 0)
		rewrite->swapper.swaps.count = 0;
	vec_each (swap, &rewrite->swapper.swaps)
		rewrite->resizes |= head->framing == BODY_LENGTH &&
				    head->length >= strlen(swap->sentinel) &&
				    strlen(swap->sentinel) != strlen(swap->secret);
	return NULL;
}

struct rewrite *rewrite_begin(const struct host_secrets *secrets,
			      const struct rewrite_services *services, struct http_head *head,
			      const char **fault) {
	struct rewrite *rewrite = xcalloc(1, sizeof(*rewrite));

	*rewrite = (struct rewrite){
		.services = services, .swapper.swaps = secrets->swaps, .spool_file = -1};
	*fault = sigv4_recognise(&rewrite->arena, &rewrite->signature, secrets, head);
	if (rewrite->signature.untouched)
		rewrite->swapper.swaps.count = 0;
	if (*fault == NULL)
		*fault = swap_head(rewrite, head);
	if (*fault == NULL && rewrite->signature.hashes_body) {
		rewrite->digest = digest_begin();
		if (head->length > MAX_SIGNED_BODY)
			*fault = TOO_LARGE_TO_SIGN;
	}
	return rewrite;
}

void rewrite_free(struct rewrite *rewrite) {
	if (rewrite == NULL)
		return;
	digest_free(rewrite->digest);
	fd_close(&rewrite->spool_file);
	buffer_free(&rewrite->spool_tail);
	buffer_free(&rewrite->swapper.held);
	arena_free(&rewrite->arena);
	free(rewrite);
}

bool rewrite_needs_body(const struct rewrite *rewrite) {
	return rewrite->resizes || rewrite->digest != NULL;
}

void rewrite_content(struct rewrite *rewrite, const char *bytes, size_t size, bool last,
		     struct buffer *out) {
	swapper_feed(&rewrite->swapper, bytes, size, last, out);
}

const char *rewrite_spool(struct rewrite *rewrite, const char *bytes, size_t size, bool last) {
	auto_buffer struct buffer swapped = {0};
	struct buffer *tail = &rewrite->spool_tail;

	rewrite_content(rewrite, bytes, size, last, &swapped);
	rewrite->length += swapped.length;
	if (rewrite->digest != NULL) {
		digest_add(rewrite->digest, swapped.data, swapped.length);
		if (rewrite->length > MAX_SIGNED_BODY)
			return TOO_LARGE_TO_SIGN;
	}
	buffer_add(tail, bytes, size);
	if (tail->length < SPOOL_IN_MEMORY)
		return NULL;

	if (rewrite->spool_file < 0)
		rewrite->spool_file = rewrite->services->open_spool(rewrite->services->context);
	rewrite->spooled += tail->length;
	if (rewrite->spooled > MAX_SPOOL)
		return "a body of over 16 GiB must be sent chunked";
	if (!fd_write(rewrite->spool_file, tail->data, tail->length))
		return "no room on disk to hold the body while its length is worked out";
	buffer_truncate(tail, 0);
	return NULL;
}

bool rewrite_replay(struct rewrite *rewrite, struct buffer *out) {
	static char piece[65536];

	if (rewrite->replayed == rewrite->spooled) {
		rewrite_content(rewrite, rewrite->spool_tail.data, rewrite->spool_tail.length, true,
				out);
		return false;
	}
	ssize_t size = pread(rewrite->spool_file, piece, sizeof(piece), (off_t)rewrite->replayed);
	if (size <= 0)
		return false; /* the server will find the body short */
	rewrite->replayed += (uint64_t)size;
	rewrite_content(rewrite, piece, (size_t)size, false, out);
	return true;
}

const char *rewrite_finish_head(struct rewrite *rewrite, struct http_head *head) {
	struct arena *arena = &rewrite->arena;

	if (rewrite_needs_body(rewrite) && head->framing == BODY_LENGTH)
		http_set(arena, head, "Content-Length",
			 arena_printf(arena, "%" PRIu64, rewrite->length));
	if (rewrite->signature.key == NULL)
		return NULL;
	return sigv4_sign(arena, &rewrite->signature, head,
			  rewrite->digest != NULL ? digest_hex(arena, rewrite->digest) : NULL,
			  rewrite->services->sign, rewrite->services->context);
}
