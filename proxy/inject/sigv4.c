/* sigv4.c: signing an AWS request again, for the real key. */
#include "proxy/inject/sigv4.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "platform/base/crypto.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#define ALGORITHM "AWS4-HMAC-SHA256"
#define ASYMMETRIC "AWS4-ECDSA-P256-SHA256"
#define CANNOT "cannot re-sign the request: "

enum { MAX_SIGNED_HEADERS = 256 };

static const char no_sigv4a[] = CANNOT "it uses SigV4A (see sandbox.credentials.sigv4.sigv4a)";
static const char no_presigned[] =
	CANNOT "it is presigned (see sandbox.credentials.sigv4.presigned)";
static const char no_streaming[] = CANNOT
	"it is a streaming upload (see sandbox.credentials.sigv4.streaming); AWS tools send a "
	"plain one with AWS_REQUEST_CHECKSUM_CALCULATION=when_required";

/* The value of NAME=VALUE among fields, or NULL. */
static const char *field(const strings *fields, const char *name) {
	vec_each (each, fields)
		if (text_starts(*each, name) && (*each)[strlen(name)] == '=')
			return *each + strlen(name) + 1;
	return NULL;
}

static const char *query_of(const char *target) {
	const char *mark = strchr(target, '?');

	return mark != NULL ? mark + 1 : "";
}

static const struct aws_key *key_in(const struct host_secrets *secrets, const char *text) {
	vec_each (key, &secrets->aws_keys)
		if (text != NULL && strstr(text, key->id.sentinel) != NULL)
			return key;
	return NULL;
}

static const char *unsignable(struct sigv4 *signature, bool passed, const char *fault) {
	signature->untouched = passed;
	return passed ? NULL : fault;
}

static bool parse_authorization(struct arena *arena, struct sigv4 *signature,
				const char *authorization, const char *key_id) {
	strings fields = strings_split(arena, authorization, " ,");
	const char *credential = field(&fields, "Credential");
	const char *names = field(&fields, "SignedHeaders");
	const char *prefix = arena_printf(arena, "%s/", key_id);

	if (!text_starts(authorization, ALGORITHM " ") || credential == NULL || names == NULL ||
	    field(&fields, "Signature") == NULL || !text_starts(credential, prefix))
		return false;
	signature->scope = credential + strlen(prefix);
	signature->scope_parts = strings_split(arena, signature->scope, "/");
	signature->signed_headers = strings_split(arena, names, ";");
	return signature->scope_parts.count == 4 && text_ends(signature->scope, "/aws4_request") &&
	       signature->signed_headers.count > 0 &&
	       signature->signed_headers.count <= MAX_SIGNED_HEADERS;
}

const char *sigv4_recognise(struct arena *arena, struct sigv4 *signature,
			    const struct host_secrets *secrets, const struct http_head *head) {
	const char *authorization = http_get(head, "Authorization");
	const char *payload = http_get(head, "x-amz-content-sha256");

	*signature = (struct sigv4){0};
	if (secrets->aws_keys.count == 0)
		return NULL;

	strings query = strings_split(arena, query_of(head->target), "&");
	if (field(&query, "X-Amz-Signature") != NULL &&
	    key_in(secrets, field(&query, "X-Amz-Credential")) != NULL) {
		if (text_equal(field(&query, "X-Amz-Algorithm"), ASYMMETRIC))
			return unsignable(signature, secrets->pass_sigv4a, no_sigv4a);
		return unsignable(signature, secrets->pass_presigned, no_presigned);
	}
	const struct aws_key *key = key_in(secrets, authorization);
	if (key == NULL || !text_starts(authorization, "AWS4-"))
		return NULL;
	if (text_starts(authorization, ASYMMETRIC))
		return unsignable(signature, secrets->pass_sigv4a, no_sigv4a);
	if (payload != NULL && text_starts(payload, "STREAMING-"))
		return unsignable(signature, secrets->pass_streaming, no_streaming);
	if (!parse_authorization(arena, signature, authorization, key->id.sentinel))
		return CANNOT "its Authorization header is malformed";
	if (http_get(head, "x-amz-date") == NULL)
		return CANNOT "it has no x-amz-date header";
	signature->key = key;
	signature->hashes_body = !text_equal(payload, "UNSIGNED-PAYLOAD");
	return NULL;
}

static void add_encoded(struct buffer *out, unsigned char byte) {
	if ((byte < 0x80 && isalnum(byte)) || (byte != '\0' && strchr("-_.~", byte) != NULL))
		buffer_add_byte(out, byte);
	else
		buffer_printf(out, "%%%02X", byte);
}

