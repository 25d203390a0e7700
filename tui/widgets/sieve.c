/*
 * sieve.c: letting only well-formed, bounded control sequences through to the emulator.
 *
 * libvterm runs outside the sandbox on bytes from inside it, and older versions do not bound a
 * sequence's arguments, and can loop for ever on "repeat". So strings (titles, queries) are
 * dropped, arguments are limited, and "repeat" is spelt out here.
 */
#include "tui/widgets/sieve.h"

#include "platform/base/text.h"

enum {
	ESCAPE = 0x1b,
	CANCEL = 0x18,
	SUBSTITUTE = 0x1a,
	MAX_ARGUMENTS = 15,
	MAX_DIGITS = 4,
	MAX_REPEAT = 1000
};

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
		buffer_add_text(out, sieve->last);
}

static void take_text(struct sieve *sieve, unsigned char byte, struct buffer *out) {
	size_t at = (byte & 0xc0) == 0x80 ? strlen(sieve->last) : 0;

	buffer_add_byte(out, byte);
	if (byte >= ' ' && at + 1 < sizeof(sieve->last)) {
		sieve->last[at] = (char)byte;
		sieve->last[at + 1] = '\0';
	}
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
		/* Lines of double size (ESC #) would not fit our cells. */
		if (fits && byte < 0x7f && sieve->state == IN_CONTROL)
			finish_control(sieve, out);
		else if (byte < 0x7f && sieve->state == IN_ESCAPE && byte != '\\' &&
			 (sieve->length == 2 ||
			  (sieve->length == 3 && strchr("()", sieve->sequence[1]) != NULL &&
			   strchr("0AB", byte) != NULL)))
			buffer_add_text(out, sieve->sequence);
		sieve->state = IN_TEXT;
	}
}

void sieve_pass(struct sieve *sieve, const char *bytes, size_t size, struct buffer *out) {
	for (size_t i = 0; i < size; i++) {
		unsigned char byte = (unsigned char)bytes[i];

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
