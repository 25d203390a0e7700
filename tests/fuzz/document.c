/* document.c: a settings file that scans is written back byte for byte, and survives edits. */
#include "engine/settings/document.h"

#include "engine/settings/document_edit.h"
#include "tests/fuzz/fuzz.h"

static const struct node *last_child(const struct node *node) {
	const struct node *child = node->child;

	while (child != NULL && child->next != NULL)
		child = child->next;
	return child;
}

static size_t count_children(const struct node *node) {
	return (size_t)cJSON_GetArraySize(node->value);
}

static void check_removal(struct document *document, const strings *path, bool first) {
	const struct node *container = document_find(document, path);
	struct error err;

	if (container == NULL || container->child == NULL)
		return;
	size_t before = count_children(container);
	require(document_remove(document, container,
				first ? container->child : last_child(container), &err));
	require(count_children(document_find(document, path)) == before - 1);
}

static void check_edits(struct arena *arena, struct document *document) {
	strings list = strings_split(arena, "sandbox.network.allowedDomains", ".");
	strings flag = strings_split(arena, "sandbox.enabled", ".");
	auto_json cJSON *value = json_string("a \"new\" entry");
	struct error err;

	/* An edit may be refused for what stands in its way, but never for breaking the syntax. */
	if (!document_append(document, &list, value, &err)) {
		require(strstr(err.text, "not an object") || strstr(err.text, "deep"));
		return;
	}
	require(cJSON_Compare(last_child(document_find(document, &list))->value, value, 1));
	require(document_set(document, &flag, value, &err));
	require(cJSON_Compare(document_find(document, &flag)->value, value, 1));
	for (; list.count > 0; list.count--) {
		check_removal(document, &list, false);
		check_removal(document, &list, true);
	}
	check_removal(document, &list, true);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
	auto_arena struct arena arena = {0};
	auto_document struct document document = {0};
	auto_buffer struct buffer written = {0};
	struct error err = {0};

	if (!document_parse(&document, (const char *)data, size, &err)) {
		require(err.text[0] != '\0');
		return 0;
	}
	encoding_write(document.encoding, &document.text, &written);
	require(written.length == size && memcmp(buffer_text(&written), data, size) == 0);
	check_edits(&arena, &document);
	return 0;
}
