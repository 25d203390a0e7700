/*
 * escape_filter.c: letting only well-formed, bounded control sequences through to the emulator.
 *
 * libvterm runs outside the sandbox on bytes from inside it, and older versions do not bound a
 * sequence's arguments, can loop for ever on "repeat", move off the screen on an 8-bit control, and
 * let combining marks make a character wider than the line. So strings (titles, queries) and 8-bit
 * controls are dropped, arguments and marks are limited, and "repeat" is spelt out here.
 */
#include "tui/widgets/escape_filter.h"

#include <string.h>
#include <wchar.h>

#include "platform/base/text.h"
#include "platform/base/utf8.h"

enum {
	ESCAPE = 0x1b,
	CANCEL = 0x18,
	SUBSTITUTE = 0x1a,
	MAX_ARGUMENTS = 15,
	MAX_DIGITS = 4,
	MAX_REPEAT = 1000,
	MAX_MARKS = 4,
	REPLACEMENT = 0xfffd,
};

/* The two ranges are the marks that libvterm gives a width. They count in any locale. */
static bool is_mark(uint32_t character) {
	return (character >= 0x302a && character <= 0x302f) || character == 0x3099 ||
	       character == 0x309a || wcwidth((wchar_t)character) == 0;
}

static void put_character(struct escape_filter *filter, uint32_t character, struct buffer *out) {
	if (character < ' ' || (character >= 0x7f && character < 0xa0))
		return;
	if (!is_mark(character))
		filter->marks = 0;
	else if (filter->marks < MAX_MARKS)
		filter->marks++;
	else
		return;
	filter->last = character;
	utf8_encode(out, character);
}

static bool is_tame(const char *sequence) {
	const char *at = sequence + 2 + (strchr("<=>?", sequence[2]) != NULL);

	for (int arguments = 1;; arguments++, at++) {
		size_t digits = strspn(at, "0123456789");

		at += digits;
		if (digits > MAX_DIGITS || arguments > MAX_ARGUMENTS)
			return false;
		if (*at != ';' && *at != ':')
			return strlen(at) == 1 || (strlen(at) == 2 && *at < '0');
	}
}

static void finish_control(struct escape_filter *filter, struct buffer *out) {
	const char *sequence = filter->sequence;

	if (!is_tame(sequence))
		return;
	if (!text_ends(sequence, "b")) {
		buffer_add_text(out, sequence);
		return;
	}
	long count = strtol(sequence + 2, NULL, 10);
	for (long i = 0; i < MAX_REPEAT && (i < count || i == 0); i++)
		put_character(filter, filter->last, out);
}

/* A character is passed on only once it is whole. */
static void take_text(struct escape_filter *filter, unsigned char byte, struct buffer *out) {
	uint32_t character;

	if (byte < ' ') {
		buffer_add_byte(out, byte);
		return;
	}
	filter->partial[filter->partial_length++] = (char)byte;
	if (utf8_decode(filter->partial, filter->partial_length, &character) == 0) {
		if (filter->partial_length < sizeof(filter->partial))
			return;
		character = REPLACEMENT;
	}
	filter->partial_length = 0;
	put_character(filter, character, out);
}

/* What follows the ESC: the cursor, the keypad, a reset, or the line-drawing characters. */
static bool is_known_escape(const char *spelling) {
	return text_among(spelling, "7 8 D E H M = > c (0 (A (B )0 )A )B");
}

static void take_sequence(struct escape_filter *filter, unsigned char byte, struct buffer *out) {
	bool fits = filter->length + 1 < sizeof(filter->sequence);

	if (fits) {
		filter->sequence[filter->length++] = (char)byte;
		filter->sequence[filter->length] = '\0';
	}
	if (filter->state == IN_ESCAPE && filter->length == 2 && strchr("[]PX^_", byte) != NULL) {
		filter->state = byte == '[' ? IN_CONTROL : IN_STRING;
	} else if (byte >= (filter->state == IN_CONTROL ? '@' : '0')) {
		if (filter->state == IN_CONTROL && fits && byte < 0x7f)
			finish_control(filter, out);
		else if (filter->state == IN_ESCAPE && is_known_escape(filter->sequence + 1))
			buffer_add_text(out, filter->sequence);
		filter->state = IN_TEXT;
	}
}

void escape_filter_pass(struct escape_filter *filter, const char *bytes, size_t size,
			struct buffer *out) {
	for (size_t i = 0; i < size; i++) {
		unsigned char byte = (unsigned char)bytes[i];

		if (filter->partial_length > 0 && (byte & 0xc0) != 0x80) {
			filter->partial_length = 0;
			put_character(filter, REPLACEMENT, out);
		}
		if (byte == ESCAPE) {
			filter->state = IN_ESCAPE;
			filter->sequence[0] = ESCAPE;
			filter->length = 1;
		} else if (byte == CANCEL || byte == SUBSTITUTE ||
			   (filter->state == IN_STRING && byte == '\a')) {
			filter->state = IN_TEXT;
		} else if (filter->state == IN_TEXT || (byte < ' ' && filter->state != IN_STRING)) {
			take_text(filter, byte, out);
		} else if (filter->state != IN_STRING) {
			take_sequence(filter, byte, out);
		}
	}
}
