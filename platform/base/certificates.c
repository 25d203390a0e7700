/* certificates.c: PEM files of certificates, taken apart without parsing any. */
#include "platform/base/certificates.h"

#include <openssl/evp.h>
#include <string.h>

#include "platform/base/text.h"

#define BEGIN "-----BEGIN CERTIFICATE-----"
#define END "-----END CERTIFICATE-----"

enum { BYTES_PER_LINE = 48 };

/* Whether the base64 text holds one whole DER sequence, as a certificate is. */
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
	*certificate = (struct certificate){bytes, (size_t)size + (size_t)rest};
	if (!good || certificate->size < 4 || bytes[0] != 0x30)
		return false;
	if (bytes[1] == 0x81)
		return certificate->size == 3U + bytes[2];
	return bytes[1] == 0x82 && certificate->size == 4U + bytes[2] * 256U + bytes[3];
}

void certificates_parse(struct arena *arena, certificates *list, const char *text) {
	struct certificate certificate;

	while (text != NULL && (text = strstr(text, BEGIN)) != NULL) {
		text += strlen(BEGIN);

		size_t length = strcspn(text, "-");
		if (text_starts(text + length, END) && decode(arena, &certificate, text, length))
			vec_push(arena, list, certificate);
	}
}

void certificate_write(struct buffer *pem, const struct certificate *certificate) {
	buffer_add_text(pem, BEGIN "\n");
	for (size_t at = 0; at < certificate->size; at += BYTES_PER_LINE) {
		size_t size = certificate->size - at < BYTES_PER_LINE ? certificate->size - at
								      : BYTES_PER_LINE;
		unsigned char *line = (unsigned char *)buffer_reserve(pem, 2 * size + 4);

		buffer_commit(pem,
			      (size_t)EVP_EncodeBlock(line, certificate->bytes + at, (int)size));
		buffer_add_byte(pem, '\n');
	}
	buffer_add_text(pem, END "\n");
}
