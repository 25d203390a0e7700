/* analysis.h: a call, taken apart. For engine/gate/ alone. */
#pragma once

#include "engine/gate/gate.h"
#include "engine/shell/script.h"

/* A command, with what can be known of how it will run. */
struct invocation {
	const struct simple_command *command;
	const struct word *words; /* past the wrappers, such as "timeout 5" */
	size_t count;
	const char *name;	/* the first of those; "" if there is none */
	bool via_xargs;		/* by xargs, with arguments that we cannot see */
	bool unsafe_assignment; /* an assignment that is not known to be harmless comes before it */
	strings directories;	/* where it may run; none if that cannot be worked out */
	bool after_cd;
};

struct analysis {
	struct arena *arena;
	const struct settings *settings;
	const struct call *call;
	struct script script;
	VEC(struct invocation) invocations;
	size_t cd_count;
	bool changes_directory; /* a cd really changes the directory */
	bool cd_in_loop; /* a cd repeats, so there may be more directories than the invocations list
			  */
	bool sets_home, sets_pwd;
	size_t *budget; /* see analysis_spend(); shared with the scripts inside the call */
};

/* analysis.c */
struct analysis analysis_of_call(struct arena *arena, const struct settings *settings,
				 const struct call *call);
/* For a script that the call hands to another shell. */
struct analysis analysis_of_inner_script(const struct analysis *outer, const struct call *call);
/*
 * Braces, globs and inner scripts multiply a call's text. Their bytes come out of one budget,
 * which bounds the time to decide. False once it is used up; the call then needs a person.
 */
bool analysis_spend(const struct analysis *analysis, size_t bytes);
/* Whether the shell passes it on as it stands, less its quotes. */
bool word_is_literal(const struct word *word);
bool word_is_null_device(const struct word *word);
/* The words from the index on, as written or without their quotes, one space apart. */
const char *words_text(struct arena *arena, const struct word *first, size_t count, bool unquoted);
/* The arguments that are not options. */
words invocation_operands(struct arena *arena, const struct invocation *invocation);
bool invocation_has_option(const struct invocation *invocation, const char *options);

/* targets.c */
struct target {
	const char *path;    /* absolute, with its ".." still in it */
	const char *pattern; /* NULL unless it globs */
};

typedef VEC(struct target) targets;

/* What a word may name, with "~", $HOME, $PWD and braces expanded. False if that cannot be told. */
bool word_targets(const struct analysis *analysis, const struct invocation *invocation,
		  const struct word *word, targets *found);
/* The same with globs expanded against the disk. */
bool word_paths(const struct analysis *analysis, const struct invocation *invocation,
		const struct word *word, strings *paths);
bool is_in_working_directories(const struct analysis *analysis, const char *path);

/* rules.c */
bool pattern_matches(const char *pattern, const char *text);
/* The first deny or ask rule, other than a bare one, that matches the call. */
const struct entry *rules_find_restriction(const struct analysis *analysis, enum key_id list);
const struct entry *rules_find_bare(const struct settings *settings, enum key_id list);
bool rules_restrict_bash(const struct settings *settings);
const struct entry *rules_find_allow(const struct analysis *analysis,
				     const struct invocation *invocation);
/* The text that an allow rule has to match. */
const char *rules_subject(const struct analysis *analysis, const struct invocation *invocation);
bool step_needs_exact_rule(const struct invocation *invocation);

/* files.c */
/* The Read or Edit deny rule that a file named in the call falls under. */
const struct entry *files_find_deny(const struct analysis *analysis);
/* A path outside the working directories that the call reads, or NULL. */
const char *files_find_outside_read(const struct analysis *analysis);

/* edits.c */
bool redirections_pass(const struct analysis *analysis, const struct invocation *invocation);
bool step_is_accepted_edit(const struct analysis *analysis, const struct invocation *invocation);

/* sed.c: collects the files, if every option and script is harmless. */
bool sed_files(struct arena *arena, const struct invocation *invocation, words *files);

/* boundary.c: the refusal's text, or NULL. */
const char *find_boundary_violation(const struct analysis *analysis);

/* readonly.c */
bool step_is_read_only(const struct analysis *analysis, const struct invocation *invocation);
/* "find" with an action that deletes or runs something. */
bool invocation_is_acting_find(const struct invocation *invocation);

/* critical.c: a target of rm or rmdir whose loss would be a disaster, or NULL. */
const char *find_critical_removal(const struct analysis *analysis);

/* exclude.c: the entry that matches the first command, if the whole call is excluded. */
const struct entry *find_exclusion(const struct analysis *analysis);
