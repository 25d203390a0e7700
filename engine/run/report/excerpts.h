/* excerpts.h: the places where a command's output quotes an error that a sandbox can cause. */
#pragma once

#include "platform/base/buffer.h"
#include "platform/base/map.h"

enum { MAX_MARKERS = 18 };

/* A line with such an error and a few around it, without escape sequences. */
struct excerpt {
	int code;	    /* an errno value */
	const char *before; /* the line up to the error's text */
	const char *after;  /* and from its end */
	strings above;	    /* the nearest first */
	strings below;
};

/* Zero-initialise one to start it. */
struct excerpts {
	struct arena arena;
	VEC(struct excerpt) list;
	struct map seen;
	struct marker {
		int code;
		const char *text;
		size_t found;
	} markers[MAX_MARKERS];
	size_t marker_count;
};

/* One stream of output. Set excerpts, and zero the rest. */
struct excerpt_finder {
	struct excerpts *excerpts;
	struct buffer window;
	size_t searched; /* how much of the window */
};

void excerpt_finder_feed(struct excerpt_finder *finder, const char *bytes, size_t size);
/* At the end of the stream, or before a gap in it. */
void excerpt_finder_finish(struct excerpt_finder *finder);
void excerpts_free(struct excerpts *excerpts);
