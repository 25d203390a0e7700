/* document_edit.c: changing one value of a document, in the style of what is around it. */
#include "engine/settings/document_edit.h"

#include <string.h>

#include "engine/settings/document.h"
#include "engine/settings/keys.h"
#include "platform/base/text.h"

struct style {
	const char *newline, *step;
};

/* Names that the user chose, as in "env", are exact; a key may be spelt in other ways. */
static bool has_name(const struct node *member, const strings *path, size_t index) {
	const char *name = member->value->string;

	if (index > 0 && text_among(path->items[index - 1], "env ignoreViolations"))
		return text_equal(name, path->items[index]);
	return name != NULL && name[0] != '_' && key_names_alike(name, path->items[index]);
}

/* The first with the name at that index of path, from member on. */
static const struct node *next_named(const struct node *member, const strings *path, size_t index) {
	while (member != NULL && !has_name(member, path, index))
		member = member->next;
	return member;
}

const char *document_repeated_name(const struct document *document, const strings *path) {
	const struct node *node = document->root;

	for (size_t i = 0; node != NULL && i < path->count; i++) {
		node = next_named(node->child, path, i);
		if (node != NULL && next_named(node->next, path, i) != NULL)
			return path->items[i];
	}
	return NULL;
}

/* Follows path as far as the document has it, and says how far that is. */
static const struct node *descend(const struct document *document, const strings *path,
				  size_t *depth) {
	const struct node *node = document->root;

	for (*depth = 0; node != NULL && *depth < path->count; ++*depth) {
		const struct node *member = next_named(node->child, path, *depth);

		if (member == NULL)
			break;
		node = member;
	}
	return node;
}

const struct node *document_find(const struct document *document, const strings *path) {
	size_t depth;
	const struct node *node = descend(document, path, &depth);

	return depth == path->count ? node : NULL;
}

const struct node *document_find_dotted(const struct document *document, const char *dotted) {
	auto_arena struct arena arena = {0};
	strings path = strings_split(&arena, dotted, ".");

	return document_find(document, &path);
}

static size_t line_start(const char *text, size_t offset) {
	while (offset > 0 && text[offset - 1] != '\n' && text[offset - 1] != '\r')
		offset--;
	return offset;
}

static const char *indent_at(struct arena *arena, const char *text, size_t offset) {
	const char *line = text + line_start(text, offset);

	return arena_strndup(arena, line, strspn(line, " \t"));
}

static bool starts_line(const char *text, size_t offset) {
	size_t line = line_start(text, offset);

	return line + strspn(text + line, " \t") == offset;
}

static struct style style_of(struct arena *arena, const struct document *document) {
	const char *text = buffer_text(&document->text);
	const struct node *first = document->root->child;
	bool indented = first != NULL && starts_line(text, first->lead);

	return (struct style){strstr(text, "\r\n") != NULL ? "\r\n" : "\n",
			      indented ? indent_at(arena, text, first->lead) : "  "};
}

/* With a NULL indent, all on one line. */
static void print_value(struct arena *arena, struct buffer *out, const cJSON *value,
			struct style style, const char *indent);

static void print_child(struct arena *arena, struct buffer *out, const char *name,
			const cJSON *value, struct style style, const char *indent) {
	if (name != NULL)
		buffer_printf(out, "%s: ", json_quote(arena, name));
	print_value(arena, out, value, style, indent);
}

static void print_value(struct arena *arena, struct buffer *out, const cJSON *value,
			struct style style, const char *indent) {
	bool object = cJSON_IsObject(value);
	const char *inner = indent != NULL ? arena_printf(arena, "%s%s", indent, style.step) : NULL;

	if (value->child == NULL) {
		buffer_add_text(out, json_print(arena, value));
		return;
	}
	buffer_add_byte(out, object ? '{' : '[');
	json_each (child, value) {
		if (inner != NULL)
			buffer_printf(out, "%s%s", style.newline, inner);
		print_child(arena, out, object ? child->string : NULL, child, style, inner);
		if (child->next != NULL)
			buffer_add_text(out, inner != NULL ? "," : ", ");
	}
	if (inner != NULL)
		buffer_printf(out, "%s%s", style.newline, indent);
	buffer_add_byte(out, object ? '}' : ']');
}

static void splice_text(struct document *document, size_t start, size_t end,
			const char *replacement) {
	struct buffer edited = {0};
	const char *text = buffer_text(&document->text);

	buffer_add(&edited, text, start);
	buffer_add_text(&edited, replacement);
	buffer_add(&edited, text + end, document->text.length - end);
	buffer_free(&document->text);
	document->text = edited;
}

/* Past the comments that follow offset on its line, since they belong to what stands before. */
static size_t after_comments(const char *text, size_t offset) {
	for (;;) {
		const char *next = text + offset + strspn(text + offset, " \t");

		if (comment_length(next) == 0)
			return offset;
		offset = (size_t)(next - text) + comment_length(next);
	}
}

