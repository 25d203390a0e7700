/* document_edit.h: changing one value of a document. A path is a list of member names. */
#pragma once

#include "engine/settings/document.h"

const struct node *document_find(const struct document *document, const strings *path);
/* The same for names with dots between them. */
const struct node *document_find_dotted(const struct document *document, const char *dotted);
/* The first name on the path that its object has twice, or NULL. */
const char *document_repeated_name(const struct document *document, const strings *path);

/* Each edit leaves the document parsed again. */
bool document_set(struct document *document, const strings *path, const cJSON *value,
		  struct error *err);
/* Adds to the list at path, which it creates or makes from a single value. */
bool document_append(struct document *document, const strings *path, const cJSON *value,
		     struct error *err);
bool document_remove(struct document *document, const struct node *container,
		     const struct node *child, struct error *err);
