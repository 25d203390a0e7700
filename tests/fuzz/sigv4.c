/* sigv4.c: a request on its way to a host that gets secrets: swapped, spooled and signed again. */
#include "engine/secrets/injection.h"
#include "platform/base/crypto.h"
#include "platform/base/file.h"
#include "proxy/inject/rewrite.h"
#include "proxy/inject/swap.h"
#include "tests/fuzz/fuzz.h"

static const struct masked_secret KEY_ID = {"AKIAFAKE", "AKIDMADEUPFORTESTS",
					    .to_any_domain = true};
static const struct masked_secret SECRET_KEY = {"fake_secret", "made-up", .to_any_domain = true};
static const struct masked_secret TOKEN = {"fake_token", "two\nlines", .to_any_domain = true};
static const struct masked_secret ELSEWHERE = {"fake_other", "for-another-host"};

static void check_swapper(const swaps *chosen, const uint8_t *data, size_t size) {
	struct swapper swapper = {.swaps = *chosen};
	auto_buffer struct buffer whole = {0};
	auto_buffer struct buffer joined = {0};

	swapper_feed(&swapper, (const char *)data, size, true, &whole);
	for (size_t at = 0, piece; at < size; at += piece) {
		piece = fuzz_piece(size, size - at);
		swapper_feed(&swapper, (const char *)data + at, piece, at + piece == size, &joined);
	}
	require(swapper.held.length == 0 && buffers_equal(&whole, &joined));
	buffer_free(&swapper.held);
}

/* Returns a fault, or NULL with the request as the server would get it in out. */
static const char *forward(struct rewrite *rewrite, struct http_head *head,
			   const struct buffer *body, struct buffer *out) {
	bool spools = rewrite_needs_body(rewrite);
	const char *fault =
		spools ? rewrite_spool(rewrite, buffer_text(body), body->length, true) : NULL;

	fault = fault ?: rewrite_finish_head(rewrite, head);
	if (fault != NULL)
		return fault;
	http_write_head(out, head);

	size_t head_size = out->length;
	require(http_head_size(out) == head_size);
	if (!spools)
		rewrite_content(rewrite, buffer_text(body), body->length, true, out);
	while (spools && rewrite_replay(rewrite, out))
		continue;
	if (head->framing == BODY_LENGTH)
		require(strtoull(http_get(head, "Content-Length"), NULL, 10) ==
			out->length - head_size);
	return NULL;
}

static int open_spool(UNUSED void *context) {
	return file_open_unnamed(".");
}

static const char *sign(void *injection, struct arena *arena, const struct aws_key *key,
			const char *scope, const char *date, const char *hash) {
	return injection_sign(arena, injection, key, scope, date, hash);
}

static void check_request(struct arena *arena, const struct injection *injection,
			  const uint8_t *data, size_t size) {
	auto_buffer struct buffer input = {0};
	auto_buffer struct buffer out = {0};
	struct http_head head = {0};
	const char *fault = NULL;

	buffer_add(&input, data, size);
	size_t head_size = http_head_size(&input);
	if (head_size == 0 || http_parse_request(arena, &head, input.data, head_size) != NULL ||
	    head.length > size - head_size)
		return;
	buffer_consume(&input, head_size);
	if (head.framing != BODY_CHUNKED)
		buffer_truncate(&input, head.length);

	struct host_secrets secrets =
		injection_select(arena, injection, &(struct host){.name = "s3.example.test"}, true);
	struct rewrite_services services = {(void *)injection, open_spool, sign};

	secrets.pass_streaming = secrets.pass_presigned = size % 2;
	check_swapper(&secrets.swaps, data, size);

	struct rewrite *rewrite = rewrite_begin(&secrets, &services, &head, &fault);
	fault = fault ?: forward(rewrite, &head, &input, &out);
	if (fault != NULL)
		buffer_add_text(&out, fault);
	/* The fuzzer learns the secrets from comparisons, and then writes them itself. */
	if (memmem(data, size, "another", strlen("another")) == NULL)
		require(memmem(out.data, out.length, ELSEWHERE.secret, strlen(ELSEWHERE.secret)) ==
			NULL);
	rewrite_free(rewrite);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
	auto_arena struct arena arena = {0};
	struct injection injection = {0};
	struct error err;

	require(crypto_load(&err));
	vec_push(&arena, &injection.swaps, &KEY_ID);
	vec_push(&arena, &injection.swaps, &SECRET_KEY);
	vec_push(&arena, &injection.swaps, &TOKEN);
	vec_push(&arena, &injection.swaps, &ELSEWHERE);
	vec_push(&arena, &injection.aws_pairs, (struct aws_pair){&KEY_ID, &SECRET_KEY});

	check_request(&arena, &injection, data, size);
	return 0;
}
