/*
 * screen_modes.c: the modes that a command has put the user's terminal in.
 *
 * A question needs them off: keys would arrive in a code of the command's choosing, among reports
 * of the mouse and the focus, and a frame that was begun would hold back all drawing.
 */
#include "engine/run/screen_modes.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define ESC "\033"
#define CSI ESC "["
#define CANCEL "\030"

static const struct private_mode {
	unsigned number;
	bool usually_on;
} private_modes[] = {
	{7, true},			    /* wrapping */
	{25, true},			    /* the cursor */
	{9},	    {1000}, {1002}, {1003}, /* the mouse */
	{1004},				    /* the focus */
	{2026},				    /* a frame */
};

static void set_private_mode(struct screen_modes *modes, unsigned number, bool on) {
	if (number == 47 || number == 1047 || number == 1049)
		modes->alternate = on;
	for (size_t i = 0; i < COUNT(private_modes); i++)
		if (private_modes[i].number == number)
			modes->changed = on != private_modes[i].usually_on
						 ? modes->changed | 1U << i
						 : modes->changed & ~(1U << i);
}

/* The next parameter, or 0. */
static unsigned take_number(const char **text) {
	unsigned number = isdigit((unsigned char)**text) ? (unsigned)strtoul(*text, NULL, 10) : 0;

	*text += strspn(*text, "0123456789");
	*text += **text == ';';
	return number;
}

/* text follows the CSI. */
static void take_control(struct screen_modes *modes, const char *text, char final) {
	const char *rest = text + 1;

	if (text[0] == '?' && (final == 'h' || final == 'l')) {
		while (isdigit((unsigned char)*rest))
			set_private_mode(modes, take_number(&rest), final == 'h');
	} else if ((text[0] == '>' || text[0] == '=') && final == 'u') {
		modes->stacks_key_modes = true;
	} else if (text[0] == '>' && final == 'm' && take_number(&rest) == 4) {
		modes->other_keys = take_number(&rest);
	} else if (final == 'r' && text[strspn(text, "0123456789;")] == final) {
		modes->top = take_number(&text);
		modes->bottom = take_number(&text);
	}
}

static bool is_finished(const char *sequence, size_t length) {
	unsigned char first = (unsigned char)sequence[0];
	unsigned char last = (unsigned char)sequence[length - 1];

	if (first != '\033')
		return length >= (first >= 0xf0 ? 4U : first >= 0xe0 ? 3U : 2U);
	if (sequence[1] == '[')
		return length > 2 && last >= '@';
	if (strchr("]PX^_", sequence[1]) != NULL) /* a string, which an ESC ends too */
		return last == '\a';
	return last >= '0';
}

static void take_byte(struct screen_modes *modes, char byte) {
	char *sequence = modes->unfinished;

	if (byte == '\033' || modes->length == MAX_SEQUENCE - 1)
		modes->length = 0;
	if (modes->length == 0 && byte != '\033' && (unsigned char)byte < 0xc0)
		return;
	sequence[modes->length++] = byte;
	sequence[modes->length] = '\0';
	if (modes->length == 1 || !is_finished(sequence, modes->length))
		return;
	modes->length = 0;
	if (strncmp(sequence, CSI, strlen(CSI)) == 0)
		take_control(modes, sequence + strlen(CSI), byte);
	else if (strcmp(sequence, ESC "c") == 0)
		*modes = (struct screen_modes){0};
}

void screen_modes_feed(struct screen_modes *modes, const char *bytes, size_t size) {
	enum { LONGEST_CHARACTER = 4 };
	const char *end = bytes + size;

	for (const char *at = bytes; at < end; at++) {
		/* Between sequences, only a character at the very end can matter. */
		if (modes->length == 0 && end - at > LONGEST_CHARACTER)
			at = memchr(at, '\033', (size_t)(end - at) - LONGEST_CHARACTER)
				     ?: end - LONGEST_CHARACTER;
		take_byte(modes, *at);
	}
}

static void switch_modes(const struct screen_modes *modes, struct buffer *out, bool to_usual) {
	for (size_t i = 0; i < COUNT(private_modes); i++)
		if (modes->changed & 1U << i)
			buffer_printf(out, CSI "?%u%c", private_modes[i].number,
				      private_modes[i].usually_on == to_usual ? 'h' : 'l');
	if (modes->stacks_key_modes)
		buffer_add_text(out, to_usual ? CSI ">0u" : CSI "<u");
	if (modes->other_keys != 0)
		buffer_printf(out, CSI ">4;%um", to_usual ? 0 : modes->other_keys);
}

/* Over the main screen we take the alternate one, and the terminal itself brings all back. */
void screen_modes_suspend(const struct screen_modes *modes, struct buffer *out) {
	buffer_add_text(out, modes->length > 0 ? CANCEL : "");
	buffer_add_text(out, modes->alternate ? ESC "7" : CSI "?1049h");
	buffer_add_text(out, CSI "r" CSI "m" CSI "H" CSI "J");
	switch_modes(modes, out, true);
}

void screen_modes_resume(const struct screen_modes *modes, struct buffer *out) {
	buffer_add_text(out, CSI "H" CSI "J");
	switch_modes(modes, out, false);
	if (modes->bottom != 0)
		buffer_printf(out, CSI "%u;%ur", modes->top, modes->bottom);
	else if (modes->top != 0)
		buffer_printf(out, CSI "%ur", modes->top);
	buffer_add_text(out, modes->alternate ? ESC "8" : CSI "?1049l");
	buffer_add(out, modes->unfinished, modes->length);
}
