/* utf8.c: UTF-8, and the characters that cannot be seen. */
#include "platform/base/utf8.h"

size_t utf8_decode(const char *text, size_t size, uint32_t *character) {
	static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
	const unsigned char *bytes = (const unsigned char *)text;

	*character = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > size)
		return 0;
	uint32_t value = bytes[0] & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000))
		return 0;
	*character = value;
	return length;
}

void utf8_encode(struct buffer *into, uint32_t character) {
	static const uint32_t lead[] = {0, 0xc0, 0xe0, 0xf0};
	int more = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;

	buffer_add_byte(into, (int)(lead[more] | character >> (6 * more)));
	while (more-- > 0)
		buffer_add_byte(into, (int)(0x80 | (character >> (6 * more) & 0x3f)));
}

bool utf8_valid(const char *text, size_t size) {
	uint32_t character;

	for (size_t at = 0, length; at < size; at += length)
		if ((length = utf8_decode(text + at, size - at, &character)) == 0)
			return false;
	return true;
}

void utf8_repair(struct buffer *into, const char *text, size_t size) {
	uint32_t character;
	size_t clean = 0;

	for (size_t at = 0; at < size;) {
		size_t length = utf8_decode(text + at, size - at, &character);

		if (length > 0 && character != 0) {
			at += length;
			continue;
		}
		buffer_add(into, text + clean, at - clean);
		utf8_encode(into, 0xfffd);
		clean = ++at;
	}
	buffer_add(into, text + clean, size - clean);
}

bool unicode_is_blank(uint32_t c) {
	return c == ' ' || (c >= '\t' && c <= '\r') || c == 0xa0 || c == 0x1680 ||
	       (c >= 0x2000 && c <= 0x200a) || c == 0x202f || c == 0x205f || c == 0x3000;
}

bool unicode_is_invisible(uint32_t c) {
	return (c >= 0x80 && c < 0xa0) || c == 0xad || c == 0x61c || (c >= 0x200b && c <= 0x200f) ||
	       (c >= 0x2028 && c <= 0x202e) || (c >= 0x2060 && c <= 0x206f) || c == 0xfeff ||
	       (c >= 0xe0000 && c <= 0xe007f);
}
