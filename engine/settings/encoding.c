/* encoding.c: the encodings that editors save text in. */
#include "engine/settings/encoding.h"

#include <iconv.h>
#include <string.h>

#include "platform/base/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const char *const names[] = {
	[ENCODING_UTF16LE] = "UTF-16LE", [ENCODING_UTF16BE] = "UTF-16BE"};

/* Appends all that comes before a fault. */
static bool convert(const char *from, const char *to, const char *bytes, size_t size,
		    struct buffer *out) {
	iconv_t converter = iconv_open(to, from);
	size_t room = 2 * size; /* enough in either direction */
	size_t left = room;
	char *next = buffer_reserve(out, room);

	if (converter == (iconv_t)-1)
		return false;
	iconv(converter, (char **)&bytes, &size, &next, &left);
	iconv_close(converter);
	buffer_commit(out, room - left);
	return size == 0;
}

/* Without a mark, UTF-16 still shows: these files start with an ASCII character. */
static bool starts_utf16(unsigned char high, unsigned char low) {
	return (high == 0xfe && low == 0xff) || (high == 0 && low > 0 && low < 0x80);
}

bool encoding_read(struct encoding *found, const char *bytes, size_t size, struct buffer *text) {
	const unsigned char *raw = (const unsigned char *)bytes;
	bool whole = true;

	*found = (struct encoding){ENCODING_UTF8};
	if (size >= 2 && starts_utf16(raw[1], raw[0]))
		found->form = ENCODING_UTF16LE;
	else if (size >= 2 && starts_utf16(raw[0], raw[1]))
		found->form = ENCODING_UTF16BE;

	if (found->form == ENCODING_UTF8)
		buffer_add(text, bytes, size);
	else
		whole = convert(names[found->form], "UTF-8", bytes, size, text);
	found->byte_order_mark = text_starts(buffer_text(text), BYTE_ORDER_MARK);
	if (found->byte_order_mark)
		buffer_consume(text, strlen(BYTE_ORDER_MARK));
	return whole;
}

bool encoding_write(struct encoding encoding, const struct buffer *text, struct buffer *bytes) {
	auto_buffer struct buffer marked = {0};
	struct buffer *utf8 = encoding.form == ENCODING_UTF8 ? bytes : &marked;

	if (encoding.byte_order_mark)
		buffer_add_text(utf8, BYTE_ORDER_MARK);
	buffer_add(utf8, text->data, text->length);
	return utf8 == bytes ||
	       convert("UTF-8", names[encoding.form], buffer_text(utf8), utf8->length, bytes);
}
