/* base64.c: both alphabets of RFC 4648. */
#include "platform/base/base64.h"

#include <string.h>

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
static const char *const alphabets[] = {
	[BASE64_PADDED] = LETTERS "+/", [BASE64_URL] = LETTERS "-_"};

char *base64_encode(struct arena *arena, const void *bytes, size_t size, enum base64_style style) {
	char *text = arena_alloc(arena, (size + 2) / 3 * 4 + 1);
	size_t length = 0;
	uint32_t pending = 0;
	unsigned bits = 0;

	for (size_t i = 0; i < size; i++) {
		pending = pending << 8 | ((const unsigned char *)bytes)[i];
		for (bits += 8; bits >= 6; bits -= 6)
			text[length++] = alphabets[style][pending >> (bits - 6) & 63];
	}
	if (bits > 0)
		text[length++] = alphabets[style][pending << (6 - bits) & 63];
	while (style == BASE64_PADDED && length % 4 != 0)
		text[length++] = '=';
	return text;
}

static int digit_value(char digit) {
	for (size_t i = 0; i < COUNT(alphabets); i++) {
		const char *found = memchr(alphabets[i], digit, 64);

		if (found != NULL)
			return (int)(found - alphabets[i]);
	}
	return -1;
}

bool base64_decode(struct buffer *into, const char *text, size_t length) {
	uint32_t pending = 0;
	unsigned bits = 0;

	while (length > 0 && text[length - 1] == '=')
		length--;
	for (size_t i = 0; i < length; i++) {
		int value = digit_value(text[i]);

		if (value < 0)
			return false;
		pending = pending << 6 | (uint32_t)value;
		bits += 6;
		if (bits >= 8) {
			bits -= 8;
			buffer_add_byte(into, (int)(pending >> bits & 0xff));
		}
	}
	return length % 4 != 1;
}
