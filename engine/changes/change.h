/* change.h: a change that waits for a person, and the sources that such changes come from. */
#pragma once

#include "engine/policy/paths.h"
#include "platform/base/buffer.h"
#include "platform/base/file.h"

enum change_kind { CHANGE_ADDED, CHANGE_MODIFIED, CHANGE_DELETED };

/* Why a change that was asked for still waits. */
enum change_obstacle {
	OBSTACLE_NONE,
	OBSTACLE_BARRED,
	OBSTACLE_CONFLICT,
	OBSTACLE_RISK,
	OBSTACLE_UNNAMED, /* its source applies only what is named exactly */
	OBSTACLE_PART,	  /* only a part of its unit was named */
	OBSTACLE_CONTENT, /* a directory to delete, in which something else stays */
};

struct pending_change {
	/* Its source's list() sets these. A command may have chosen any of the text. */
	const struct change_source *source;
	const char *path; /* absolute */
	const char *key;  /* for a git key, as git lists it; else NULL */
	enum change_kind kind;
	const char *risk;   /* why the host may run or obey it, or NULL */
	const char *barred; /* why it is never applied, or NULL */
	bool conflict;	    /* the host has changed it since */
	bool is_directory;
	const char *by_hand; /* if it is barred, a command that makes it; or NULL */
	uint64_t size;
	/* Each is NULL, or one pointer that a run of neighbours in the list shares. */
	const char *fold; /* the directory whose row stands for it */
	const char *unit; /* the path that is applied whole or not at all */
	void *detail;	  /* the source's own */

	bool risk_is_shared, conflict_is_shared; /* it is that of another change in its unit */
	bool named, chosen;
	enum change_obstacle obstacle;
	bool done; /* apply() or discard() sets it */
};
typedef VEC(struct pending_change) pending_changes;
typedef VEC(struct pending_change *) change_set;

enum review_work { WORK_LISTING, WORK_APPLYING, WORK_UNDOING };

struct review_options {
	const char *stage; /* NULL for the default one */
	bool will_change;  /* apply, discard or undo follows, so the locks are kept */
	/* Called often during long work; may be NULL. total is 0 where it is not known. */
	void (*progress)(enum review_work work, size_t done, size_t total);
	const struct places *viewer; /* what names are relative to; NULL for the settings' places */
};

/* All that waits in one project. */
struct review {
	struct arena arena;
	const struct paths *paths;
	struct review_options options;
	pending_changes changes;
	strings notes; /* for the person: what was recovered, or could not be listed */
	/*
	 * The directory of the apply that is being made, or else of the last one; or NULL. A source
	 * keeps there, under its own name, what its undo needs, and removes that once it is undone.
	 */
	const char *journal;
	int lock;
	const struct risks *risks;

	struct stage *stage;  /* NULL if there is none */
	bool stage_is_absent; /* and was not just removed for being empty */
	strings other_stages;
	struct error stage_obstacle; /* with a code: why the stage cannot be changed now */
	bool stage_is_opaque; /* it could not be tidied, so its changes cannot be taken apart */
};

/* Each is called under the project's lock, but for diff(). */
struct change_source {
	const char *name;
	bool in_bulk; /* a change of it can be applied without being named exactly */
	/* Appends to review->changes, after settling any work of its own that was cut short. */
	bool (*list)(struct review *review, struct error *err);
	/* Appends a unified diff. Its content is raw: escape each line to show it. */
	bool (*diff)(struct review *review, const struct pending_change *change, struct buffer *out,
		     struct error *err);
	/* These two get its chosen changes, in the list's order, and never none. */
	bool (*apply)(struct review *review, const change_set *chosen, struct error *err);
	bool (*discard)(struct review *review, const change_set *chosen, struct error *err);
	/*
	 * These two are called only if review->journal has an entry of its name. The first changes
	 * nothing, and appends the paths or keys that the host has changed since the apply.
	 */
	bool (*check_undo)(struct review *review, strings *conflicts, struct error *err);
	bool (*undo)(struct review *review, struct error *err);
};

extern const char *const change_kind_names[];

/* Where a project's sources keep their records. It may not exist yet. */
const char *changes_directory(struct arena *arena, const struct places *places);
/* The directories of its applies, oldest first. */
strings changes_journals(struct arena *arena, const struct places *places);
/* Whether the source took part in the last apply. */
bool review_journal_has(struct review *review, const struct change_source *source);
void changes_mark_done(const change_set *changes);
/* What a person calls it: its key, or else its path, shortened. */
const char *change_name(struct arena *arena, const struct places *places,
			const struct pending_change *change);
void review_progress(const struct review *review, enum review_work work, size_t done, size_t total);
/* The index after the last change in the same unit as the one at start. */
size_t changes_unit_end(const pending_changes *changes, size_t start);
