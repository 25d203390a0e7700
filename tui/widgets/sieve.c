/*
 * sieve.c: letting only well-formed, bounded control sequences through to the emulator.
 *
 * libvterm runs outside the sandbox on bytes from inside it, and older versions do not bound a
 * sequence's arguments, can loop for ever on "repeat", move off the screen on an 8-bit control, and
 * let combining marks make a character wider than the line. So strings (titles, queries) and 8-bit
 * controls are dropped, arguments and marks are limited, and "repeat" is spelt out here.
 */
#include "tui/widgets/sieve.h"

#include <wchar.h>

#include "platform/base/text.h"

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

static void put_character(struct sieve *sieve, uint32_t character, struct buffer *out) {
	if (character < ' ' || (character >= 0x7f && character < 0xa0))
		return;
	if (!is_mark(character))
		sieve->marks = 0;
	else if (sieve->marks < MAX_MARKS)
		sieve->marks++;
	else
		return;
	sieve->last = character;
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

static void finish_control(struct sieve *sieve, struct buffer *out) {
	const char *sequence = sieve->sequence;

	if (!is_tame(sequence))
		return;
	if (!text_ends(sequence, "b")) {
		buffer_add_text(out, sequence);
		return;
	}
	long count = strtol(sequence + 2, NULL, 10);
	for (long i = 0; i < MAX_REPEAT && (i < count || i == 0); i++)
		put_character(sieve, sieve->last, out);
}

/* A character is passed on only once it is whole. */
static void take_text(struct sieve *sieve, unsigned char byte, struct buffer *out) {
	uint32_t character;

	if (byte < ' ') {
		buffer_add_byte(out, byte);
		return;
	}
	sieve->partial[sieve->partial_length++] = (char)byte;
	if (utf8_decode(sieve->partial, sieve->partial_length, &character) == 0) {
		if (sieve->partial_length < sizeof(sieve->partial))
			return;
		character = REPLACEMENT;
	}
	sieve->partial_length = 0;
	put_character(sieve, character, out);
}

/* What follows the ESC: the cursor, the keypad, a reset, or the line-drawing characters. */
static bool is_known_escape(const char *spelling) {
	return text_among(spelling, "7 8 D E H M = > c (0 (A (B )0 )A )B");
}

static void take_sequence(struct sieve *sieve, unsigned char byte, struct buffer *out) {
	bool fits = sieve->length + 1 < sizeof(sieve->sequence);

	if (fits) {
		sieve->sequence[sieve->length++] = (char)byte;
		sieve->sequence[sieve->length] = '\0';
	}
	if (sieve->state == IN_ESCAPE && sieve->length == 2 && strchr("[]PX^_", byte) != NULL) {
		sieve->state = byte == '[' ? IN_CONTROL : IN_STRING;
	} else if (byte >= (sieve->state == IN_CONTROL ? '@' : '0')) {
		if (sieve->state == IN_CONTROL && fits && byte < 0x7f)
			finish_control(sieve, out);
		else if (sieve->state == IN_ESCAPE && is_known_escape(sieve->sequence + 1))
			buffer_add_text(out, sieve->sequence);
		sieve->state = IN_TEXT;
	}
}

void sieve_pass(struct sieve *sieve, const char *bytes, size_t size, struct buffer *out) {
	for (size_t i = 0; i < size; i++) {
		unsigned char byte = (unsigned char)bytes[i];

		if (sieve->partial_length > 0 && (byte & 0xc0) != 0x80) {
			sieve->partial_length = 0;
			put_character(sieve, REPLACEMENT, out);
		}
		if (byte == ESCAPE) {
			sieve->state = IN_ESCAPE;
			sieve->sequence[0] = ESCAPE;
			sieve->length = 1;
		} else if (byte == CANCEL || byte == SUBSTITUTE ||
			   (sieve->state == IN_STRING && byte == '\a')) {
			sieve->state = IN_TEXT;
		} else if (sieve->state == IN_TEXT || (byte < ' ' && sieve->state != IN_STRING)) {
			take_text(sieve, byte, out);
		} else if (sieve->state != IN_STRING) {
			take_sequence(sieve, byte, out);
		}
	}
}
