/*
 * shell_prompt.c: starting the user's shell with a prompt that says where it runs.
 *
 * Start-up files set the prompt, and themes set it again before each command, so an inherited PS1
 * would not last. Each shell gets a hook that runs after theirs. All of this happens inside.
 */
#include "engine/run/shell_prompt.h"

#include "platform/base/path.h"
#include "platform/base/text.h"

#define MARK "(cordon) "

/* A prompt that reads $CORDON tells in its own way. */
#define MARK_PS1 "[[ $PS1 == *'" MARK "'* || $PS1 == *CORDON* ]] || PS1='" MARK "'$PS1"

/* It has been read by now. Saved, it would wait in the stage as a risky change. */
#define KEEP_NO_HISTORY "[[ -z ${CORDON_STAGE-} ]] || unset HISTFILE; "

static const char bashrc[] =
	"[ -r ~/.bashrc ] && . ~/.bashrc\n"
	"_cordon_prompt() { local s=$?; " KEEP_NO_HISTORY MARK_PS1 "; return $s; }\n"
	"PROMPT_COMMAND+=(_cordon_prompt)\n";

/* Zsh has no option for another start-up file, so ZDOTDIR leads to ours until it has read both. */
static const char zshenv[] = "_cordon_dir=$ZDOTDIR ZDOTDIR=$CORDON_ZDOTDIR\n"
			     "[[ -r $ZDOTDIR/.zshenv ]] && . $ZDOTDIR/.zshenv\n"
			     "CORDON_ZDOTDIR=$ZDOTDIR ZDOTDIR=$_cordon_dir\n";
static const char zshrc[] = "ZDOTDIR=$CORDON_ZDOTDIR; unset CORDON_ZDOTDIR _cordon_dir\n"
			    "[[ -r $ZDOTDIR/.zshrc ]] && . $ZDOTDIR/.zshrc\n"
			    "_cordon_prompt() { " KEEP_NO_HISTORY MARK_PS1 " }\n"
			    "precmd_functions+=(_cordon_prompt)\n";
static const char start_zsh[] =
	"d=$(mktemp -d /dev/shm/zsh.XXXXXX) && printf %s \"$1\" >$d/.zshenv && "
	"printf %s \"$2\" >$d/.zshrc && export CORDON_ZDOTDIR=\"${ZDOTDIR:-$HOME}\" ZDOTDIR=$d; "
	"exec \"$0\"";

/* The user's prompt goes first, since it reads the last command's status. */
static const char fish_command[] =
	"functions -c fish_prompt _cordon_prompt; function fish_prompt;"
	" set -l own (_cordon_prompt | string collect); printf '" MARK "%s' $own; end";

strings shell_prompt_command(struct arena *arena, const char *shell) {
	const char *const bash[] = {shell, "-c",   "exec \"$0\" --rcfile <(printf %s \"$1\")",
				    shell, bashrc, NULL};
	const char *const zsh[] = {"/bin/sh", "-c", start_zsh, shell, zshenv, zshrc, NULL};
	const char *const fish[] = {shell, "-C", fish_command, NULL};
	const char *const posix[] = {"/bin/sh", "-c",
				     "PS1=\"" MARK "${PS1:-$ }\"; export PS1; exec \"$0\"", shell,
				     NULL};
	const char *const other[] = {shell, NULL};
	const char *name = path_name(shell);
	const char *const *words = text_equal(name, "bash")		      ? bash
				   : text_equal(name, "zsh")		      ? zsh
				   : text_equal(name, "fish")		      ? fish
				   : text_among(name, "sh dash ash ksh mksh") ? posix
									      : other;
	strings argv = {0};

	for (; *words != NULL; words++)
		vec_push(arena, &argv, *words);
	return argv;
}
