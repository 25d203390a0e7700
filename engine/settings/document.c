/* document.c: scanning a settings file, which is JSON with comments and trailing commas. */
#include "engine/settings/document.h"

#include <string.h>

#include "engine/settings/keys.h"
#include "platform/base/text.h"
#include "platform/base/utf8.h"

struct scanner {
	struct document *document;
	char *text; /* a copy, from which what cJSON would not accept is blanked out */
	size_t size, at;
	const char *fault;
};

static bool fail(struct scanner *scanner, const char *fault) {
	if (scanner->fault == NULL)
		scanner->fault = scanner->at < scanner->size ? fault : "the file ends too soon";
	return false;
}

size_t comment_length(const char *here) {
	if (text_starts(here, "//"))
		return strcspn(here, "\r\n");

	const char *close = text_starts(here, "/*") ? strstr(here + 2, "*/") : NULL;
	return close != NULL ? (size_t)(close + 2 - here) : 0;
}

/* Steps over blanks and comments, and returns the next character. */
static char peek(struct scanner *scanner) {
	for (;;) {
		char *here = scanner->text + scanner->at;

		if (*here == ' ' || *here == '\t' || *here == '\r' || *here == '\n') {
			scanner->at++;
			continue;
		}
		if (*here != '/')
			return *here;
		size_t length = comment_length(here);
		if (length == 0 && here[1] == '*')
			fail(scanner, "this comment is never closed");
		if (length == 0)
			return *here;
		scanner->document->comments = true;
		memset(here, ' ', length);
	}
}

static bool is_escape(const char *here) {
	if (here[1] == 'u')
		return strspn(here + 2, "0123456789abcdefABCDEF") >= 4;
	return here[1] != '\0' && strchr("\"\\/bfnrt", here[1]) != NULL;
}

static bool scan_string(struct scanner *scanner, bool *garbled) {
	const char *start = scanner->text + scanner->at;
	const char *here = start + 1;
	bool ascii = true;

	for (; *here != '"' && (unsigned char)*here >= ' '; here++) {
		ascii &= (unsigned char)*here < 0x80;
		if (*here != '\\')
			continue;
		if (!is_escape(here))
			break;
		*garbled |= text_starts(here++, "\\u0000");
	}
	scanner->at += (size_t)(here - start);
	if (*here == '\\')
		return fail(scanner, "unknown escape; a backslash is written \\\\");
	if (*here == '\n' || *here == '\r')
		return fail(scanner, "this string is not closed");
	if (*here != '"')
		return fail(scanner, "control character in a string");
	scanner->at++;
	*garbled |= !ascii && !utf8_valid(start, (size_t)(here - start));
	return true;
}

static bool scan_word(struct scanner *scanner) {
	static const char *const words[] = {"true", "false", "null"};
	const char *here = scanner->text + scanner->at;

	for (size_t i = 0; i < COUNT(words); i++) {
		if (text_starts(here, words[i])) {
			scanner->at += strlen(words[i]);
			return true;
		}
	}
	if (strspn(here + (*here == '-'), "0123456789") == 0)
		return fail(scanner, "expected a value; text needs straight double quotes");
	scanner->at += strspn(here, "0123456789+-.eE");
	return true;
}

static bool scan_value(struct scanner *scanner, struct node *node, int depth);

static bool scan_name(struct scanner *scanner, struct node *member) {
	if (peek(scanner) != '"')
		return fail(scanner, "expected a name in straight double quotes");
	if (!scan_string(scanner, &member->garbled_name))
		return false;
	if (peek(scanner) != ':')
		return fail(scanner, "expected a colon");
	scanner->at++;
	return true;
}

