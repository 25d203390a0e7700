/*
 * document.h: a settings file as people really save it. cJSON gives the values; a scanner beside
 * it knows where each one stands, for error messages and for edits that change nothing else.
 */
#pragma once

#include "engine/settings/encoding.h"
#include "platform/base/error.h"
#include "platform/base/json.h"

enum { MAX_DOCUMENT = 2 << 20, MAX_DEPTH = 64 };

/* Offsets are into the document's text. */
struct node {
	const cJSON *value; /* value->string is a member's name */
	size_t start, end;
	size_t lead;  /* where a member's name starts; else start */
	size_t comma; /* the one that follows, or 0 */
	bool garbled; /* a string that holds a NUL or is not UTF-8 */
	bool garbled_name;
	struct node *child, *next;
};

struct document {
	struct arena arena;
	struct buffer text; /* UTF-8, without a byte-order mark */
	struct encoding encoding;
	bool comments, trailing_commas;
	struct node *root; /* an object, or NULL if there is no value at all */
	cJSON *json;
};

/* On failure err->text is "LINE:COLUMN: cause". Free the document either way. */
bool document_parse(struct document *document, const char *bytes, size_t size, struct error *err);
void document_free(struct document *document);
#define auto_document __attribute__((cleanup(document_free)))

/* "LINE:COLUMN" */
const char *document_position(struct arena *arena, const struct document *document, size_t offset);
/* 0 unless a whole comment starts here. */
size_t comment_length(const char *here);
/* The first member or item, or NULL. Accepts NULL. */
const struct node *node_child(const struct node *node);
/* The member with a name like this one, or NULL. A null is no member. */
struct node *node_member(const struct node *object, const char *name);

/* Scans the text anew. */
bool document_scan(struct document *document, struct error *err);
