/* analysis.h: a call, taken apart. For engine/gate/ alone. */
#pragma once

#include "engine/gate/gate.h"
#include "engine/shell/script.h"

/* A command, with what can be known of how it will run. */
struct step {
	const struct simple_command *command;
	const struct word *words; /* past the wrappers, such as "timeout 5" */
	size_t count;
	const char *name;    /* the first of those; "" if there is none */
	bool fed;	     /* by xargs, with arguments that we cannot see */
	bool odd_variables;  /* an assignment that is not known to be harmless comes before it */
	strings directories; /* where it may run; none if that cannot be worked out */
	bool after_cd;
};

struct analysis {
	struct arena *arena;
	const struct settings *settings;
	const struct call *call;
	struct script script;
	VEC(struct step) steps;
	size_t cd_count;
	bool moves;   /* a cd really changes the directory */
	bool wanders; /* a cd repeats, so there may be more directories than the steps list */
	bool sets_home, sets_pwd;
	size_t *allowance; /* see analysis_spend(); shared with the scripts inside the call */
};

/* analysis.c */
struct analysis analyse(struct arena *arena, const struct settings *settings,
			const struct call *call);
/* For a script that the call hands to another shell. */
struct analysis analyse_inner(const struct analysis *outer, const struct call *call);
/*
 * Braces, globs and inner scripts multiply a call's text. Their bytes come out of one allowance,
 * which bounds the time to decide. False once it is used up; the call then needs a person.
 */
bool analysis_spend(const struct analysis *analysis, size_t bytes);
/* Whether the shell passes it on as it stands, less its quotes. */
bool word_is_literal(const struct word *word);
bool word_is_null_device(const struct word *word);
/* The words from the index on, as written or without their quotes, one space apart. */
const char *words_text(struct arena *arena, const struct word *first, size_t count, bool unquoted);
/* The arguments that are not options. */
words step_operands(struct arena *arena, const struct step *step);
bool step_has_option(const struct step *step, const char *options);

/* targets.c */
struct target {
	const char *path;    /* absolute, with its ".." still in it */
	const char *pattern; /* NULL unless it globs */
};

typedef VEC(struct target) targets;

/* What a word may name, with "~", $HOME, $PWD and braces expanded. False if that cannot be told. */
bool word_targets(const struct analysis *analysis, const struct step *step, const struct word *word,
		  targets *found);
/* The same with globs expanded against the disk. */
bool word_paths(const struct analysis *analysis, const struct step *step, const struct word *word,
		strings *paths);
bool is_in_working_directories(const struct analysis *analysis, const char *path);

/* rules.c */
bool pattern_matches(const char *pattern, const char *text);
/* The first deny or ask rule, other than a bare one, that matches the call. */
const struct entry *rules_find_restriction(const struct analysis *analysis, enum key_id list);
const struct entry *rules_find_bare(const struct settings *settings, enum key_id list);
bool rules_restrict_bash(const struct settings *settings);
const struct entry *rules_find_allow(const struct analysis *analysis, const struct step *step);
/* The text that an allow rule has to match. */
const char *rules_subject(const struct analysis *analysis, const struct step *step);
bool step_needs_exact_rule(const struct step *step);

/* files.c */
/* The Read or Edit deny rule that a file named in the call falls under. */
const struct entry *files_find_deny(const struct analysis *analysis);
/* A path outside the working directories that the call reads, or NULL. */
const char *files_find_outside_read(const struct analysis *analysis);

/* edits.c */
bool redirections_pass(const struct analysis *analysis, const struct step *step);
bool step_is_accepted_edit(const struct analysis *analysis, const struct step *step);

/* sed.c: collects the files, if every option and script is harmless. */
bool sed_files(struct arena *arena, const struct step *step, words *files);

/* boundary.c: the refusal's text, or NULL. */
const char *find_boundary_violation(const struct analysis *analysis);

/* readonly.c */
bool step_is_read_only(const struct analysis *analysis, const struct step *step);
/* "find" with an action that deletes or runs something. */
bool step_is_acting_find(const struct step *step);

/* critical.c: a target of rm or rmdir whose loss would be a disaster, or NULL. */
const char *find_critical_removal(const struct analysis *analysis);

/* exclude.c: the entry that matches the first command, if the whole call is excluded. */
const struct entry *find_exclusion(const struct analysis *analysis);