static bool scan_children(struct scanner *scanner, struct node *node, char close, int depth) {
	struct node *last = NULL;

	if (depth >= MAX_DEPTH)
		return fail(scanner, "nested more than 64 deep");
	for (scanner->at++; peek(scanner) != close;) {
		struct node *child = arena_new(&scanner->document->arena, struct node);

		if (last != NULL && last->comma == 0) {
			if (scanner->at < scanner->size && strchr("]}", peek(scanner)) == NULL)
				scanner->at = last->end; /* where the comma belongs */
			return fail(scanner, close == '}' ? "expected a comma or }"
							  : "expected a comma or ]");
		}
		child->lead = scanner->at;
		if ((close == '}' && !scan_name(scanner, child)) ||
		    !scan_value(scanner, child, depth + 1))
			return false;
		if (peek(scanner) == ',')
			child->comma = scanner->at++;
		*(last != NULL ? &last->next : &node->child) = child;
		last = child;
	}
	if (last != NULL && last->comma != 0) {
		scanner->document->trailing_commas = true;
		scanner->text[last->comma] = ' ';
	}
	scanner->at++;
	return true;
}

static bool scan_value(struct scanner *scanner, struct node *node, int depth) {
	char first = peek(scanner);
	bool good;

	node->start = scanner->at;
	if (first == '{' || first == '[')
		good = scan_children(scanner, node, first == '{' ? '}' : ']', depth);
	else
		good = first == '"' ? scan_string(scanner, &node->garbled) : scan_word(scanner);
	node->end = scanner->at;
	return good;
}

static void pair_up(struct node *node, const cJSON *value) {
	for (; node != NULL && value != NULL; node = node->next, value = value->next) {
		node->value = value;
		pair_up(node->child, value->child);
	}
}

static bool scan_all(struct scanner *scanner) {
	struct document *document = scanner->document;
	struct node *root = arena_new(&document->arena, struct node);
	const char *stop = NULL;

	if (peek(scanner) != '{')
		return scanner->at == scanner->size ||
		       fail(scanner, "settings must be an object, starting with {");
	if (!scan_value(scanner, root, 0))
		return false;
	peek(scanner);
	if (scanner->at < scanner->size)
		return fail(scanner, "text after the closing }");
	document->json = cJSON_ParseWithLengthOpts(scanner->text, scanner->size, &stop, false);
	if (document->json == NULL) {
		scanner->at = (size_t)(stop - scanner->text);
		return fail(scanner, "malformed number or \\u escape");
	}
	pair_up(root, document->json);
	document->root = root;
	return true;
}

bool document_scan(struct document *document, struct error *err) {
	struct scanner scanner = {.document = document, .size = document->text.length};

	cJSON_Delete(document->json);
	arena_free(&document->arena);
	document->json = NULL;
	document->root = NULL;
	scanner.text = buffer_copy(&document->arena, &document->text);
	return scan_all(&scanner) ||
	       error_set(err, 0, "%s: %s",
			 document_position(&document->arena, document, scanner.at), scanner.fault);
}

bool document_parse(struct document *document, const char *bytes, size_t size, struct error *err) {
	*document = (struct document){0};
	if (size > MAX_DOCUMENT)
		return error_set(err, 0, "1:1: larger than 2 MiB");
	if (!encoding_read(&document->encoding, bytes, size, &document->text))
		return error_set(
			err, 0, "%s: broken UTF-16",
			document_position(&document->arena, document, document->text.length));
	return document_scan(document, err);
}

void document_free(struct document *document) {
	cJSON_Delete(document->json);
	buffer_free(&document->text);
	arena_free(&document->arena);
	*document = (struct document){0};
}

const char *document_position(struct arena *arena, const struct document *document, size_t offset) {
	const char *text = buffer_text(&document->text);
	size_t line = 1;
	size_t column = 1;

	for (size_t at = 0; at < offset && at < document->text.length; at++) {
		bool ends_line = text[at] == '\n' || (text[at] == '\r' && text[at + 1] != '\n');

		line += ends_line;
		column = ends_line ? 1 : column + ((text[at] & 0xc0) != 0x80);
	}
	return arena_printf(arena, "%zu:%zu", line, column);
}

const struct node *node_child(const struct node *node) {
	return node != NULL ? node->child : NULL;
}

struct node *node_member(const struct node *object, const char *name) {
	if (object == NULL || !cJSON_IsObject(object->value))
		return NULL;
	for (struct node *member = object->child; member != NULL; member = member->next)
		if (member->value->string[0] != '_' && !cJSON_IsNull(member->value) &&
		    key_names_alike(member->value->string, name))
			return member;
	return NULL;
}
