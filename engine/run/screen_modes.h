/* screen_modes.h: the modes that a command has put the user's terminal in, to undo for a while. */
#pragma once

#include <stdint.h>

#include "platform/base/buffer.h"

enum { MAX_SEQUENCE = 256 };

/* Zero-initialise one to start it. */
struct screen_modes {
	bool alternate;		       /* the alternate screen is up */
	bool stacks_key_modes;	       /* it has used kitty's keyboard protocol */
	uint32_t changed;	       /* a bit for each private mode that is not as usual */
	unsigned other_keys;	       /* xterm's modifyOtherKeys */
	unsigned top, bottom;	       /* of the scrolling region; 0: the screen's */
	char unfinished[MAX_SEQUENCE]; /* the sequence or character that the output ends in */
	size_t length;
};

void screen_modes_feed(struct screen_modes *modes, const char *bytes, size_t size);
/* Appends what gives us an empty screen, and plain keys. */
void screen_modes_suspend(const struct screen_modes *modes, struct buffer *out);
/* Appends what undoes that. The command must then draw its alternate screen anew, if it has one. */
void screen_modes_resume(const struct screen_modes *modes, struct buffer *out);
