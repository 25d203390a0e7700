/* help.c: the keys, on "?". */
#include "tui/panel/help.h"

#include "tui/panel/forms.h"
#include "tui/panel/panel.h"

static const char *const everywhere[] = {
	"1-8 Tab     change tab (also left and right)",
	"j k         move (also arrows, PgUp, PgDn, g, G)",
	"Enter       choose, or open the row's details",
	"i Esc       go into the details, and back",
	"J K         scroll the details beside a list",
	"c           check a path, host, request or command",
	"s           choose the scope that is saved in",
	"E           open the settings in your editor",
	"u           undo the last change or answer",
	"!           show the prompts that were put aside",
	"P           switch to another project or worktree",
	"q           quit; running commands go on",
	NULL,
};

static const char *const in_prompts[] = {
	"1 y         yes",
	"2 a         yes, and save a rule",
	"3 n Esc     no",
	"o N r       a host: once, never, for reading only",
	"t s         for its port, host or domain; the scope",
	"l ] [       later; the next or previous prompt",
	"            Keys count after a short pause.",
	NULL,
};

static const char *const *const in_tabs[TAB_COUNT] = {
	[TAB_MODE] = (const char *const[]){"Enter       choose; the sandbox mode is saved", NULL},
	[TAB_OVERRIDES] =
		(const char *const[]){"a e d       add, edit, delete an excluded command",
				      "m t         move it to another scope; trust it", NULL},
	[TAB_CONFIG] =
		(const char *const[]){"a           add to the selected section",
				      "A           add or set any setting",
				      "e d m       edit, delete, move the selected entry",
				      "M           mask or hide a variable or a file",
				      "p           switch profiles and the credential preset",
				      "v           see one scope alone",
				      "+           add a directory for this session",
				      "t T         trust the entry (or all); take that back",
				      "/           filter; Esc clears it",
				      "r           look at the disk again", NULL},
	[TAB_DEPENDENCIES] = (const char *const[]){"r           probe the kernel again", NULL},
	[TAB_ACTIVITY] = (const char *const[]){"Enter       open a run; Space folds it",
					       "f           fix a refusal, after showing the rule",
					       "p           publish a port, or stop doing so",
					       "a A         allow a host: for now, for good",
					       "d           deny a host, and close its connections",
					       "r           revoke a host, and close them",
					       "l           learn settings from refusals",
					       "x           stop the command",
					       "/           filter; Esc clears it", NULL},
	[TAB_TERMINAL] =
		(const char *const[]){"Ctrl-]      take the keys back from the shell",
				      "Enter       give them to it again",
				      "PgUp PgDn   scroll; with Shift, also while you type",
				      "r           restart the shell", NULL},
	[TAB_FILES] = (const char *const[]){"Enter       open or close a directory",
					    "Backspace   go to the directory above",
					    "h a         hide the path, allow reading it",
					    "p w         deny writes, allow them",
					    "m           mask the file",
					    "d           delete the entry that decides",
					    "s           choose where additions are saved",
					    "/           find a name in the open directories",
					    "r           look at the disk again", NULL},
	[TAB_CHANGES] = (const char *const[]){"Space *     mark the row, mark all or none",
					      "a d         apply, discard the marked or selected",
					      "A           apply all without risk or conflict",
					      "u           undo the last apply",
					      "n           show the next stage",
					      "r           compare with the host again", NULL},
};

static void add_section(struct form *form, const char *title, const char *const *lines) {
	form_note(form, STYLE_HEADING, "%s", title);
	for (; *lines != NULL; lines++)
		form_note(form, STYLE_PLAIN, "  %s", *lines);
}

void open_help(struct panel *panel) {
	struct form *form = form_open(panel, "Keys");

	add_section(form, tabs[panel->tab]->title, in_tabs[panel->tab]);
	add_section(form, "Everywhere", everywhere);
	add_section(form, "In a prompt", in_prompts);
}
