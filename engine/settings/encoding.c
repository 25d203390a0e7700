/* encoding.c: the encodings that editors save JSON in. */
#include "engine/settings/document.h"
#include "platform/base/text.h"

enum { BYTE_ORDER_MARK = 0xfeff, HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00 };

static uint32_t unit_at(const unsigned char *bytes, enum encoding encoding) {
	return encoding == ENCODING_UTF16LE ? (uint32_t)(bytes[1] << 8 | bytes[0])
					    : (uint32_t)(bytes[0] << 8 | bytes[1]);
}

static bool decode_utf16(struct document *document, const unsigned char *bytes, size_t size) {
	for (size_t at = 0; at + 1 < size; at += 2) {
		uint32_t character = unit_at(bytes + at, document->encoding);

		if ((character & 0xfc00) == HIGH_SURROGATE && at + 3 < size &&
		    (unit_at(bytes + at + 2, document->encoding) & 0xfc00) == LOW_SURROGATE) {
			at += 2;
			character = 0x10000 + ((character & 0x3ff) << 10) +
				    (unit_at(bytes + at, document->encoding) & 0x3ff);
		} else if ((character & 0xf800) == HIGH_SURROGATE) {
			return false;
		}
		utf8_encode(&document->text, character);
	}
	return size % 2 == 0;
}

bool document_decode(struct document *document, const char *bytes, size_t size) {
	const unsigned char *raw = (const unsigned char *)bytes;

	/* Without a mark, UTF-16 still shows: JSON starts with an ASCII character. */
	for (enum encoding each = ENCODING_UTF16LE; size >= 2 && each <= ENCODING_UTF16BE; each++) {
		uint32_t first = unit_at(raw, each);

		if (first == BYTE_ORDER_MARK || (first > 0 && first < 0x80))
			document->encoding = each;
	}
	bool whole = true;
	if (document->encoding == ENCODING_UTF8)
		buffer_add(&document->text, bytes, size);
	else
		whole = decode_utf16(document, raw, size);
	document->byte_order_mark = text_starts(buffer_text(&document->text), "\xef\xbb\xbf");
	if (document->byte_order_mark)
		buffer_consume(&document->text, 3);
	return whole;
}

static void add_unit(struct buffer *bytes, uint32_t unit, enum encoding encoding) {
	bool little = encoding == ENCODING_UTF16LE;

	buffer_add_byte(bytes, (int)(little ? unit & 0xff : unit >> 8));
	buffer_add_byte(bytes, (int)(little ? unit >> 8 : unit & 0xff));
}

void document_encode(const struct document *document, struct buffer *bytes) {
	const struct buffer *text = &document->text;
	uint32_t character;

	if (document->encoding == ENCODING_UTF8) {
		if (document->byte_order_mark)
			utf8_encode(bytes, BYTE_ORDER_MARK);
		buffer_add(bytes, text->data, text->length);
		return;
	}
	if (document->byte_order_mark)
		add_unit(bytes, BYTE_ORDER_MARK, document->encoding);
	for (size_t at = 0; at < text->length;) {
		size_t length = utf8_decode(text->data + at, text->length - at, &character);

		at += length > 0 ? length : 1;
		if (character >= 0x10000) {
			add_unit(bytes, HIGH_SURROGATE + ((character - 0x10000) >> 10),
				 document->encoding);
			character = LOW_SURROGATE + (character & 0x3ff);
		}
		add_unit(bytes, character, document->encoding);
	}
}
