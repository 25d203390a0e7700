/* certificates.c: PEM files of certificates, taken apart without parsing any. */
#include "platform/base/certificates.h"

#include <openssl/evp.h>
#include <string.h>

#include "platform/base/text.h"

#define BEGIN "-----BEGIN "
#define END "-----END "
#define PLAIN "CERTIFICATE-----"
#define TRUSTED "TRUSTED CERTIFICATE-----"

enum { BYTES_PER_LINE = 48 };

/* Whether the base64 text holds one whole DER sequence, and no more unless trust may follow. */
static bool decode(struct arena *arena, struct certificate *certificate, const char *text,
		   size_t length) {
	EVP_ENCODE_CTX *decoder = must(EVP_ENCODE_CTX_new());
	unsigned char *bytes = arena_alloc(arena, length);
	int size = 0;
	int rest = 0;

	EVP_DecodeInit(decoder);
	bool good = EVP_DecodeUpdate(decoder, bytes, &size, (const unsigned char *)text,
				     (int)length) >= 0 &&
		    EVP_DecodeFinal(decoder, bytes + size, &rest) > 0;
	EVP_ENCODE_CTX_free(decoder);
	certificate->bytes = bytes;
	certificate->size = (size_t)size + (size_t)rest;
	if (!good || certificate->size < 4 || bytes[0] != 0x30 ||
	    (bytes[1] != 0x81 && bytes[1] != 0x82))
		return false;

	size_t stated = bytes[1] == 0x81 ? 3U + bytes[2] : 4U + bytes[2] * 256U + bytes[3];
	return certificate->has_trust ? certificate->size >= stated : certificate->size == stated;
}

void certificates_parse(struct arena *arena, certificates *list, const char *text) {
	while (text != NULL && (text = strstr(text, BEGIN)) != NULL) {
		text += strlen(BEGIN);

		struct certificate certificate = {.has_trust = text_starts(text, TRUSTED)};
		const char *label = certificate.has_trust ? TRUSTED : PLAIN;
		if (!text_starts(text, label))
			continue;
		text += strlen(label);

		size_t length = strcspn(text, "-");
		if (text_starts(text + length, END) &&
		    text_starts(text + length + strlen(END), label) &&
		    decode(arena, &certificate, text, length))
			vec_push(arena, list, certificate);
	}
}

void certificate_write(struct buffer *pem, const struct certificate *certificate) {
	const char *label = certificate->has_trust ? TRUSTED : PLAIN;

	buffer_printf(pem, BEGIN "%s\n", label);
	for (size_t at = 0; at < certificate->size; at += BYTES_PER_LINE) {
		size_t size = certificate->size - at < BYTES_PER_LINE ? certificate->size - at
								      : BYTES_PER_LINE;
		unsigned char *line = (unsigned char *)buffer_reserve(pem, 2 * size + 4);

		buffer_commit(pem,
			      (size_t)EVP_EncodeBlock(line, certificate->bytes + at, (int)size));
		buffer_add_byte(pem, '\n');
	}
	buffer_printf(pem, END "%s\n", label);
}
