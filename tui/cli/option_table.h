/* option_table.h: every option: who takes it, its help, and what it does. */
#pragma once

#include "tui/cli/options.h"
struct option_row {
	unsigned groups; /* 0 ends the table */
	char letter;	 /* 0 if it has no short form */
	const char *name, *argument;
	const char *help; /* NULL: for Cordon's own use */
	/* Either a function takes the value, or it goes into a field of struct command_line. */
	int (*take)(struct command_line *command_line, const char *value);
	enum { FIELD_SWITCH, FIELD_TEXT, FIELD_LIST } type;
	size_t offset;
};

extern const struct option_row option_rows[];

bool argument_is_optional(const struct option_row *row);
/* Returns GO_ON, or the status to exit with. */
int option_take(struct command_line *command_line, const struct option_row *row, const char *value);