static bool add_child(struct document *document, const struct node *container, const char *name,
		      const cJSON *value, struct error *err) {
	auto_arena struct arena arena = {0};
	auto_buffer struct buffer added = {0};
	const char *text = document->text.data;
	struct style style = style_of(&arena, document);
	const struct node *last = container->child;

	while (last != NULL && last->next != NULL)
		last = last->next;
	const char *outer = indent_at(&arena, text, container->start);
	size_t inside = container->end - container->start;
	bool spread = memchr(text + container->start, '\n', inside) != NULL;
	bool own_line = spread || container == document->root ||
			(name != NULL && starts_line(text, container->lead));
	size_t at = container->start + 1;
	const char *indent = NULL;

	if (last != NULL) {
		own_line = starts_line(text, last->lead);
		at = last->comma != 0 ? last->comma + 1 : last->end;
	}
	if (own_line) {
		indent = last != NULL ? indent_at(&arena, text, last->lead)
				      : arena_printf(&arena, "%s%s", outer, style.step);
		at = after_comments(text, at);
		buffer_printf(&added, "%s%s", style.newline, indent);
	} else if (last != NULL) {
		buffer_add_byte(&added, ' ');
	}
	print_child(&arena, &added, name, value, style, indent);
	if (last != NULL && last->comma != 0)
		buffer_add_byte(&added, ',');
	if (last == NULL && own_line && !spread)
		buffer_printf(&added, "%s%s", style.newline, outer);
	splice_text(document, at, at, added.data);
	if (last != NULL && last->comma == 0)
		splice_text(document, last->end, last->end, ",");
	return document_scan(document, err);
}

bool document_set(struct document *document, const strings *path, const cJSON *value,
		  struct error *err) {
	auto_arena struct arena arena = {0};
	auto_buffer struct buffer printed = {0};
	size_t depth;

	if (document->root == NULL) {
		bool open_line = document->text.length > 0 && !text_ends(document->text.data, "\n");

		buffer_add_text(&document->text, open_line ? "\n{}\n" : "{}\n");
		if (!document_scan(document, err))
			return false;
	}
	const struct node *node = descend(document, path, &depth);
	if (node != NULL && depth < path->count && cJSON_IsNull(node->value)) {
		splice_text(document, node->start, node->end, "{}");
		return document_scan(document, err) && document_set(document, path, value, err);
	}
	if (node == NULL || (depth < path->count && !cJSON_IsObject(node->value)))
		return error_set(err, 0, "\"%s\" is not an object",
				 path->items[depth > 0 ? depth - 1 : 0]);
	if (depth == path->count) {
		const char *text = document->text.data;
		bool spread = memchr(text + node->start, '\n', node->end - node->start) != NULL;

		print_value(&arena, &printed, value, style_of(&arena, document),
			    spread ? indent_at(&arena, text, node->lead) : NULL);
		splice_text(document, node->start, node->end, printed.data);
		return document_scan(document, err);
	}

	auto_json cJSON *nested = must(cJSON_Duplicate(value, true));
	for (size_t i = path->count - 1; i > depth; i--) {
		cJSON *outer = must(cJSON_CreateObject());

		cJSON_AddItemToObject(outer, path->items[i], nested);
		nested = outer;
	}
	return add_child(document, node, path->items[depth], nested, err);
}

bool document_append(struct document *document, const strings *path, const cJSON *value,
		     struct error *err) {
	const struct node *list = document_find(document, path);

	if (list != NULL && cJSON_IsArray(list->value))
		return add_child(document, list, NULL, value, err);

	auto_json cJSON *fresh = must(cJSON_CreateArray());
	if (list != NULL && !cJSON_IsNull(list->value))
		cJSON_AddItemToArray(fresh, cJSON_Duplicate(list->value, true));
	cJSON_AddItemToArray(fresh, cJSON_Duplicate(value, true));
	return document_set(document, path, fresh, err);
}

/* Comments may stand between a member's name and its value. They outlive it. */
static const char *comments_in_member(struct arena *arena, const char *text,
				      const struct node *member) {
	size_t at = member->lead;

	if (at == member->start)
		return "";
	for (at++; text[at] != '"'; at++)
		at += text[at] == '\\';
	at++;

	char *between = arena_strndup(arena, text + at, member->start - at);
	char *colon = between + strspn(between, " \t\r\n");
	while (*colon != ':') {
		colon += comment_length(colon);
		colon += strspn(colon, " \t\r\n");
	}
	*colon = ' ';
	return strchr(between, '/') ?: "";
}

bool document_remove(struct document *document, const struct node *container,
		     const struct node *child, struct error *err) {
	auto_arena struct arena arena = {0};
	const char *comments = comments_in_member(&arena, document->text.data, child);
	const struct node *before = NULL;

	for (const struct node *each = container->child; each != child; each = each->next)
		before = each;
	if (child->comma != 0)
		splice_text(document, child->comma, child->comma + 1, "");

	const char *text = document->text.data;
	size_t start = child->lead;
	size_t end = child->end + strspn(text + child->end, " \t");
	if (starts_line(text, start) && comments[0] == '\0' &&
	    (text[end] == '\n' || text[end] == '\r')) {
		start = line_start(text, start);
		end += text_starts(text + end, "\r\n") ? 2 : 1;
	} else if (child->next == NULL && !starts_line(text, start)) {
		end = child->end;
		while (text[start - 1] == ' ')
			start--;
	}
	splice_text(document, start, end, comments);
	if (before != NULL && child->comma == 0)
		splice_text(document, before->comma, before->comma + 1, "");
	return document_scan(document, err);
}