/* A name or value of the query, in the one spelling that is signed. */
static void add_normalized(struct buffer *out, const char *text, size_t length) {
	for (const char *each = text; each < text + length; each++) {
		if (*each == '%' && hex_digit(each[1]) >= 0 && hex_digit(each[2]) >= 0) {
			add_encoded(out,
				    (unsigned char)(hex_digit(each[1]) * 16 + hex_digit(each[2])));
			each += 2;
		} else {
			add_encoded(out, *each == '+' ? ' ' : (unsigned char)*each);
		}
	}
}

/* S3 signs the path as it is sent; other services tidy it, and encode it a second time. */
static void add_path(struct arena *arena, struct buffer *out, const char *target,
		     const char *service) {
	const char *path = arena_strndup(arena, target, strcspn(target, "?"));

	if (text_equal(service, "s3") || text_starts(service, "s3-") ||
	    text_equal(service, "s3express")) {
		buffer_add_text(out, path);
		return;
	}
	const char *tidy = path_absolute(arena, "/", path);
	for (const char *each = tidy; *each != '\0'; each++) {
		if (*each == '/')
			buffer_add_byte(out, '/');
		else
			add_encoded(out, (unsigned char)*each);
	}
	if (text_ends(path, "/") && !text_equal(tidy, "/"))
		buffer_add_byte(out, '/');
}

static void add_query(struct arena *arena, struct buffer *out, const char *target) {
	strings pairs = strings_split(arena, query_of(target), "&");

	/* A space sorts before anything that is left after encoding, as the end of a name must. */
	vec_each (pair, &pairs) {
		auto_buffer struct buffer normal = {0};
		size_t name = strcspn(*pair, "=");
		const char *value = *pair + name + ((*pair)[name] == '=');

		add_normalized(&normal, *pair, name);
		buffer_add_byte(&normal, ' ');
		add_normalized(&normal, value, strlen(value));
		*pair = buffer_copy(arena, &normal);
	}
	strings_sort(&pairs);
	for (const char *each = strings_join(arena, &pairs, "&"); *each != '\0'; each++)
		buffer_add_byte(out, *each == ' ' ? '=' : *each);
}

static bool add_header(struct arena *arena, struct buffer *out, const struct http_head *head,
		       const char *name) {
	strings values = {0};

	vec_each (header, &head->headers) {
		if (strcasecmp(header->name, name) == 0) {
			strings words = strings_split(arena, header->value, " \t");

			vec_push(arena, &values, strings_join(arena, &words, " "));
		}
	}
	buffer_printf(out, "%s:%s\n", name, strings_join(arena, &values, ","));
	return values.count > 0;
}

const char *sigv4_sign(struct arena *arena, const struct sigv4 *signature, struct http_head *head,
		       const char *body_hash, aws_signer *sign, void *context) {
	auto_buffer struct buffer canonical = {0};
	const struct aws_key *key = signature->key;
	strings names = {0};

	vec_each (name, &signature->signed_headers)
		strings_add(arena, &names, *name);
	if (key->session_token != NULL) {
		if (strpbrk(key->session_token, "\r\n") != NULL)
			return "a secret with a line break cannot go into a header";
		http_set(arena, head, "x-amz-security-token", key->session_token);
		strings_add(arena, &names, "x-amz-security-token");
	}
	if (body_hash != NULL && http_get(head, "x-amz-content-sha256") != NULL)
		http_set(arena, head, "x-amz-content-sha256", body_hash);
	strings_sort(&names);
	const char *name_list = strings_join(arena, &names, ";");

	buffer_printf(&canonical, "%s\n", head->method);
	add_path(arena, &canonical, head->target, signature->scope_parts.items[2]);
	buffer_add_byte(&canonical, '\n');
	add_query(arena, &canonical, head->target);
	buffer_add_byte(&canonical, '\n');
	vec_each (name, &names)
		if (!add_header(arena, &canonical, head, *name))
			return CANNOT "a signed header is missing";
	buffer_printf(&canonical, "\n%s\n%s", name_list,
		      body_hash != NULL ? body_hash : "UNSIGNED-PAYLOAD");

	struct digest *digest = digest_begin();
	digest_add(digest, canonical.data, canonical.length);
	const char *hex = sign(context, arena, key, signature->scope, http_get(head, "x-amz-date"),
			       digest_hex(arena, digest));
	digest_free(digest);
	if (hex == NULL)
		return CANNOT "its date or scope is malformed";
	http_set(arena, head, "Authorization",
		 arena_printf(arena, ALGORITHM " Credential=%s/%s, SignedHeaders=%s, Signature=%s",
			      key->id.secret, signature->scope, name_list, hex));
	return NULL;
}
