/* review_job.h: one step of a review, for a thread of a session that must stay awake. */
#pragma once

#include "engine/changes/rows.h"
#include "engine/explain/snapshot.h"

enum review_verb { REVIEW_LIST, REVIEW_APPLY, REVIEW_DISCARD, REVIEW_UNDO };

struct review_request {
	enum review_verb verb;
	const char *stage; /* NULL for the default one */
	uint64_t seen;	   /* the digest of the list that the person decided on; 0: any */
	bool *picked;	   /* as in struct choice */
	bool force;
};

/* It has settings of its own, so the thread shares nothing that changes. */
struct review_job {
	struct snapshot *snapshot; /* whose arena is the job's */
	struct review_request request;
	void *context;

	struct settings *viewer; /* the session's own, if the stage is judged from elsewhere */
	struct paths *paths;
	struct review *review; /* NULL if it failed, or if nothing has ever waited here */
	change_rows rows;      /* after a listing; otherwise those that were asked for and left */
	uint64_t digest;
	size_t done;	   /* in rows, as they were listed */
	strings conflicts; /* that keep an undo back */
	bool failed;
	struct error err;
};

/* The files that change when the changes that wait do, as far as Cordon itself causes that. */
strings review_witnesses(struct arena *arena, const struct places *places);
/* Of those files as they are now. */
uint64_t review_stamp(const struct places *places);

/* Takes over the snapshot, which is not loaded yet, and request->picked. */
struct review_job *review_job_create(struct snapshot *snapshot,
				     const struct review_request *request);
/* It fails, and changes nothing, if what waits is no longer what was seen. */
void review_job_work(void *data);
void review_job_destroy(struct review_job *job);
