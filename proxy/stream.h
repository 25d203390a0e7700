/*
 * stream.h: one non-blocking socket, with or without TLS.
 *
 * Its owner tries what it wants to do; whatever would block is noted, and stream_watch() then
 * waits for exactly that. So an owner that stops reading applies backpressure by itself.
 */
#pragma once

#include <uv.h>

#include "platform/base/buffer.h"

enum { STREAM_BATCH = 128 * 1024 }; /* read this much at a time, and queue no more to write */

struct stream {
	int fd; /* -1: it is in memory, and its far end works on the two buffers */
	union {
		uv_poll_t poll;
		uv_idle_t unused; /* so that one in memory, too, is freed by the loop */
	};
	int wanted, watched; /* UV_READABLE, UV_WRITABLE */
	bool readable, writable;
	bool ended, shut; /* the peer has sent all it will; so have we */
	bool finishing;	  /* we will have, once all is written */
	bool gone;	  /* the peer has reset; what it sent before may still be unread */
	bool alerted;	  /* the watch for that has gone off */
	bool cut;	  /* the peer's TLS ended without close_notify, so the end may be forged */
	bool ends_cut;	  /* ours is to end so too */
	int failure;	  /* errno */
	struct buffer in, out;
	uint64_t *bytes_read, *bytes_written; /* optional counters */
	struct ssl_st *tls, *outer_tls;	      /* the outer one leads to an https proxy */
	void (*wake)(void *owner);
	void *owner;
	void (*on_change)(void *far, bool closed); /* when the owner has done all it can */
	void *far;
};

/* Takes fd. Returns NULL if the loop cannot watch it. */
struct stream *stream_open(uv_loop_t *loop, int fd, void (*wake)(void *), void *owner);
struct stream *stream_open_memory(uv_loop_t *loop, void *owner);
/* With reset, the peer sees an error instead of a clean end. Sets *link to NULL. */
void stream_close(struct stream **link, bool reset);
void stream_watch(struct stream *stream);

/* These return whether anything changed: bytes moved, or the stream ended or failed. */
bool stream_fill(struct stream *stream, size_t limit);
bool stream_flush(struct stream *stream);
/* Flushes, and once all is written tells the peer that no more follows. */
bool stream_finish(struct stream *stream);

/* Has to end as from has, cleanly or cut. False if only a reset can tell its peer. */
bool stream_copy_end(const struct stream *from, struct stream *to);

/* Queues bytes, or if they are many and nothing is queued, writes them at once. */
void stream_send(struct stream *stream, const char *bytes, size_t size);
/* Notes the result of a read or write that was made on fd directly. */
bool stream_note_read(struct stream *stream, ssize_t result);
bool stream_note_write(struct stream *stream, ssize_t result);
/* Gives back the memory of empty buffers, for a connection that may now idle. */
void stream_trim(struct stream *stream);
